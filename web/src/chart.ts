import uPlot from "uplot";

import { h } from "./dom";
import { rounded } from "./format";
import { t } from "./language";

const palette = "#1769aa #e2661a #13917c #b03a8c #7a62d3 #9a7b00 #cf3540 #566575".split(" ");

export const mostLines = palette.length;

export const colourOf = (index: number) => palette[index % palette.length]!;

export interface Line {
  label: string;
  colour: string;
  /** Seconds since 1970, in order; or, without a zone, any numbers. */
  times: number[];
  values: (number | null)[];
  isDashed?: boolean;
}

export interface ChartSpec {
  title: string;
  lines: Line[];
  /** Without one, the horizontal axis counts periods. */
  zone?: string;
  /** The seconds expected between values. */
  step?: number;
  shape?: "line" | "bars" | "dots";
  height?: number;
  onPick?: (time: number) => void;
}

/** The usual interval between a line's first values. */
function rhythm(times: number[]): number {
  const intervals = times.slice(1, 1000).map((time, i) => time - times[i]!);
  return intervals.sort((a, b) => a - b)[(intervals.length - 1) >> 1] ?? Infinity;
}

/** A line's columns with a blank in each silence, so that no line is drawn across one. */
function withGaps({ times, values }: Line, step = 0): uPlot.AlignedData {
  const usual = Math.max(step, times.length > 3 || !step ? rhythm(times) : 0);
  const [x, y]: [number[], (number | null)[]] = [[], []];
  times.forEach((time, i) => {
    const previous = times[i - 1] ?? time;
    if (time - previous > 1.6 * usual) {
      x.push(previous + usual);
      y.push(null);
    }
    x.push(time);
    y.push(values[i] ?? null);
  });
  return [x, y];
}

/** Calls `visit` with the indices around each run of blanks in view. Padding is `undefined`. */
function forEachGap(plot: uPlot, series: number, visit: (before: number, after: number) => void) {
  const [first, last] = plot.series[0]!.idxs!;
  const values = plot.data[series]!;
  let [before, isOpen] = [first, false];
  for (let i = first; i <= last; i++) {
    if (values[i] === null) isOpen = true;
    if (typeof values[i] !== "number") continue;
    if (isOpen) visit(before, i);
    [before, isOpen] = [i, false];
  }
  if (isOpen) visit(before, last);
}

/** Tints the gaps, since among bars a missing value would look like no rain. */
function shadeGaps(plot: uPlot, lines: Line[]): void {
  const x = (i: number) => Math.round(plot.valToPos(plot.data[0][i]!, "x", true));
  lines.forEach((line, i) => {
    if (!plot.series[i + 1]!.show) return;
    let painted = 0;
    plot.ctx.fillStyle = `${line.colour}22`;
    forEachGap(plot, i + 1, (before, after) => {
      const [from, to] = [Math.max(x(before), painted), x(after)];
      if (to > from) plot.ctx.fillRect(from, plot.bbox.top, to - from, plot.bbox.height);
      painted = to;
    });
  });
}

/** The values that have a gap on both sides, and so no line. At most one to a pixel. */
function lonePoints(plot: uPlot, series: number, areAllShown: boolean): number[] | null {
  if (areAllShown) return null;
  const lone = new Map<number, number>();
  const [first, last] = plot.series[0]!.idxs!;
  const values = plot.data[series]!;
  const hasNeighbour = (i: number, side: number) => {
    do i += side;
    while (i >= first && i <= last && values[i] === undefined);
    return typeof values[i] === "number";
  };
  for (let i = first; i <= last; i++) {
    if (typeof values[i] !== "number" || hasNeighbour(i, -1) || hasNeighbour(i, 1)) continue;
    lone.set(Math.round(plot.valToPos(plot.data[0][i]!, "x")), i);
  }
  return [...lone.values()];
}

/** Bars or dots while each can have a pixel; beyond that a line, which uPlot thins by itself. */
function paths(shape: ChartSpec["shape"]): uPlot.Series.PathBuilder {
  const line = uPlot.paths.linear!();
  if (shape !== "bars" && shape !== "dots") return line;
  const few = shape === "bars" ? uPlot.paths.bars!({ size: [0.8, 24, 1] }) : uPlot.paths.points!();
  return (plot, series, first, last) =>
    (last - first > 4 * plot.bbox.width ? line : few)(plot, series, first, last);
}

function inZone(zone: string): (time: number) => Date {
  const [, sign, hours, minutes] = /^(?:UTC)?([+-])(\d\d):(\d\d)$/.exec(zone) ?? [];
  if (!sign) return (time) => uPlot.tzDate(new Date(time * 1000), zone);
  const offset = Number(`${sign}1`) * (Number(hours) * 3600 + Number(minutes) * 60);
  return (time) => uPlot.tzDate(new Date((time + offset) * 1000), "UTC");
}

// For ticks this far apart: their text, and what is added at a new year, month or day.
const tickFormats = [
  [365 * 86400, "{YYYY}", null, null, null, null, null, null, 1],
  [28 * 86400, "{YYYY}-{MM}", null, null, null, null, null, null, 1],
  [86400, "{MM}-{DD}", "\n{YYYY}", null, null, null, null, null, 1],
  [60, "{HH}:{mm}", "\n{YYYY}-{MM}-{DD}", null, "\n{MM}-{DD}", null, null, null, 1],
  [0.001, "{HH}:{mm}:{ss}", "\n{YYYY}-{MM}-{DD}", null, "\n{MM}-{DD}", null, null, null, 1],
];

const axis: uPlot.Axis = {
  stroke: "#566575",
  font: "11px system-ui, sans-serif",
  grid: { stroke: "#e9edf2", width: 1 },
  ticks: { show: false },
};

function plotOptions(spec: ChartSpec): Omit<uPlot.Options, "width" | "height"> {
  const { lines, zone, shape } = spec;
  const series = lines.map((line): uPlot.Series => ({
    label: line.label,
    stroke: line.colour,
    fill: shape === "bars" ? `${line.colour}99` : undefined,
    width: shape === "bars" ? 1 : 1.5,
    dash: line.isDashed ? [6, 4] : undefined,
    paths: paths(shape),
    points: shape === "bars" ? { show: false } : { size: 4, space: 24, filter: lonePoints },
    value: (_, value: number | null) => (value === null ? "–" : rounded(value)),
  }));
  const fromZero: uPlot.Range.Function = (_, least, most) => [
    Math.min(0, least),
    Math.max(most * 1.1, 1),
  ];
  // uPlot would stretch the axis of a single time over years.
  const aroundOneTime: uPlot.Range.Function = (plot, first, last) => {
    const [only, next] = plot.data[0];
    return zone && only !== undefined && next === undefined
      ? [only - 43200, only + 43200]
      : [first, last];
  };
  return {
    tzDate: zone ? inZone(zone) : undefined,
    scales: {
      x: { time: Boolean(zone), range: aroundOneTime },
      y: shape === "bars" ? { range: fromZero } : {},
    },
    axes: [
      { ...axis, size: 36, space: 70, values: zone ? tickFormats : undefined },
      { ...axis, size: 56, space: 22 },
    ],
    series: [
      zone ? { label: t("Time"), value: "{YYYY}-{MM}-{DD} {HH}:{mm}" } : { label: t("Period") },
      ...series,
    ],
    cursor: { y: false, sync: { key: "page" } },
    hooks: { drawAxes: [(plot) => shadeGaps(plot, lines)] },
  };
}

/** A chart that follows the width of its place until `signal` aborts. */
export function chart(spec: ChartSpec, signal: AbortSignal): HTMLElement {
  const holder = h("div.plot");
  const height = spec.height ?? 190;
  const columns = spec.lines.map((line) => withGaps(line, spec.step));
  const data = columns.length === 1 ? columns[0]! : uPlot.join(columns);
  let plot: uPlot | undefined;
  const pick = () => {
    const time = data[0][plot?.cursor.idx ?? -1];
    if (time !== undefined) spec.onPick?.(time);
  };
  const observer = new ResizeObserver(() => {
    const width = holder.clientWidth;
    if (width === 0 || width === plot?.width) return;
    if (plot) return plot.setSize({ width, height });
    plot = new uPlot({ ...plotOptions(spec), width, height }, data, holder);
    plot.over.addEventListener("click", pick);
  });
  observer.observe(holder);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    plot?.destroy();
  });
  holder.style.minHeight = `${height + 24}px`;
  return h("figure", { ariaLabel: spec.title }, h("figcaption", {}, spec.title), holder);
}
