import { type Dataset, datasetPath, type DatasetSummary, get, list } from "../api";
import { type Parameters, Problem, type Settings } from "../api";
import { colourOf, mostLines } from "../chart";
import { card, type Child, empty, field, fill, h, select, signButton, swatch } from "../dom";
import { type Choices, mapQuery, readChoices, seriesQuery } from "../explore/choices";
import { exportsOf } from "../explore/exports";
import { StationMap } from "../explore/map";
import { present, type Reading, readingsOf } from "../explore/readings";
import { searchBox } from "../explore/search";
import { presentSeries } from "../explore/series";
import { toolbar } from "../explore/toolbar";
import { durationSeconds, withUnit } from "../format";
import { t } from "../language";
import { command } from "../take_away";
import { link, type Page, parameter, Region, remember } from "../view";

/** Stands in the address for a choice of nothing, as opposed to none made yet. */
const nothing = ",";

class Explorer {
  private readonly map: StationMap;
  private readonly toolbar: ReturnType<typeof toolbar>;
  private readonly ranking: Region;
  private readonly charts: Region;
  private readonly chips = h("div.row");
  private readonly rows = h("div.region");
  private readings: Reading[] = [];
  private stations = parameter("stations").split(",").filter(Boolean);
  private shown = { map: "", series: "" };

  constructor(
    private readonly dataset: Dataset,
    private readonly datasets: string[],
    settings: Settings,
    private readonly page: AbortSignal,
  ) {
    this.map = new StationMap(settings, (station) => this.toggle(station), page);
    this.toolbar = toolbar(dataset, (changes) => this.change(changes));
    this.ranking = new Region(page);
    this.charts = new Region(page);
    this.update();
  }

  content(): Child {
    const search = searchBox((station) => this.find(station), this.page);
    const datasets = datasetField(this.datasets, this.dataset.name);
    return [
      h("div.toolbar", {}, search, datasets, this.toolbar.controls),
      h(
        "div.columns",
        {},
        this.map.element,
        h("section.card", { ariaLabel: t("Charts") }, this.chips, this.charts.element),
        card(t("Stations on the map"), this.ranking.element),
        card(t("Values of the chosen stations"), this.rows),
      ),
    ];
  }

  private change(changes: Parameters): void {
    const stations = this.stations.join() || nothing;
    remember({ dataset: this.dataset.name, stations, ...changes });
    this.update();
  }

  private toggle(station: string): void {
    const others = this.stations.filter((other) => other !== station);
    const isNew = others.length === this.stations.length;
    this.stations = isNew ? [...others, station].slice(-mostLines) : others;
    this.change({});
  }

  /** Charts a station, in the first dataset that has it if this one does not. */
  private async find(station: string): Promise<void> {
    for (const dataset of new Set([this.dataset.name, ...this.datasets])) {
      try {
        await get(datasetPath(dataset, "rows"), { station, limit: "1" }, this.page);
      } catch (error) {
        if (error instanceof Problem && error.status === 404) continue;
        throw error;
      }
      if (dataset !== this.dataset.name) {
        location.hash = link("explore", { dataset, stations: station });
      } else {
        if (!this.stations.includes(station)) this.toggle(station);
        this.map.bringIntoView(station);
      }
      return;
    }
    throw new Error(t("No dataset has rows of {0}.", station));
  }

  /** Asks again only for what the address has changed. */
  private update(): void {
    const choices = readChoices(this.dataset);
    const wanted = {
      map: JSON.stringify(mapQuery(choices)),
      series: JSON.stringify(seriesQuery(choices, this.stations)),
    };
    const before = this.shown;
    this.shown = wanted;
    this.toolbar.update(choices);
    this.map.choose(this.stations);
    this.showChips(choices);
    if (wanted.map !== before.map) void this.ranking.show((job) => this.showMap(choices, job));
    if (wanted.series !== before.series) void this.charts.show((job) => this.series(choices, job));
  }

  private async showMap(choices: Choices, signal: AbortSignal): Promise<Child> {
    const [query, column] = mapQuery(choices);
    const path = datasetPath(this.dataset.name, "rows");
    const listing = await get(path, query, signal).catch((error: Error) => {
      if (!signal.aborted) this.map.show([], error.message);
      throw error;
    });
    this.readings = readingsOf(listing, column);
    const title = withUnit(column, choices.element.unit);
    const step = durationSeconds(this.dataset.step) ?? 86400;
    const view = present(this.readings, choices.element, title, step, (id) => this.toggle(id));
    const first = listing.rows[0]?.[0];
    this.map.show(view.dots, first === undefined ? t("No rows at this time") : view.legend);
    if (first === undefined) return empty(t("No rows at this time"));
    if (!parameter("stations") && this.stations.length === 0) this.stations = [String(first)];
    this.update();
    return [view.ranking, exportsOf(this.dataset.name, query, ["csv", "json", "xlsx", "geojson"])];
  }

  private async series(choices: Choices, signal: AbortSignal): Promise<Child> {
    const { dataset, stations } = this;
    const none = (title: string, advice?: string) => {
      fill(this.rows, empty(title));
      return empty(title, advice);
    };
    if (stations.length === 0) {
      return none(t("No station is chosen"), t("Click one on the map, or search for it."));
    }
    const query = seriesQuery(choices, stations);
    const listing = await get(datasetPath(dataset.name, "rows"), query, signal).catch((error) => {
      if (!signal.aborted) fill(this.rows);
      throw error;
    });
    if (listing.rows.length === 0) return none(t("No rows in this range"));
    const { charts, table } = presentSeries(dataset, listing, choices.charted, stations, signal);
    const isPlain = dataset.keys.length === 0;
    const formats = [
      "csv",
      "json",
      "xlsx",
      ...(isPlain ? (["netcdf", "svg"] as const) : []),
    ] as const;
    fill(this.rows, table, exportsOf(dataset.name, query, [...formats]));
    return charts;
  }

  private showChips({ element, charted }: Choices): void {
    const chip = (label: Child, name: string, remove: () => void) =>
      h("span.chip", {}, label, signButton("×", t("Remove {0}", name), remove));
    const extra = charted.filter((other) => other !== element).map(({ name }) => name);
    const chart = (names: string[]) => this.change({ chart: names.length ? names : nothing });
    const unused = this.dataset.elements.filter((other) => !charted.includes(other));
    const add = select([["", t("Add a chart")], ...unused.map(({ name }) => name)], "", (name) =>
      chart([...extra, name]),
    );
    add.ariaLabel = t("Add a chart");
    const hadFocus = this.chips.contains(document.activeElement);
    fill(
      this.chips,
      this.stations.map((station, i) => {
        const name = this.readings.find((reading) => reading.station === station)?.name ?? "";
        const label = [swatch(colourOf(i)), `${station} ${name}`];
        return chip(label, station, () => this.toggle(station));
      }),
      h("span.spacer"),
      extra.map((name) => chip(name, name, () => chart(extra.filter((other) => other !== name)))),
      unused.length > 0 && add,
    );
    if (hadFocus) add.focus();
  }
}

function datasetField(names: string[], name: string): HTMLElement {
  const open = (dataset: string) => (location.hash = link("explore", { dataset }));
  return field(t("Dataset"), select(names, name, open));
}

export const explorePage: Page = async (signal) => {
  const [datasets, settings] = await Promise.all([
    list<DatasetSummary>("v1/datasets", {}, signal),
    get<Settings>("v1/console", {}, signal),
  ]);
  const largest = [...datasets].sort((a, b) => b.rows - a.rows)[0];
  if (!largest) {
    return empty(
      t("This store has no data yet"),
      h("a.button.primary", { href: link("load") }, t("Load a file")),
      t("Or look around a generated province:"),
      command("hymet demo"),
    );
  }
  const names = datasets.map(({ name }) => name);
  const dataset = await get<Dataset>(datasetPath(parameter("dataset") || largest.name), {}, signal);
  if (dataset.elements.length > 0 && dataset.last) {
    return new Explorer(dataset, names, settings, signal).content();
  }
  return [
    h("div.toolbar", {}, datasetField(names, dataset.name)),
    empty(t("This dataset has no values")),
  ];
};
