// One of the two runs: its model, its request, and following it to its end.

import { filePath, get, json, list, Problem, send, url } from "../api";
import { button, card, type Child, field, fill, h, options, select, swatch } from "../dom";
import { t } from "../language";
import { command, commandLine } from "../take_away";
import { parameter, Region, remember } from "../view";

export type Result = Record<string, unknown>;

interface Field {
  name: string;
  unit: string | null;
  fields?: Field[];
}

interface Model {
  example?: unknown;
  result?: Field[];
}

interface Progress {
  id: string;
  state: string;
  result?: Result;
  error?: { status?: number; detail: string; remedy?: string };
}

export class Run {
  readonly element: HTMLElement;
  /** That of the last run, if it succeeded. */
  result?: Result;
  private description: Model = {};
  private readonly model: HTMLSelectElement;
  private readonly request = select([], "", () => this.choose(() => this.readRequest()));
  private readonly text = h("textarea", { rows: 14, spellcheck: false, ariaLabel: t("Request") });
  private readonly setup: Region;
  private readonly outcome: Region;
  private ready: Promise<void>;

  constructor(
    readonly label: string,
    readonly colour: string,
    models: string[],
    usual: string,
    private readonly onEnd: () => void,
    page: AbortSignal,
  ) {
    const model = [parameter(this.key("model")), usual].find((name) => models.includes(name));
    this.model = select(models, model ?? models[0] ?? "", () =>
      this.choose(() => this.readModel()),
    );
    this.setup = new Region(page);
    this.outcome = new Region(page);
    this.ready = this.setup.show(() => this.readModel());
    this.text.oninput = () => void this.setup.show(() => this.commandFor(""));
    this.element = card(
      t("Run {0}", label),
      h(
        "div.toolbar",
        {},
        field(t("Model"), this.model),
        field(t("Request"), this.request),
        button(t("Run"), () => this.start(), "primary"),
      ),
      h("details", {}, h("summary", {}, t("Edit the request")), this.text, this.setup.element),
      this.outcome.element,
    );
    this.element.querySelector("h2")?.prepend(swatch(colour));
  }

  unitOf(name: string): string | undefined {
    const fields = this.description.result?.flatMap((top) => [top, ...(top.fields ?? [])]);
    const field = fields?.find((field) => field.name === name);
    return field?.unit?.replace("m3", "m³").replace("1e8", "10⁸");
  }

  private key = (name: string) => `${name}_${this.label.toLowerCase()}`;

  private get path(): string {
    return `v1/models/${encodeURIComponent(this.model.value)}`;
  }

  private choose(read: () => Promise<Child>): void {
    this.result = undefined;
    void this.outcome.show(() => null);
    this.onEnd();
    this.ready = this.setup.show(async () => {
      const content = await read();
      remember({
        [this.key("model")]: this.model.value,
        [this.key("request")]: this.request.value,
      });
      return content;
    });
  }

  /** Offers the archive's requests, starting with those in a folder named after the model. */
  private async readModel(): Promise<Child> {
    const model = this.model.value;
    const find = async (name: string) =>
      (await list<{ name: string }>("v1/files", { name, limit: "100" })).map((file) => file.name);
    const [description, own, others] = await Promise.all([
      get<Model>(this.path),
      find(`*${model}/*.json`),
      find("*.json"),
    ]);
    if (model !== this.model.value) return null;
    this.description = description;
    const files = [...new Set([...own, ...others])];
    const wanted = parameter(this.key("model")) === model && parameter(this.key("request"));
    fill(this.request, options([["", t("The model's example")], ...files]));
    this.request.value = wanted && files.includes(wanted) ? wanted : (own[0] ?? "");
    return this.readRequest();
  }

  private async readRequest(): Promise<Child> {
    const file = this.request.value;
    this.text.value = "";
    const text = file
      ? await (await send(filePath(file))).text()
      : JSON.stringify(this.description.example ?? {}, null, 1);
    if (file === this.request.value) this.text.value = text;
    return this.commandFor(file);
  }

  private commandFor(file: string): Child {
    const run = commandLine(["model", "run", this.model.value, file ? "-" : "request.json"]);
    return command(file ? `${commandLine(["files", "get", file])} | ${run}` : run);
  }

  private async start(): Promise<void> {
    this.result = undefined;
    await this.outcome.show(async (signal) => {
      fill(this.outcome.element, h("div.row", {}, t("Running…"), this.cancelButton()));
      await this.ready;
      const began = performance.now();
      const request = { method: "POST", body: this.text.value };
      let run = await json<Progress>(url(`${this.path}/runs`, { wait: "0" }), request);
      const path = `v1/runs/${run.id}`;
      try {
        do run = await get<Progress>(path, { wait: "20" }, signal);
        while (["queued", "running"].includes(run.state));
      } finally {
        if (signal.aborted) await send(path, { method: "DELETE" });
      }
      if (run.state !== "done") {
        throw new Problem(422, run.error?.detail ?? t("Cancelled."), run.error?.remedy);
      }
      this.result = run.result;
      const seconds = ((performance.now() - began) / 1000).toFixed(1);
      return h("p.muted", { role: "status" }, t("Done in {0} s.", seconds));
    });
    this.onEnd();
  }

  private cancelButton(): HTMLElement {
    return button(t("Cancel"), () => this.outcome.show(() => h("p.muted", {}, t("Cancelled."))));
  }
}
