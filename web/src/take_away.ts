// Ways to take what a page shows elsewhere: the command that gives it, and downloads.

import { pairs, type Parameters, send, session } from "./api";
import { button, h, unbroken } from "./dom";
import { t } from "./language";
import type { Region } from "./view";

export function shellWord(text: string): string {
  return /^[\w.,:+/@=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A route's parameters are its command's options. */
export function commandLine(words: string[], parameters: Parameters = {}): string {
  const options = pairs(parameters).flatMap(([name, value]) => {
    const option = `--${name.replaceAll("_", "-")}`;
    return value === true ? [option] : [option, value];
  });
  return ["hymet", ...words, ...options].map(shellWord).join(" ");
}

export function command(line: string): HTMLElement {
  const code = h("code", {}, unbroken(line));
  const copy = async () => {
    getSelection()?.selectAllChildren(code);
    await navigator.clipboard.writeText(line);
  };
  return h("div.command", {}, code, isSecureContext && button(t("Copy"), copy, "quiet"));
}

/** A link cannot carry a token, so with one the reply is fetched first. Errors go to `outcome`. */
export function download(label: string, address: string, name: string, outcome: Region) {
  const fetchAndSave = async () => {
    const body = await (await send(address)).blob();
    // Without its own type, an archived page cannot be opened in the console's origin.
    const href = URL.createObjectURL(body.slice(0, body.size, "application/octet-stream"));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return null;
  };
  const onclick = (event: Event) => {
    if (!session.token) return;
    event.preventDefault();
    void outcome.show(fetchAndSave);
  };
  return h("a.button", { href: address, download: name, onclick }, label);
}
