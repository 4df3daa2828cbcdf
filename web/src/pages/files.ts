import { filePath, get, list, type Listing, type Parameters, records, send, url } from "../api";
import { button, card, type Child, empty, field, form, h, select, success } from "../dom";
import { bytes, clock } from "../format";
import { type Phrase, t } from "../language";
import { picturePreview, textPreview } from "../preview";
import { write } from "../sign_in";
import { type Column, table } from "../table";
import { command, commandLine, download } from "../take_away";
import { type Page, parameter, Region, remember } from "../view";

interface ArchivedFile {
  name: string;
  time: string;
  size: number;
  code: string | null;
}

interface Aside {
  name: string;
  dataset: string | null;
  reason: string;
  remedy: string | null;
}

const pageSize = 12;
const mostText = 64 << 10;
const mostPicture = 32 << 20;

const filters: [name: string, label: Phrase, example: string][] = [
  ["name", "Name", "*.png"],
  ["code", "Code", "RADA_DOR"],
  ["from", "From (UTC)", "YYYY-MM-DD HH:MM"],
  ["to", "To (UTC)", "YYYY-MM-DD HH:MM"],
];

/** Only pictures that cannot hold a script are drawn; an SVG is shown as its text. */
async function contentOf(name: string, address: string, signal: AbortSignal): Promise<Child> {
  const { headers } = await send(address, { method: "HEAD", signal });
  const size = Number(headers.get("Content-Length"));
  if (size === 0) return empty(t("This file is empty"));
  const isPicture = /^image\/(png|jpeg|gif|webp|bmp)/.test(headers.get("Content-Type") ?? "");
  if (isPicture && size <= mostPicture) {
    return picturePreview(await (await send(address, { signal })).blob(), name, signal);
  }
  const start = await send(address, { headers: { Range: `bytes=0-${mostText - 1}` }, signal });
  const content = await start.blob();
  const text = new Region(signal);
  const show = (encoding: string) =>
    text.show(() => textPreview(content, size, mostText, encoding));
  await show("utf-8");
  const isGarbled = text.element.textContent.includes("\uFFFD");
  const encodings = ["utf-8", "gb18030", "big5", "shift_jis", "windows-1252"];
  return [
    isGarbled && h("div.toolbar", {}, field(t("Encoding"), select(encodings, "utf-8", show))),
    text.element,
  ];
}

async function preview(signal: AbortSignal): Promise<Child> {
  const [name, version] = [parameter("file"), { as_of: parameter("as_of") }];
  if (!name) return empty(t("No file is chosen"), t("Click a name to see the file."));
  const address = url(filePath(name), version);
  const outcome = new Region(signal);
  const save = download(t("Download"), address, name.replace(/.*\//, ""), outcome);
  return [
    h("div.row", {}, h("strong.name", {}, name), save),
    outcome.element,
    await contentOf(name, address, signal),
    command(commandLine(["files", "get", name], version)),
  ];
}

/** The files that the watcher could not load. */
function asideCard(open: (name: string) => Child, page: AbortSignal): HTMLElement {
  const [files, outcome] = [new Region(page), new Region(page)];
  const act = (action: string, { name }: Aside, options: Parameters = {}) =>
    outcome.show(async () => {
      const glob = name.replace(/[*?[\\]/g, "\\$&");
      const address = url(`v1/aside/${action}`, { name: glob, ...options });
      const report = await write<{ loaded?: number; set_aside?: number }>(address);
      await show();
      if (report.set_aside) throw new Error(t("{0} still cannot be loaded.", name));
      return success(t(report.loaded ? "{0} is loaded." : "{0} is off the list.", name));
    });
  const actions = (file: Aside) =>
    h(
      "div.row",
      {},
      button(t("Retry"), () => act("retry", file)),
      button(t("Retry without bad rows"), () => act("retry", file, { skip_bad: true })),
      button(t("Dismiss"), () => act("dismiss", file)),
    );
  const columns: Column<Aside>[] = [
    { title: t("Name"), kind: "prose", cell: ({ name }) => open(name) },
    { title: t("Dataset"), cell: ({ dataset }) => dataset },
    { title: t("Reason"), kind: "prose", cell: (f) => [f.reason, h("small", {}, f.remedy)] },
    { title: t("Actions"), cell: actions },
  ];
  const show = () =>
    files.show(async (signal) => {
      const aside = await list<Aside>("v1/aside", {}, signal);
      return aside.length ? table(columns, aside) : h("p.muted", {}, t("No file is set aside."));
    });
  void show();
  return card(t("Set aside"), outcome.element, files.element);
}

export const filesPage: Page = async (page) => {
  await get("v1/console", {}, page); // so that being signed out is said once
  const [found, shown] = [new Region(page), new Region(page)];
  const open = (file: string) => {
    const show = async () => {
      remember({ file, as_of: "" });
      await shown.show(preview);
      shown.element.scrollIntoView({ block: "nearest" });
    };
    return Object.assign(button(file, show, "link"), { title: file });
  };
  const columns: Column<ArchivedFile>[] = [
    { title: t("Name"), kind: "prose", cell: ({ name }) => open(name) },
    { title: t("Time (UTC)"), cell: ({ time }) => clock(time) },
    { title: t("Code"), cell: ({ code }) => code },
    { title: t("Size"), kind: "number", cell: ({ size }) => bytes(size) },
  ];

  /** `cursors` has that of each page after the first, up to the one wanted. */
  const showList = (cursors: string[]): Promise<void> =>
    found.show(async (signal) => {
      const query = Object.fromEntries(filters.map(([name]) => [name, parameter(name)]));
      if (query.name && !/[*?]/.test(query.name)) query.name = `*${query.name}*`;
      const paging = { limit: String(pageSize), cursor: cursors.at(-1) };
      const files = await get<Listing & { next?: string }>(
        "v1/files",
        { ...query, ...paging },
        signal,
      );
      if (files.rows.length === 0) return empty(t("No files found"));
      const { next } = files;
      return [
        table(columns, records<ArchivedFile>(files), pageSize),
        h(
          "div.pager",
          {},
          cursors.length > 0 && button(t("Previous page"), () => showList(cursors.slice(0, -1))),
          next && button(t("Next page"), () => showList([...cursors, next])),
        ),
        command(commandLine(["files", "ls"], query)),
      ];
    });

  const inputs = filters.map(([name, label, placeholder]) => {
    const input = h("input", { name, placeholder, value: parameter(name) });
    return { input, field: field(t(label), input) };
  });
  const find = () => {
    remember(Object.fromEntries(inputs.map(({ input }) => [input.name, input.value.trim()])));
    return showList([]);
  };
  void showList([]);
  void shown.show(preview);
  const fields = inputs.map((input) => input.field);
  return [
    form("toolbar", find, fields, h("button.primary", {}, t("Find"))),
    h(
      "div.columns.uneven",
      {},
      card(t("Archive"), found.element),
      card(t("Preview"), shown.element),
    ),
    asideCard(open, page),
  ];
};
