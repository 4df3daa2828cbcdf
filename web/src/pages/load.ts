// A file is read without being stored until nothing is unclear, and is then loaded.

import { datasetPath, type DatasetSummary, filePath, list } from "../api";
import { type Parameters, Problem, url } from "../api";
import { button, card, type Child, empty, field, fill, form, h, options } from "../dom";
import { select, success, tile } from "../dom";
import { bytes } from "../format";
import { type Phrase, t } from "../language";
import { textPreview } from "../preview";
import { write } from "../sign_in";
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
  command: string;
}

interface Loaded extends Report {
  revision: number;
  new: number;
  unchanged: number;
  corrected: number;
  outranked: number;
}

/** The options that most files need, with an example. Any other appears when a remedy names it. */
const usualOptions: Record<string, [Phrase, string]> = {
  tz: ["Time zone", "Asia/Shanghai"],
  station_column: ["Station column", "STCD"],
  station: ["Or the one station", "57687"],
  time_column: ["Time column", "date,hour"],
  time_format: ["Time format", "%d.%m.%Y %H:%M"],
  encoding: ["Encoding", "gbk"],
};

const flags = ["skip_bad", "export", "again"];

/** The options that a remedy names, as `name=value`, `` `name` `` or `` `name` value ``. */
function advice(remedy: string): [name: string, value: string][] {
  const mentions =
    /`([a-z_]+)`(?: (?!again)('[^']*'|[^\s`]+?)(?= or | if |[.,;](?: |$)))?|\b([a-z_]+)=('[^']*'|\S+)/g;
  return [...remedy.matchAll(mentions)].map(([, quoted, pair, plain, given]) => {
    const name = (quoted ?? plain)!;
    const value = (pair ?? given ?? "").replace(/[.,;]$/, "").replace(/^'(.*)'$/, "$1");
    const isPlaceholder = /^(ID|NAME|TIME|ZONE|[A-Z])$/.test(value);
    return [name, flags.includes(name) ? "true" : isPlaceholder ? "" : value];
  });
}

const remarks = (lines: string[]) =>
  h(
    "ul",
    {},
    lines.map((line) => h("li", {}, line)),
  );

class Loader {
  private readonly dataset = h("input", { required: true });
  private readonly keep = h("input", { type: "checkbox", checked: true });
  private readonly fields = h("div.fields");
  private readonly inputs: [name: string, input: HTMLInputElement][] = [];
  private readonly reading: Region;

  constructor(
    private readonly file: File,
    private readonly datasets: string[],
    page: AbortSignal,
  ) {
    this.reading = new Region(page);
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
      h("datalist", { id: "datasets" }, options(this.datasets)),
      h("label.row", {}, this.keep, t("Keep the file in the archive too")),
      h("div.row", {}, h("button.plain", {}, t("Read it again"))),
    );
    // What was read with other options must not stay on show beside a button that loads.
    this.fields.oninput = () => this.removeLoadButton();
    this.fields.onchange = () => void this.check();
    return h(
      "div.columns",
      {},
      card(t("Options"), settings),
      card(t("How it would be read"), this.reading.element),
    );
  }

  private removeLoadButton(): void {
    this.reading.element.querySelector(".primary")?.remove();
  }

  private addInput(name: string): HTMLInputElement {
    const [label, example] = usualOptions[name] ?? [];
    const input = h("input", { placeholder: example ? t("e.g. {0}", example) : "" });
    this.inputs.push([name, input]);
    this.fields.append(field(label ? t(label) : `--${name.replaceAll("_", "-")}`, input));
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
      return button(
        `--${name.replaceAll("_", "-")} ${value === "true" ? "" : value || "…"}`,
        answer,
      );
    });
    return failure(error, answers);
  }

  private check(): Promise<void> {
    return this.reading.show(async (signal) => {
      if (!this.dataset.value.trim()) return empty(t("Name a dataset"));
      try {
        const trial = await this.send<Trial>({ dry_run: true }, signal);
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
  const degrees = select([["", ""], "decimal", "dm"], "", () => null);
  const load = () =>
    outcome.show(async () => {
      const address = url("v1/stations", { encoding: encoding.value, degrees: degrees.value });
      const report = await write<{ new: number; changed: number }>(address, { body: file });
      return success(t("Stations: {0} new, {1} changed.", report.new, report.changed));
    });
  const fields = [field(t("Encoding"), encoding), field("--degrees", degrees)];
  const submit = h("button.primary", {}, t("Load the stations"));
  return card(t("A station list"), form("toolbar", load, fields, submit), outcome.element);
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
    fill(chosen, `${given.name} · ${bytes(given.size)}`);
    const start = later(page, () => textPreview(given, given.size, 2048));
    fill(
      work,
      kind.value ? stationLoader(given, page) : new Loader(given, datasets, page).content(),
      card(t("The start of the file"), start),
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
