// A page's address, and the parts of it that wait for the server.

import { type Parameters, Problem, url } from "./api";
import { button, type Child, empty, fill, h, unbroken } from "./dom";
import { t } from "./language";
import { signIn } from "./sign_in";

/** Gives a page's content. `signal` aborts when the reader leaves it. */
export type Page = (signal: AbortSignal) => Child | Promise<Child>;

export const link = (page: string, parameters?: Parameters) => url(`#/${page}`, parameters);

export const pageName = () => /^#\/(\w+)/.exec(location.hash)?.[1] ?? "explore";

const query = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

export const parameter = (name: string) => query().get(name) ?? "";

export const repeatedParameter = (name: string) => query().getAll(name);

/** Changes the address to describe what the page itself is about to show. */
export function remember(changes: Parameters): void {
  const kept = [...query().keys()].map((name) => [name, repeatedParameter(name)] as const);
  const address = link(pageName(), { ...Object.fromEntries(kept), ...changes });
  if (address !== location.hash) history.pushState(null, "", address);
}

/** Builds the page again from its address. */
export function reopen(): void {
  dispatchEvent(new PopStateEvent("popstate"));
}

export function failure(error: unknown, ...actions: Child[]): HTMLElement {
  if (error instanceof Problem && error.status === 401) {
    const enter = async () => (await signIn()) && reopen();
    return empty(
      t("You are signed out"),
      t("This server shows its data only to those with a token."),
      button(t("Sign in"), enter, "primary"),
    );
  }
  return h(
    "div.notice.bad",
    { role: "alert" },
    h("strong", {}, error instanceof Error ? error.message : String(error)),
    error instanceof Problem && h("span", {}, unbroken(error.remedy)),
    h("div.row", {}, actions),
  );
}

/** A part of a page that shows the outcome of the last job that it was given. */
export class Region {
  readonly element = h("div.region");
  private job = new AbortController();

  constructor(page?: AbortSignal) {
    page?.addEventListener("abort", () => this.job.abort());
  }

  /** The job's signal aborts when another takes its place. */
  async show(produce: Page): Promise<void> {
    this.job.abort();
    const { signal } = (this.job = new AbortController());
    this.element.ariaBusy = "true";
    let content: Child;
    try {
      content = await produce(signal);
    } catch (error) {
      const mayPass = error instanceof Problem && (error.status === 0 || error.status >= 500);
      content = failure(error, mayPass && button(t("Try again"), () => this.show(produce)));
    }
    if (signal.aborted) return;
    this.element.ariaBusy = "false";
    fill(this.element, content);
  }
}

/** An element that fills itself once. */
export function later(page: AbortSignal, produce: Page): HTMLElement {
  const region = new Region(page);
  void region.show(produce);
  return region.element;
}
