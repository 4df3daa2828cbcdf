// What Explore's address asks for, and the queries that answer it.

import type { Dataset, Element, Parameters } from "../api";
import { clock, isDate, shifted } from "../format";
import { parameter, repeatedParameter } from "../view";

/** `latest`, `at` a time, or an aggregate over the range. */
export type Mode = "latest" | "at" | "sum" | "mean" | "max" | "min";

export interface Choices {
  element: Element;
  mode: Mode;
  at: string;
  from: string;
  to: string;
  where: string;
  /** The elements that get a chart or a column. */
  charted: Element[];
}

const attributes = ["name", "lat", "lon"];

export function modesOf({ type, kind }: Element): Mode[] {
  if (type !== "number" || kind === "code") return ["latest", "at"];
  if (kind === "direction") return ["latest", "at", "mean"];
  return kind === "total" ? ["latest", "at", "sum", "max"] : ["latest", "at", "mean", "max", "min"];
}

function usualElement({ elements }: Dataset): Element {
  const measured = elements.filter(
    ({ name, type }) => type === "number" && !/^(lat|lon|alti|height|Q_.*)$/i.test(name),
  );
  return measured.find(({ name }) => /^te?mp?/i.test(name)) ?? measured[0] ?? elements[0]!;
}

/** The range of the dataset's last `days`. */
export function lastDays(dataset: Dataset, days: number): { from: string; to: string } {
  const last = dataset.last ?? "";
  return { from: shifted(last, ((isDate(last) ? 1 : 0) - days) * 86400), to: clock(last) };
}

/** A long dataset opens at its last 30 days. */
const isLong = (dataset: Dataset) => dataset.rows / dataset.stations > 20_000;

/** It starts before the first time, since a total leaves out the start of its range. */
export function wholeRange(dataset: Dataset): { from: string; to: string } {
  const firstDay = (dataset.first ?? "").slice(0, 10);
  return { from: isLong(dataset) ? shifted(firstDay, -86400) : "", to: "" };
}

export function readChoices(dataset: Dataset): Choices {
  const { elements } = dataset;
  const element =
    elements.find(({ name }) => name === parameter("element")) ?? usualElement(dataset);
  const named = repeatedParameter("chart");
  const rain = elements.find(({ kind }) => kind === "total");
  const others = elements.filter((e) => (named.length ? named.includes(e.name) : e === rain));
  return {
    element,
    mode: modesOf(element).find((mode) => mode === parameter("mode")) ?? "latest",
    at: parameter("at") || clock(dataset.last ?? ""),
    from: parameter("from") || (isLong(dataset) ? lastDays(dataset, 30).from : ""),
    to: parameter("to"),
    where: parameter("where"),
    charted: [...new Set([element, ...others])],
  };
}

/** A name as conditions and aggregates spell it. */
export function quotedName(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/** The query for the map, and the column that has its values. */
export function mapQuery({ element, mode, at, from, to, where }: Choices): [Parameters, string] {
  if (mode === "latest" || mode === "at") {
    const own = attributes.includes(element.name.toLowerCase()) ? [] : [element.name];
    const elements = [...own, ...attributes].join();
    return [{ elements, where, ...(mode === "at" ? { at } : { latest: true }) }, element.name];
  }
  const agg = [
    `${mode}(${quotedName(element.name)})`,
    ...attributes.map((name) => `last(${name})`),
  ].join();
  return [{ agg, from, to, where }, `${mode}_${element.name}`];
}

export function seriesQuery({ charted, from, to, where }: Choices, stations: string[]): Parameters {
  const elements = charted.map(({ name }) => name).join();
  return { station: stations.join(), elements, from, to, where };
}
