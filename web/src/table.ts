import { type Child, fill, h, signButton } from "./dom";
import { t } from "./language";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => Child;
  kind?: "number" | "prose";
}

/** Holds any number of rows, and makes elements only for the page in view. */
export class Table<Row> {
  readonly element: HTMLElement;
  private readonly body = h("tbody");
  private readonly range = h("span");
  private readonly back = signButton("‹", t("Previous page"), () => this.turn(-1));
  private readonly forward = signButton("›", t("Next page"), () => this.turn(1));
  private start = 0;

  constructor(
    private readonly columns: Column<Row>[],
    private readonly rows: Row[],
    private readonly pageSize = 10,
  ) {
    const titles = columns.map(({ title, kind }) => h(`th.${kind ?? "text"}`, {}, title));
    const table = h("table", {}, h("thead", {}, h("tr", {}, titles)), this.body);
    this.element = h(
      "div",
      {},
      h("div.scroller", {}, table),
      rows.length > pageSize && h("div.pager", {}, this.range, this.back, this.forward),
    );
    this.turn(0);
  }

  /** Turns to a row's page, and marks it. */
  reveal(index: number): void {
    if (index < 0) return;
    this.start = index - (index % this.pageSize);
    this.turn(0);
    this.body.children[index - this.start]?.classList.add("marked");
  }

  private turn(pages: number): void {
    this.start += pages * this.pageSize;
    const end = Math.min(this.start + this.pageSize, this.rows.length);
    const cells = (row: Row) =>
      this.columns.map(({ cell, kind }) => h(`td.${kind ?? "text"}`, {}, cell(row)));
    fill(
      this.body,
      this.rows.slice(this.start, end).map((row) => h("tr", {}, cells(row))),
    );
    fill(this.range, t("{0}–{1} of {2}", this.start + 1, end, this.rows.length));
    this.back.disabled = this.start === 0;
    this.forward.disabled = end === this.rows.length;
  }
}

export function table<Row>(columns: Column<Row>[], rows: Row[], pageSize?: number): HTMLElement {
  return new Table(columns, rows, pageSize).element;
}
