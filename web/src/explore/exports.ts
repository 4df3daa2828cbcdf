import { datasetPath, type Parameters, url } from "../api";
import { type Child, h } from "../dom";
import { t } from "../language";
import { command, commandLine, download } from "../take_away";
import { Region } from "../view";

const formats = {
  csv: ["CSV", "csv"],
  json: ["JSON", "json"],
  xlsx: ["Excel", "xlsx"],
  geojson: ["GeoJSON", "geojson"],
  netcdf: ["NetCDF", "nc"],
  svg: ["SVG", "svg"],
} as const;

/** Downloads of a query's rows, and the command that gives them. */
export function exportsOf(dataset: string, query: Parameters, offered: (keyof typeof formats)[]) {
  const outcome = new Region();
  const links = offered.map((format): Child => {
    const [label, extension] = formats[format];
    const address = url(datasetPath(dataset, "rows"), { ...query, format });
    return download(label, address, `${dataset}.${extension}`, outcome);
  });
  return [
    h("div.row.downloads", {}, h("span.muted", {}, t("Download")), links),
    outcome.element,
    command(commandLine(["query", dataset], query)),
  ];
}
