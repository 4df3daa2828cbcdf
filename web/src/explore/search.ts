import { list } from "../api";
import { badge, button, field, form, h } from "../dom";
import { t, word } from "../language";
import { link, Region } from "../view";

interface Match {
  kind: string;
  name: string;
  about: string | null;
}

/** Finds datasets, stations and files as one types. `pickStation` may throw. */
export function searchBox(pickStation: (id: string) => Promise<void>, page: AbortSignal) {
  const input = h("input", { type: "search", placeholder: t("Station, dataset or file") });
  const matches = new Region(page);
  const close = () => matches.show(() => null);
  const follow = ({ kind, name }: Match) =>
    matches.show(async () => {
      input.value = "";
      input.focus();
      if (kind === "station") await pickStation(name);
      else if (kind === "dataset") location.hash = link("explore", { dataset: name });
      else location.hash = link("files", { name, file: name });
      return null;
    });
  const entry = (match: Match) => {
    const about = h("small", {}, match.about);
    return button([badge(word(match.kind), "quiet"), match.name, about], () => follow(match));
  };
  const search = () =>
    matches.show(async (signal) => {
      const text = input.value.trim();
      if (!text) return null;
      const found = await list<Match>("v1/search", { text, limit: "6" }, signal);
      return found.length ? found.map(entry) : h("p", {}, t("Nothing matches."));
    });
  const takeFirst = async () => {
    clearTimeout(timer);
    await search();
    matches.element.querySelector("button")?.click();
  };

  let timer = 0;
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => void search(), 150);
  };
  const box = form("search", takeFirst, field(t("Search"), input), matches.element);
  box.onkeydown = (event) => {
    const stops = [input, ...matches.element.querySelectorAll("button")];
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) {
      event.preventDefault();
      stops[stops.findIndex((stop) => stop === event.target) + move]?.focus();
    } else if (event.key === "Escape") {
      input.focus();
      void close();
    }
  };
  addEventListener("click", (event) => void (event.composedPath().includes(box) || close()), {
    signal: page,
  });
  return box;
}
