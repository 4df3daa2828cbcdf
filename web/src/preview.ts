import { type Child, empty, h } from "./dom";
import { bytes } from "./format";
import { t } from "./language";

/** A byte order mark overrides `encoding`, and one that the browser does not know means UTF-8. */
function decoded(content: Blob, encoding: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error!);
    reader.readAsText(content, encoding);
  });
}

/** The first `most` bytes of a file of `size`. */
export async function textPreview(
  start: Blob,
  size: number,
  most: number,
  encoding: string,
): Promise<Child> {
  const whole = await decoded(start.slice(0, most), encoding);
  const text = size > most ? whole.replace(/\uFFFD$/, "") : whole; // a character cut in two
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
