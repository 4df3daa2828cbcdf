// One cell: every value that it has had, and correcting or withdrawing it.

import { type Cell, type Dataset, datasetPath, filePath, get, list, send, url } from "../api";
import { badge, button, card, type Child, empty, field, form, h, success, tile } from "../dom";
import { quotedName } from "../explore/choices";
import { clock, isDate, withUnit } from "../format";
import { t, word } from "../language";
import { write } from "../sign_in";
import { type Column, table } from "../table";
import { command, commandLine } from "../take_away";
import { link, type Page, parameter, Region, repeatedParameter } from "../view";

interface Version extends Record<string, Cell> {
  value: Cell;
  state: string | null;
  status: string;
  mark: string | null;
  revision: number;
  written: string;
  source: string | null;
  user: string | null;
}

const shown = ({ value, state }: Version) => `${value ?? ""} ${word(state ?? "")}`.trim() || "–";

function keyCondition(name: string, value: Cell): string {
  if (value === null) return `${quotedName(name)} is missing`;
  const literal = typeof value === "number" ? value : `'${value.replaceAll("'", "''")}'`;
  return `${quotedName(name)}=${literal}`;
}

/** A source's name, which becomes a link if the archive had such a file when it was loaded. */
function sourceOf({ source, written }: Version, signal: AbortSignal): Child {
  if (!source) return null;
  const text = h("span", {}, source);
  const href = link("files", { name: source, file: source, as_of: written });
  send(url(filePath(source), { as_of: written }), { method: "HEAD", signal }).then(
    () => text.replaceChildren(h("a", { href }, source)),
    () => (text.title = t("Not in the archive")),
  );
  return text;
}

function versionsTable(versions: Version[], signal: AbortSignal): HTMLElement {
  const mood = (status: string) => (status === "current" ? "good" : "quiet");
  const columns: Column<Version>[] = [
    { title: t("Value"), kind: "number", cell: shown },
    { title: t("Status"), cell: ({ status }) => badge(word(status), mood(status)) },
    { title: t("Mark"), cell: ({ mark }) => word(mark ?? "") },
    { title: t("Revision"), kind: "number", cell: ({ revision }) => String(revision) },
    { title: t("Written"), cell: ({ written }) => clock(written) },
    { title: t("Source"), cell: (version) => sourceOf(version, signal) },
    { title: t("User"), cell: ({ user }) => user },
  ];
  return table(columns, [...versions].reverse(), 20);
}

export const valuePage: Page = async (page) => {
  const [station, time] = [parameter("station"), parameter("time")];
  const dataset = await get<Dataset>(datasetPath(parameter("dataset")), {}, page);
  const element = dataset.elements.find(({ name }) => name === parameter("element"));
  const keys = repeatedParameter("key").map((key) => JSON.parse(key) as Cell);
  // An address that named less than one cell would withdraw more than one.
  const isOneTime = time && isDate(time) === isDate(dataset.last ?? "");
  if (!element || !station || !isOneTime || keys.length !== dataset.keys.length) {
    return empty(t("There is no such page"));
  }
  const cell = { station, at: time, elements: element.name };
  const where = dataset.keys.map(({ name }, i) => keyCondition(name, keys[i]!)).join(" and ");
  const path = (part: string) => datasetPath(dataset.name, part);
  const [history, outcome] = [new Region(page), new Region(page)];

  const showHistory = () =>
    history.show(async (signal) => {
      const versions = (await list<Version>(path("history"), cell, signal)).filter((version) =>
        dataset.keys.every(({ name }, i) => version[name] === keys[i]),
      );
      const current = versions.find(({ status }) => status === "current");
      return [
        h(
          "div.tiles",
          {},
          tile(withUnit(element.name, element.unit), current ? shown(current) : "–", dataset.name),
          tile(t("Station"), station, where),
          tile(t("Time"), clock(time), dataset.zone),
        ),
        card(
          t("History"),
          versions.length ? versionsTable(versions, signal) : empty(t("No value was ever stored")),
          command(commandLine(["history", dataset.name], cell)),
        ),
      ];
    });

  /** Makes a change, and offers to take it back. */
  const change = (address: string, body?: string): Promise<void> =>
    outcome.show(async () => {
      const { revision } = await write<{ revision: number }>(address, { body });
      const isNew = revision > dataset.revision;
      dataset.revision = revision;
      await showHistory();
      if (!isNew) return success(t("Nothing was changed."));
      const undo = () => change(url(path("undo"), { revision: String(revision) }));
      return success(t("Saved as revision {0}.", String(revision)), button(t("Undo"), undo));
    });

  const input = h("input", { required: true });
  if (element.type === "number") Object.assign(input, { type: "number", step: "any" });
  const correct = () => {
    const columns = ["station", "time", ...dataset.keys.map(({ name }) => name), element.name];
    const body = JSON.stringify({ columns, rows: [[station, time, ...keys, input.value]] });
    // As an export, it is free of the layout and scale that the dataset's own files have.
    const options = { correction: "manual", export: true, file_name: "console" };
    return change(url(path("rows"), options), body);
  };
  const withdraw = () => change(url(path("withdraw"), { ...cell, where }));

  await showHistory();
  const back = link("explore", { dataset: dataset.name, element: element.name, stations: station });
  return h(
    "div.narrow",
    {},
    h("a", { href: back }, `‹ ${t("Back to the chart")}`),
    history.element,
    card(
      t("Correct or withdraw"),
      h("p.muted", {}, t("Either beats every report, and history keeps the old value.")),
      form(
        "toolbar",
        correct,
        field(withUnit(t("New value"), element.unit), input),
        h("button.primary", {}, t("Correct")),
        h("span.spacer"),
        button(t("Withdraw"), withdraw, "danger"),
      ),
      outcome.element,
    ),
  );
};
