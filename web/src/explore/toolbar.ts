import type { Dataset, Parameters } from "../api";
import { button, field, fill, h, options, select, signButton } from "../dom";
import { clock, durationSeconds, shifted, withUnit } from "../format";
import { type Phrase, t } from "../language";
import { type Choices, lastDays, type Mode, modesOf, wholeRange } from "./choices";

const modeNames: Record<Mode, Phrase> = {
  latest: "Latest value",
  at: "Value at a time",
  sum: "Total of the range",
  mean: "Mean of the range",
  max: "Highest of the range",
  min: "Lowest of the range",
};

/** Explore's controls. They are made once and then updated, so the keyboard keeps its place. */
export function toolbar(dataset: Dataset, change: (changes: Parameters) => void) {
  const input = (name: string, placeholder: string) => {
    const element = h("input.short", { placeholder });
    element.onchange = () => change({ [name]: element.value.trim() });
    return element;
  };
  const at = input("at", "YYYY-MM-DD HH:MM");
  const from = input("from", clock(dataset.first ?? ""));
  const to = input("to", clock(dataset.last ?? ""));
  const where = input("where", `${dataset.keys[0]?.name}=…`);
  const element = select(
    dataset.elements.map(({ name, unit }) => [name, withUnit(name, unit)]),
    "",
    (name) => change({ element: name }),
  );
  const mode = select([], "", (name) => change({ mode: name }));
  const step = durationSeconds(dataset.step) ?? 86400;
  const moment = h(
    "div.joined",
    {},
    field(t("Time"), at),
    signButton("‹", t("Earlier"), () => change({ at: shifted(at.value, -step) })),
    signButton("›", t("Later"), () => change({ at: shifted(at.value, step) })),
  );
  const ranges = h(
    "div.joined",
    {},
    [1, 7, 30].map((days) => button(t("{0} d", days), () => change(lastDays(dataset, days)))),
    button(t("All"), () => change(wholeRange(dataset))),
  );
  return {
    controls: [
      field(t("Element"), element),
      field(t("Map shows"), mode),
      moment,
      field(t("From"), from),
      field(t("To"), to),
      ranges,
      dataset.keys.length > 0 && field(t("Condition"), where),
    ],
    update(choices: Choices): void {
      fill(mode, options(modesOf(choices.element).map((name) => [name, t(modeNames[name])])));
      element.value = choices.element.name;
      mode.value = choices.mode;
      moment.hidden = choices.mode !== "at";
      [at.value, from.value, to.value] = [choices.at, choices.from, choices.to];
      where.value = choices.where;
    },
  };
}
