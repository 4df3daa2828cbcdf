// The rows of the chosen stations, as charts and as a table.

import type { Cell, Dataset, Element, Listing } from "../api";
import { chart, colourOf, type Line, mostLines } from "../chart";
import { type Child, h } from "../dom";
import { clock, durationSeconds, epoch, isDate, withUnit } from "../format";
import { t, word } from "../language";
import { type Column, Table } from "../table";
import { link } from "../view";

interface Group {
  label: string;
  station: string;
  rows: Cell[][];
  times: number[];
}

/** A group for each station and each combination of extra keys, which follow the time. */
function groupsOf(rows: Cell[][], keyCount: number): Group[] {
  const groups = new Map<string, Group>();
  for (const row of rows) {
    const station = String(row[0]);
    const label = keyCount ? [station, ...row.slice(2, 2 + keyCount)].join(" · ") : station;
    let group = groups.get(label);
    if (!group) groups.set(label, (group = { label, station, rows: [], times: [] }));
    group.rows.push(row);
    group.times.push(epoch(row[1] as string));
  }
  return [...groups.values()];
}

/** Each value leads to its history. */
function rowsTable(dataset: Dataset, { columns, rows }: Listing, elements: Element[]) {
  const valueColumn = ({ name, unit }: Element): Column<Cell[]> => {
    const [value, state] = [columns.indexOf(name), columns.indexOf(`${name}_state`)];
    const cell = (row: Cell[]) => {
      const href = link("value", {
        dataset: dataset.name,
        station: String(row[0]),
        time: String(row[1]),
        element: name,
        key: dataset.keys.map((_, i) => JSON.stringify(row[2 + i])),
      });
      const parts = [row[value], row[state] && word(String(row[state]))];
      const text = parts.filter((part) => part !== null && part !== undefined).join(" ");
      return h("a", { href, title: t("History") }, text || "–");
    };
    return { title: withUnit(name, unit), kind: "number", cell };
  };
  return new Table<Cell[]>(
    [
      { title: t("Station"), cell: (row) => String(row[0]) },
      { title: withUnit(t("Time"), dataset.zone), cell: (row) => clock(String(row[1])) },
      ...dataset.keys.map(({ name: title }, i) => ({
        title,
        cell: (row: Cell[]) => `${row[2 + i] ?? ""}`,
      })),
      ...elements.map(valueColumn),
    ],
    rows,
  );
}

export function presentSeries(
  dataset: Dataset,
  listing: Listing,
  elements: Element[],
  stations: string[],
  signal: AbortSignal,
): { charts: Child; table: HTMLElement } {
  const groups = groupsOf(listing.rows, dataset.keys.length);
  const drawn = groups.slice(0, mostLines);
  const table = rowsTable(dataset, listing, elements);
  const onPick = (time: number) => {
    const row = drawn.map(({ rows, times }) => rows[times.indexOf(time)]).find(Boolean);
    if (row) table.reveal(listing.rows.indexOf(row));
  };
  const numeric = elements.filter(({ type }) => type === "number");
  const charts = numeric.map(({ name, unit, kind }) => {
    const column = listing.columns.indexOf(name);
    const lines = drawn.map(({ label, station, rows, times }, i): Line => ({
      label,
      colour: colourOf(dataset.keys.length ? i : stations.indexOf(station)),
      times,
      values: rows.map((row) => row[column] as number | null),
    }));
    return chart(
      {
        title: withUnit(name, unit),
        lines,
        zone: isDate(String(listing.rows[0]?.[1])) ? "UTC" : dataset.zone,
        step: durationSeconds(dataset.step),
        shape:
          kind === "total" ? "bars" : kind === "direction" || kind === "code" ? "dots" : "line",
        height: numeric.length > 1 ? 172 : 380,
        onPick,
      },
      signal,
    );
  });
  const note =
    groups.length > drawn.length &&
    t("Only {0} of {1} series are drawn. Narrow them with a condition.", mostLines, groups.length);
  return { charts: [note && h("p.muted", {}, note), charts], table: table.element };
}
