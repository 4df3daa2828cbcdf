// A file is read without being stored until nothing is unclear, and is then loaded.

import { datasetPath, type DatasetSummary, filePath, get, list, type Listing } from "../api";
import { type Cell, type Parameters, Problem, url } from "../api";
import {
  button,
  card,
  type Child,
  type Choice,
  empty,
  field,
  fill,
  form,
  h,
  options,
} from "../dom";
import { select, success, tile, unbroken } from "../dom";
import { bytes } from "../format";
import { type Phrase, t } from "../language";
import { textPreview } from "../preview";
import { write } from "../sign_in";
import { table } from "../table";
import { command } from "../take_away";
import { failure, later, link, type Page, Region } from "../view";

interface Report {
  rows: number;
  refused: number;
  refused_examples: string[];
  decisions: string[];
}

interface Trial extends Report {
  elements: string[];
  first_rows: Listing;
  encoding: string | null;
  command: string;
}

interface Loaded extends Report {
  revision: number;
  new: number;
  unchanged: number;
  corrected: number;
  outranked: number;
}

interface Described {
  paths: Record<
    string,
    { post: { parameters: { name: string; in: string; description: string }[] } }
  >;
}

/** The options that most files need, with an example. Any other appears when it is asked for. */
const usualOptions: Record<string, [Phrase, string]> = {
  tz: ["Time zone", "Asia/Shanghai"],
  station_column: ["Station column", "STCD"],
  station: ["Or the one station", "57687"],
  time_column: ["Time column", "date,hour"],
  time_format: ["Time format", "%d.%m.%Y %H:%M"],
  encoding: ["Encoding", "gbk"],
};

/** The page sets these itself. */
const ownOptions = ["dry_run", "file_name"];
const flags = ["skip_bad", "export", "again"];

const optionName = (parameter: string) => `--${parameter.replaceAll("_", "-")}`;

/** Over HTTP a message says `name=value` and `` `name` ``. This page spells options as its command does. */
function asOptions(message: string): string {
  return message.replace(
    /(?<!\w)'[^']*'|`([a-z_]+)`|(?<=^|[ (])([a-z_]+)=/g,
    (quotation: string, bare?: string, valued?: string) =>
      bare ? optionName(bare) : valued ? `${optionName(valued)} ` : quotation,
  );
}

/** The options that a remedy names, as `name=value`, `` `name` `` or `` `name` value ``. */
function advice(remedy: string): [name: string, value: string][] {
  const mentions =
    /`([a-z_]+)`(?: (?!again)('[^']*'|[^\s`]+?)(?= or | if |[.,;](?: |$)))?|\b([a-z_]+)=('[^']*'|\S+)/g;
  const own = remedy.replace(/\bhymet .*/, ""); // what follows belongs to another command
  return [...own.matchAll(mentions)].map(([, quoted, pair, plain, given]) => {
    const name = (quoted ?? plain)!;
    const value = (pair ?? given ?? "").replace(/[.,;]$/, "").replace(/^'(.*)'$/, "$1");
    const isPlaceholder = /^(ID|NAME|TIME|ZONE|[A-Z])$/.test(value);
    return [name, flags.includes(name) ? "true" : isPlaceholder ? "" : value];
  });
}

/** An option's description starts with the form of its value, between backticks, if it has one. */
function explained(description: string): string {
  const [, form = "", help = ""] = /^(?:`(.*?)`: )?(.*)/.exec(description)!;
  return `${form} – ${asOptions(help)}`;
}

function refusal(error: unknown, ...actions: Child[]): Child {
  if (!(error instanceof Problem)) throw error;
  const { status, message, remedy } = error;
  return failure(new Problem(status, asOptions(message), asOptions(remedy)), actions);
}

/** An input under its label, beside which stands the option that messages know it by. */
function optionField(name: string, label: string | undefined, input: HTMLElement): HTMLElement {
  const element = field(label ?? optionName(name), input);
  if (label) element.firstElementChild!.append(" ", h("code", {}, optionName(name)));
  return element;
}

function firstRows({ columns, rows }: Listing): Child {
  const shown = columns.map((title, i) => ({
    title,
    cell: (row: Cell[]) => String(row[i] ?? ""),
    kind: rows.some((row) => typeof row[i] === "number") ? ("number" as const) : undefined,
  }));
  return rows.length > 0 && card(t("The first rows, as they would be stored"), table(shown, rows));
}

/** The start of a file, which follows the encoding that it is read in. */
class Start {
  readonly element: HTMLElement;
  private readonly text: Region;

  constructor(
    private readonly file: File,
    page: AbortSignal,
  ) {
    this.text = new Region(page);
    this.element = card(t("The start of the file"), this.text.element);
    this.show("");
  }

  show(encoding: string): void {
    void this.text.show(() => textPreview(this.file, this.file.size, 2048, encoding.trim()));
  }
}

const remarks = (lines: string[]) =>
  h(
    "ul",
    {},
    lines.map((line) => h("li", {}, unbroken(line))),
  );

class Loader {
  private readonly dataset = h("input", { required: true });
  private readonly keep = h("input", { type: "checkbox", checked: true });
  private readonly fields = h("div.fields");
  private readonly inputs: [name: string, input: HTMLInputElement][] = [];
  private readonly reading: Region;
  private readonly rows = h("div.region");
  private readonly start: Start;

  constructor(
    private readonly file: File,
    private readonly datasets: string[],
    private readonly page: AbortSignal,
  ) {
    this.reading = new Region(page);
    this.start = new Start(file, page);
    const stem = file.name.replace(/\..*/, "").replace(/\W+/g, "_").toLowerCase();
    this.dataset.value = /[a-z]\w{0,39}/.exec(stem)?.[0] ?? "observations";
    this.dataset.setAttribute("list", "datasets");
    this.fields.append(field(t("Dataset"), this.dataset));
    for (const name of Object.keys(usualOptions)) this.addInput(name);
    void this.check();
  }

  content(): Child {
    const settings = form(
      "stack",
      () => this.check(),
      this.fields,
      later(this.page, (signal) => this.otherOptions(signal)),
      h("datalist", { id: "datasets" }, options(this.datasets)),
      h("label.row", {}, this.keep, t("Keep the file in the archive too")),
      h("div.row", {}, h("button.plain", {}, t("Read it again"))),
    );
    // What was read with other options must not stay on show beside a button that loads.
    this.fields.oninput = () => this.removeLoadButton();
    this.fields.onchange = () => void this.check();
    const columns = h(
      "div.columns",
      {},
      card(t("Options"), settings),
      card(t("How it would be read"), this.reading.element),
    );
    return [columns, this.rows, this.start.element];
  }

  /** A menu of every option that the server describes. */
  private async otherOptions(signal: AbortSignal): Promise<Child> {
    const { paths } = await get<Described>("openapi.json", {}, signal);
    const choices = paths["/v1/datasets/{name}/rows"]!.post.parameters.filter(
      ({ name, in: place }) =>
        place === "query" && !(name in usualOptions) && !ownOptions.includes(name),
    ).map(({ name, description }): Choice => [
      name,
      `${optionName(name)} ${explained(description)}`,
    ]);
    const menu = select([["", ""], ...choices], "", (name) => {
      menu.value = "";
      const input = this.inputFor(name, "=");
      if (!flags.includes(name)) return input.focus();
      input.value = "true";
      return this.check();
    });
    return field(t("Add another option"), menu);
  }

  private removeLoadButton(): void {
    this.reading.element.querySelector(".primary")?.remove();
    fill(this.rows);
  }

  private addInput(name: string): HTMLInputElement {
    const [label, example] = usualOptions[name] ?? [];
    const input = h("input", { placeholder: example ? t("e.g. {0}", example) : "" });
    this.inputs.push([name, input]);
    this.fields.append(optionField(name, label && t(label), input));
    return input;
  }

  /** An option about one element, such as `missing`, gets an input for each. */
  private inputFor(name: string, value: string): HTMLInputElement {
    const adds = !(name in usualOptions) && /[:=]/.test(value);
    const found = this.inputs.find(([other, input]) => other === name && !(adds && input.value));
    return found?.[1] ?? this.addInput(name);
  }

  private send<Reply>(extra: Parameters, signal?: AbortSignal): Promise<Reply> {
    const given: Record<string, string[]> = {};
    for (const [name, input] of this.inputs) (given[name] ??= []).push(input.value.trim());
    const path = datasetPath(this.dataset.value.trim(), "rows");
    const address = url(path, { ...given, file_name: this.file.name, ...extra });
    return write<Reply>(address, { body: this.file, signal });
  }

  /** A refusal, with a button for each way out that it names. */
  private question(error: unknown): Child {
    if (!(error instanceof Problem)) throw error;
    const answers = advice(error.remedy).map(([name, value]) => {
      const answer = () => {
        const input = this.inputFor(name, value);
        if (!value) return input.focus();
        input.value = value;
        return this.check();
      };
      return button(`${optionName(name)} ${value === "true" ? "" : value || "…"}`, answer);
    });
    return refusal(error, answers);
  }

  private check(): Promise<void> {
    this.removeLoadButton();
    return this.reading.show(async (signal) => {
      if (!this.dataset.value.trim()) return empty(t("Name a dataset"));
      try {
        const trial = await this.send<Trial>({ dry_run: true }, signal);
        fill(this.rows, firstRows(trial.first_rows));
        this.start.show(trial.encoding ?? "");
        const name = this.dataset.value.trim();
        const target = this.datasets.includes(name) ? t("Add to {0}", name) : t("Create {0}", name);
        return [
          h("div.tiles", {}, tile(t("Rows"), t("{0}", trial.rows)), this.refused(trial)),
          h(
            "div.row",
            {},
            trial.elements.map((element) => h("span.chip", {}, element)),
          ),
          remarks([...trial.decisions, ...trial.refused_examples]),
          command(trial.command),
          h(
            "div.row",
            {},
            button(target, () => this.load(), "primary"),
          ),
        ];
      } catch (error) {
        this.start.show(this.inputFor("encoding", "").value);
        return this.question(error);
      }
    });
  }

  private refused = (report: Report) => tile(t("Rows refused"), t("{0}", report.refused));

  private load(): Promise<void> {
    this.removeLoadButton();
    return this.reading.show(async () => {
      const dataset = this.dataset.value.trim();
      try {
        // History finds a source among the files that were there when the rows were written.
        const archive = { method: "PUT", body: this.file };
        if (this.keep.checked) await write(filePath(this.file.name), archive);
        const report = await this.send<Loaded>({});
        this.datasets.push(dataset);
        const counts = (["new", "unchanged", "corrected", "outranked"] as const).map((name) =>
          tile(t(name), t("{0}", report[name]), t("values")),
        );
        return [
          success(
            t("Loaded into {0} as revision {1}.", dataset, String(report.revision)),
            h("a.button", { href: link("explore", { dataset }) }, t("See the chart")),
          ),
          h("div.tiles", {}, counts, report.refused > 0 && this.refused(report)),
          remarks([...report.decisions, ...report.refused_examples]),
        ];
      } catch (error) {
        return this.question(error);
      }
    });
  }
}

function stationLoader(file: File, page: AbortSignal): Child {
  const outcome = new Region(page);
  const encoding = h("input", { placeholder: t("e.g. {0}", "gbk") });
  const start = new Start(file, page);
  encoding.oninput = () => start.show(encoding.value);
  const degrees = select([["", ""], "decimal", "dm"], "", () => null);
  const load = () =>
    outcome.show(() => {
      const address = url("v1/stations", { encoding: encoding.value, degrees: degrees.value });
      return write<{ new: number; changed: number }>(address, { body: file }).then(
        (report) => success(t("Stations: {0} new, {1} changed.", report.new, report.changed)),
        refusal,
      );
    });
  const fields = [optionField("encoding", t("Encoding"), encoding), field("--degrees", degrees)];
  const submit = h("button.primary", {}, t("Load the stations"));
  return [
    card(t("A station list"), form("toolbar", load, fields, submit), outcome.element),
    start.element,
  ];
}

export const loadPage: Page = async (page) => {
  const datasets = (await list<DatasetSummary>("v1/datasets", {}, page)).map(({ name }) => name);
  const work = h("div.region");
  const chosen = h("strong", {}, t("Drop a file here, or click to choose one"));
  const picker = h("input.unseen", { type: "file", ariaLabel: t("File") });
  let file: File | undefined;
  const begin = (given = file) => {
    if (!given) return;
    file = given;
    picker.value = "";
    zone.classList.add("filled");
    fill(chosen, `${given.name} · ${bytes(given.size)}`);
    fill(
      work,
      kind.value ? stationLoader(given, page) : new Loader(given, datasets, page).content(),
    );
  };
  const kind = select(
    [
      ["", t("Observations")],
      ["stations", t("A station list")],
    ],
    "",
    () => begin(),
  );
  const hint = h("span", {}, t("CSV, JSON, Excel, MICAPS, BUFR and more. You see it read first."));
  const zone = h("label.drop", {}, picker, chosen, hint);
  picker.onchange = () => begin(picker.files?.[0]);
  for (const name of ["dragover", "dragleave", "drop"] as const) {
    const follow = (event: DragEvent) => {
      event.preventDefault();
      zone.classList.toggle("over", name === "dragover");
      if (name === "drop") begin(event.dataTransfer?.files[0]);
    };
    addEventListener(name, follow, { signal: page });
  }
  return h("div.narrow", {}, h("div.toolbar", {}, field(t("The file holds"), kind)), zone, work);
};
