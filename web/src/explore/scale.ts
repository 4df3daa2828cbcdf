// The map's colours.

import type { Element } from "../api";
import { h } from "../dom";
import { rounded } from "../format";

const ramps = {
  warm: "#35469d #3f7dbb #6db4d3 #b4dcdc #f3e9a4 #f9c269 #f08a45 #d84a30 #a01c33".split(" "),
  wet: "#dfe6df #b5e0b6 #7ccbbb #45b0c6 #238bbf #2162a9 #2a3b91 #5b2387 #8f1677".split(" "),
  circle: "#3f6fc4 #2ba6b5 #4fb264 #b9bb3a #eda03a #dd5c4b #c04e9c #7a5cc9".split(" "),
};

export const noValueColour = "#a9b2bc";

export interface Scale {
  colour: (value: number) => string;
  legend: HTMLElement;
}

/** The ends of the scale leave out the extreme 1%, so that one bad value does not flatten it. */
function extent(values: number[], element: Element): [number, number] {
  if (element.kind === "direction") return [0, 360];
  const sorted = Float64Array.from(values).sort();
  const spare = Math.floor(sorted.length / 200);
  const least = element.kind === "total" ? 0 : (sorted[spare] ?? 0);
  const most = sorted[sorted.length - 1 - spare] ?? 0;
  return [least, most > least ? most : least + 1];
}

export function colourScale(values: number[], element: Element, title: string): Scale {
  const { kind } = element;
  const ramp = kind === "total" ? ramps.wet : kind === "direction" ? ramps.circle : ramps.warm;
  const [least, most] = extent(values, element);
  const steps = ramp.map((colour) => {
    const step = h("i");
    step.style.background = colour;
    return step;
  });
  const marks = [least, (least + most) / 2, most].map((mark) => h("span", {}, rounded(mark)));
  const colour = (value: number) => {
    const step = Math.floor(((value - least) / (most - least)) * ramp.length);
    return ramp[Math.max(0, Math.min(ramp.length - 1, step))]!;
  };
  const legend = h("div", {}, h("b", {}, title), h("div.ramp", {}, steps), h("p", {}, marks));
  return { colour, legend };
}
