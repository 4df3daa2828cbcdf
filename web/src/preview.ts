import { type Child, empty, h } from "./dom";
import { bytes } from "./format";
import { t } from "./language";

/** The first `most` bytes of a file of `size`, as UTF-8. */
export async function textPreview(start: Blob, size: number, most: number): Promise<Child> {
  const text = await start.slice(0, most).text();
  if (text.includes("\0")) return empty(t("This is not a text file"));
  return [
    h("pre.preview", { tabIndex: 0 }, text),
    size > most && h("p.muted", {}, t("The first {0} of {1}.", bytes(most), bytes(size))),
  ];
}

export function picturePreview(picture: Blob, name: string, signal: AbortSignal): HTMLElement {
  const src = URL.createObjectURL(picture);
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  return h("img.preview", { src, alt: name });
}
