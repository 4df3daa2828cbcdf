import { datasetPath, type DatasetSummary, get, list, send } from "../api";
import { chart, colourOf } from "../chart";
import { badge, button, card, type Child, empty, field, h, select, tile } from "../dom";
import { bytes, clock, durationSeconds, epoch, isDate, rounded } from "../format";
import { t, word } from "../language";
import { type Column, table } from "../table";
import { command, commandLine } from "../take_away";
import { later, link, type Page, parameter, Region, remember, reopen } from "../view";

interface Service {
  service: string;
  address: string;
  up: boolean;
  state: string | null;
  error: string | null;
}

interface Status {
  profile: string;
  files: { count: number; bytes: number } | null;
  disk: { used: number; free: number };
  services: Service[];
  healthy: boolean;
  faults: string[];
}

interface Revision {
  revision: number;
  written: string;
  action: string;
  source: string | null;
  rows: number;
}

interface Newest {
  station: string;
  time: string;
  name: string | null;
}

async function cacheTile(signal: AbortSignal): Promise<Child> {
  const lines = (await (await send("metrics", { signal })).text()).split("\n");
  const count = (outcome: string) => {
    const name = `hymet_cache_replies_total{outcome="${outcome}"}`;
    return Number(lines.find((line) => line.startsWith(name))?.slice(name.length) ?? 0);
  };
  const hits = count("hit");
  const reads = hits + count("miss");
  const share = reads ? `${Math.round((100 * hits) / reads)}%` : "–";
  return tile(t("Cache hits"), share, t("{0} of {1} since the server started", hits, reads));
}

function servicesCard({ services, faults }: Status): HTMLElement {
  const state = ({ up }: Service) => badge(t(up ? "up" : "down"), up ? "good" : "bad");
  const columns: Column<Service>[] = [
    { title: t("Service"), cell: ({ service }) => service },
    { title: t("Address"), cell: ({ address }) => address },
    { title: t("Status"), cell: state },
    { title: t("Details"), kind: "prose", cell: ({ state, error }) => error ?? state },
  ];
  const own = { service: "hymet", address: location.host, up: true, state: null, error: null };
  return card(
    t("Services"),
    faults.map((fault) => h("div.notice.bad", { role: "alert" }, fault)),
    table(columns, [own, ...services], 20),
  );
}

function datasetsCard(datasets: DatasetSummary[]): HTMLElement {
  const open = (dataset: string) => h("a", { href: link("explore", { dataset }) }, dataset);
  const columns: Column<DatasetSummary>[] = [
    { title: t("Dataset"), cell: ({ name }) => open(name) },
    { title: t("Stations"), kind: "number", cell: ({ stations }) => rounded(stations) },
    { title: t("Rows"), kind: "number", cell: ({ rows }) => rounded(rows) },
    { title: t("Newest"), cell: ({ last }) => clock(last ?? "") },
  ];
  const none = empty(t("This store has no data yet"));
  return card(t("Datasets"), datasets.length ? table(columns, datasets) : none);
}

/** A station is late when it is a whole step behind the newest, so an old archive is not all late. */
async function lateStations(dataset: DatasetSummary, signal: AbortSignal): Promise<Child> {
  const query = { latest: true, elements: "name", order: "time" };
  const rows = await list<Newest>(datasetPath(dataset.name, "rows"), query, signal);
  const stations = [...new Map(rows.map((row) => [row.station, row])).values()];
  const newest = stations.at(-1)?.time ?? "";
  const behind = ({ time }: Newest) => epoch(newest) - epoch(time);
  const late = stations.filter((row) => behind(row) >= (durationSeconds(dataset.step) ?? 86400));
  const open = ({ station }: Newest) =>
    h("a", { href: link("explore", { dataset: dataset.name, stations: station }) }, station);
  const columns: Column<Newest>[] = [
    { title: t("Station"), cell: open },
    { title: t("Name"), cell: ({ name }) => name },
    { title: t("Newest"), cell: ({ time }) => clock(time) },
    { title: t("Hours behind"), kind: "number", cell: (row) => rounded(behind(row) / 3600) },
  ];
  return [
    h("p", {}, t("{0} of {1} are behind {2}.", late.length, stations.length, clock(newest))),
    late.length > 0 && table(columns, late),
    command(commandLine(["query", dataset.name], query)),
  ];
}

async function rowsChart({ name, step, last, zone }: DatasetSummary, signal: AbortSignal) {
  const seconds = durationSeconds(step);
  if (!seconds || !step || !last) return null;
  const query = { agg: "count(*)", by: "all", every: step, last: `${48 * seconds}s`, to: last };
  const { columns, rows } = await get(datasetPath(name, "rows"), query, signal);
  const counts = new Map<number, number>();
  for (const row of rows) {
    const time = epoch(String(row[columns.indexOf("time")]));
    counts.set(time, (counts.get(time) ?? 0) + Number(row.at(-1)));
  }
  const [times, values] = [[...counts.keys()], [...counts.values()]];
  const lines = [{ label: t("Rows"), colour: colourOf(0), times, values }];
  const title = t("Rows in each {0}", step);
  return chart(
    { title, lines, zone: isDate(last) ? "UTC" : zone, shape: "bars", height: 150 },
    signal,
  );
}

async function arrivals(dataset: DatasetSummary, signal: AbortSignal): Promise<Child> {
  const since = dataset.revision > 50 && String(dataset.revision - 50);
  const log = await list<Revision>(datasetPath(dataset.name, "log"), { since }, signal);
  const columns: Column<Revision>[] = [
    { title: t("Revision"), kind: "number", cell: ({ revision }) => String(revision) },
    { title: t("Written"), cell: ({ written }) => clock(written) },
    { title: t("Source"), kind: "prose", cell: ({ source, action }) => source ?? word(action) },
    { title: t("Rows"), kind: "number", cell: ({ rows }) => rounded(rows) },
  ];
  return [later(signal, (job) => rowsChart(dataset, job)), table(columns, log.reverse(), 5)];
}

/** The datasets come apart from the services, whose state matters most when they cannot be read. */
async function contents(page: AbortSignal): Promise<Child> {
  const datasets = await list<DatasetSummary>("v1/datasets", {}, page);
  const named = (name: string) => datasets.find((dataset) => dataset.name === name);
  const first = named(parameter("dataset")) ?? [...datasets].sort((a, b) => b.rows - a.rows)[0];
  if (!first) return datasetsCard(datasets);
  const [late, arrived] = [new Region(page), new Region(page)];
  const show = (dataset: DatasetSummary) => {
    void late.show((signal) => lateStations(dataset, signal));
    void arrived.show((signal) => arrivals(dataset, signal));
  };
  const names = datasets.map(({ name }) => name);
  const choice = select(names, first.name, (dataset) => {
    remember({ dataset });
    show(named(dataset)!);
  });
  show(first);
  return [
    h("div.toolbar", {}, field(t("Dataset"), choice), button(t("Refresh"), reopen)),
    h(
      "div.columns",
      {},
      card(t("Late stations"), late.element),
      card(t("Arrivals"), arrived.element),
    ),
    datasetsCard(datasets),
  ];
}

export const statusPage: Page = async (page) => {
  const status = await get<Status>("v1/status", {}, page);
  const { files, disk } = status;
  const health = tile(t("Store"), t(status.healthy ? "Healthy" : "Faulty"), word(status.profile));
  health.classList.add(status.healthy ? "good" : "bad");
  return [
    h(
      "div.tiles",
      {},
      health,
      tile(t("Disk"), bytes(disk.used), t("{0} free", bytes(disk.free))),
      tile(t("Files"), files ? rounded(files.count) : "–", files ? bytes(files.bytes) : ""),
      later(page, cacheTile),
    ),
    servicesCard(status),
    later(page, contents),
  ];
};
