// The results of the runs, side by side.

import { chart, type Line } from "../chart";
import { card, type Child, field, h, select, tile } from "../dom";
import { epoch, isDate, rounded, withUnit } from "../format";
import { type Phrase, t } from "../language";
import { type Column, table } from "../table";
import { parameter, Region, remember } from "../view";
import type { Result, Run } from "./run";

interface Plant extends Result {
  name: string;
  energy_mwh: number;
}

interface Violation {
  plant?: string;
  constraint: string;
  period: number;
  start?: string;
  value: number;
  limit: number;
}

const titles: Record<string, Phrase> = {
  level: "Level",
  inflow: "Inflow",
  release: "Release",
  output_mw: "Output",
  total_output_mw: "Output of the cascade",
  downstream_flow: "Flow downstream",
  flow: "Flow",
  flow_mm: "Runoff depth",
  evaporation: "Evaporation",
};

const listIn = <Item>(run: Run, name: string) => {
  const items = run.result?.[name];
  return Array.isArray(items) ? (items as Item[]) : [];
};

const plantOf = (run: Run, name: string) =>
  listIn<Plant>(run, "plants").find((p) => p.name === name);

const isSeries = (value: unknown): value is (number | null)[] =>
  Array.isArray(value) && value.some((item) => typeof item === "number");

/** A chart of the series `name`, with a line for each run whose `part` has it. */
function seriesChart(
  runs: Run[],
  part: (run: Run) => Result | undefined,
  name: string,
  signal: AbortSignal,
): Child {
  const having = runs.filter((run) => isSeries(part(run)?.[name]));
  if (!having[0]) return null;
  const isTimed = having.every((run) => listIn(run, "time").length > 0);
  const lines = having.map((run): Line => {
    const values = part(run)![name] as (number | null)[];
    const times = isTimed ? listIn<string>(run, "time").map(epoch) : values.map((_, i) => i + 1);
    return { label: run.label, colour: run.colour, times, values, isDashed: run !== having[0] };
  });
  const first = listIn<string>(having[0], "time")[0] ?? "";
  const offset = isDate(first) ? undefined : /[+-]\d\d:\d\d$/.exec(first)?.[0];
  const title = withUnit(titles[name] ? t(titles[name]) : name, having[0].unitOf(name));
  return chart({ title, lines, zone: isTimed ? (offset ?? "UTC") : undefined }, signal);
}

function change(a?: number, b?: number): string | undefined {
  if (!a || b === undefined) return undefined;
  return `${b < a ? "−" : "+"}${Math.abs((100 * (b - a)) / a).toFixed(2)}%`;
}

/** The numbers at the top of each result. */
function totals(runs: Run[]): Child {
  const names = new Set(runs.flatMap((run) => Object.keys(run.result ?? {})));
  return [...names].map((name) => {
    const [divisor, label] =
      name === "energy_mwh"
        ? [1000, withUnit(t("Energy"), "GWh")]
        : [1, withUnit(name === "peak_flow" ? t("Peak flow") : name, runs[0]?.unitOf(name))];
    const having = runs.filter((run) => typeof run.result?.[name] === "number");
    const values = having.map((run) => (run.result![name] as number) / divisor);
    return having.map((run, i) => {
      const difference = i > 0 && change(values[0], values[i]);
      const note = difference ? t("{0} against {1}", difference, having[0]!.label) : "";
      return tile(`${run.label} · ${label}`, rounded(values[i]!), note);
    });
  });
}

function energyCard(runs: Run[], plants: string[]): HTMLElement {
  const energy = (run: Run, plant: string) => plantOf(run, plant)?.energy_mwh;
  const most = Math.max(1, ...runs.flatMap((run) => plants.map((p) => energy(run, p) ?? 0)));
  const bar = (run: Run, plant: string) => {
    const element = h("i.bar");
    element.style.width = `${(100 * (energy(run, plant) ?? 0)) / most}%`;
    element.style.background = run.colour;
    return element;
  };
  const amount = (run: Run): Column<string> => ({
    title: withUnit(run.label, "GWh"),
    kind: "number",
    cell: (plant) => plantOf(run, plant) && rounded((energy(run, plant) ?? 0) / 1000),
  });
  const columns: Column<string>[] = [
    { title: t("Plant"), cell: (plant) => plant },
    { title: t("Energy"), kind: "prose", cell: (plant) => runs.map((run) => bar(run, plant)) },
    ...runs.map(amount),
  ];
  if (runs.length > 1) {
    const cell = (plant: string) => change(...runs.map((run) => energy(run, plant)));
    columns.push({ title: t("Change"), kind: "number", cell });
  }
  return card(t("Energy by plant"), table(columns, plants));
}

function violationsCard(runs: Run[]): HTMLElement {
  const rows = runs.flatMap((run) =>
    listIn<Violation>(run, "violations").map((violation) => ({ ...violation, run: run.label })),
  );
  const columns: Column<(typeof rows)[number]>[] = [
    { title: t("Run"), cell: ({ run }) => run },
    { title: t("Plant"), cell: ({ plant }) => plant },
    { title: t("Constraint"), cell: ({ constraint }) => constraint },
    { title: t("Period"), cell: ({ start, period }) => start ?? String(period) },
    { title: t("Value"), kind: "number", cell: ({ value }) => rounded(value) },
    { title: t("Limit"), kind: "number", cell: ({ limit }) => rounded(limit) },
  ];
  const none = h("p.muted", {}, t("Every constraint is met."));
  return card(t("Constraints broken"), rows.length ? table(columns, rows, 6) : none);
}

function plantCard(runs: Run[], plants: string[], page: AbortSignal): HTMLElement {
  const charts = new Region(page);
  const show = (plant: string) =>
    charts.show((signal) =>
      h(
        "div.columns",
        {},
        ["level", "release", "inflow", "output_mw"].map((name) =>
          seriesChart(runs, (run) => plantOf(run, plant), name, signal),
        ),
      ),
    );
  const first = plants.includes(parameter("plant")) ? parameter("plant") : plants[0]!;
  const choice = select(plants, first, (plant) => {
    remember({ plant });
    return show(plant);
  });
  void show(first);
  return h("section.card", {}, h("div.toolbar", {}, field(t("Plant"), choice)), charts.element);
}

export function comparison(runs: Run[], signal: AbortSignal): Child {
  const plants = [
    ...new Set(runs.flatMap((run) => listIn<Plant>(run, "plants").map((p) => p.name))),
  ];
  const names = new Set(runs.flatMap((run) => Object.keys(run.result ?? {})));
  const charts = [...names].map((name) => seriesChart(runs, (run) => run.result, name, signal));
  const whole = (run: Run) => h("pre.preview", {}, JSON.stringify(run.result, null, 1));
  return [
    h("div.tiles", {}, totals(runs)),
    plants.length > 0 && plantCard(runs, plants, signal),
    h("section.card", {}, h("div.columns", {}, charts.some(Boolean) ? charts : runs.map(whole))),
    plants.length > 0 && h("div.columns", {}, energyCard(runs, plants), violationsCard(runs)),
  ];
}
