import { list } from "../api";
import { comparison } from "../cascade/compare";
import { Run } from "../cascade/run";
import { colourOf } from "../chart";
import { empty, h } from "../dom";
import { t } from "../language";
import { type Page, Region } from "../view";

export const cascadePage: Page = async (page) => {
  const models = (await list<{ name: string }>("v1/models", {}, page)).map(({ name }) => name);
  const results = new Region(page);
  const compare = () => {
    if (page.aborted) return;
    void results.show((signal) => {
      const ended = runs.filter((run) => run.result);
      const advice = t("Run a forecast, a simulation or a schedule. Run two to compare them.");
      return ended.length ? comparison(ended, signal) : empty(t("Nothing has run yet"), advice);
    });
  };
  const runs = [
    new Run("A", colourOf(0), models, "cascade_simulation", compare, page),
    new Run("B", colourOf(1), models, "cascade_schedule", compare, page),
  ];
  compare();
  const panels = runs.map((run) => run.element);
  return [h("div.columns", {}, panels), results.element];
};
