// The one value of each station that the map shows.

import type { Cell, Element, Listing } from "../api";
import { button, type Child, swatch } from "../dom";
import { clock, rounded, shifted } from "../format";
import { t } from "../language";
import { type Column, table } from "../table";
import type { Dot } from "./map";
import { colourScale, noValueColour } from "./scale";

export interface Reading {
  station: string;
  name: string;
  time: string;
  lat: Cell;
  lon: Cell;
  value: Cell;
}

/** Highest first, and those with no number last. */
export function readingsOf({ columns, rows }: Listing, column: string): Reading[] {
  // The query ends with the name and position, which a dataset's own columns give under their titles.
  const place = columns.filter((title) => !/^count_|_state$/.test(title)).slice(-3);
  const [name, lat, lon, time, value] = [...place, "time", column].map((title) => {
    const index = columns.indexOf(title);
    return (row: Cell[]) => row[index] ?? null;
  });
  const rank = ({ value }: Reading) => (typeof value === "number" ? value : -Number.MAX_VALUE);
  const readings = rows.map((row) => ({
    station: String(row[0]),
    name: String(name!(row) ?? ""),
    time: clock(String(time!(row) ?? "")),
    lat: lat!(row),
    lon: lon!(row),
    value: value!(row),
  }));
  return readings.sort((a, b) => rank(b) - rank(a));
}

const shown = (value: Cell) => (typeof value === "number" ? rounded(value) : (value ?? "–"));

/**
 * The readings as dots with their legend, and as a table in which stations can be picked too. A dot
 * is faint if it is more than `step` seconds older than the newest.
 */
export function present(
  readings: Reading[],
  element: Element,
  title: string,
  step: number,
  pick: (station: string) => void,
): { dots: Dot[]; legend: Child; ranking: HTMLElement } {
  const numbers = readings.flatMap(({ value }) => (typeof value === "number" ? [value] : []));
  const scale = colourScale(numbers, element, title);
  const colour = (value: Cell) => (typeof value === "number" ? scale.colour(value) : noValueColour);
  const newest = readings.reduce((last, { time }) => (time > last ? time : last), "");
  const recent = shifted(newest, -step);
  const dots = readings.flatMap(({ station, name, time, lat, lon, value }): Dot[] => {
    if (typeof lat !== "number" || typeof lon !== "number") return [];
    const tip = `${station} ${name}\n${shown(value)} ${element.unit ?? ""}\n${time}`.trim();
    return [{ station, position: [lat, lon], colour: colour(value), tip, isFaint: time < recent }];
  });
  const columns: Column<Reading>[] = [
    { title: t("Station"), cell: ({ station }) => button(station, () => pick(station), "link") },
    { title: t("Name"), cell: ({ name }) => name },
    ...(readings[0]?.time ? [{ title: t("Time"), cell: ({ time }: Reading) => time }] : []),
    { title, kind: "number", cell: ({ value }) => [shown(value), swatch(colour(value))] },
  ];
  const unplaced =
    readings.length > 0 && t("These stations have no position. Load a station list.");
  return {
    dots: dots.reverse(),
    legend: dots.length ? numbers.length > 0 && scale.legend : unplaced,
    ranking: table(columns, readings),
  };
}
