// The public HTTP API. Paths are relative, so the console also works below a proxy's prefix.

import { t } from "./language";

export type Cell = string | number | null;
export type Parameters = Record<string, string | string[] | boolean | undefined>;

export interface Listing {
  columns: string[];
  units?: (string | null)[];
  rows: Cell[][];
}

export interface Element {
  name: string;
  type: string;
  unit: string | null;
  kind: string | null;
}

export interface DatasetSummary {
  name: string;
  zone: string;
  step: string | null;
  stations: number;
  rows: number;
  first: string | null;
  last: string | null;
  revision: number;
}

export interface Dataset extends DatasetSummary {
  keys: { name: string }[];
  elements: Element[];
}

export interface Settings {
  user: string;
  tiles: string;
  attribution: string;
}

export class Problem extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly remedy = "",
  ) {
    super(detail);
  }
}

/** The token lasts as long as the browser's tab. */
export const session = {
  get token(): string | null {
    return sessionStorage.getItem("token");
  },
  get user(): string | null {
    return sessionStorage.getItem("user");
  },
  begin(token: string, user: string): void {
    sessionStorage.setItem("token", token);
    sessionStorage.setItem("user", user);
    dispatchEvent(new Event("session"));
  },
  end(): void {
    sessionStorage.clear();
    dispatchEvent(new Event("session"));
  },
};

/** Each parameter that has a value, once for each value. */
export function pairs(parameters: Parameters): [string, string | true][] {
  return Object.entries(parameters).flatMap(([name, given]) =>
    [given].flat().flatMap((value): [string, string | true][] => (value ? [[name, value]] : [])),
  );
}

export function url(path: string, parameters: Parameters = {}): string {
  const query = pairs(parameters).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return query.length ? `${path}?${query.join("&")}` : path;
}

export const datasetPath = (name: string, part = "") =>
  `v1/datasets/${encodeURIComponent(name)}${part && "/"}${part}`;

export const filePath = (name: string) =>
  `v1/files/${name.split("/").map(encodeURIComponent).join("/")}`;

/** Throws a Problem unless the reply is a success. A token that has been revoked is forgotten. */
export async function send(address: string, request: RequestInit = {}): Promise<Response> {
  const headers = new Headers(request.headers);
  const usesSession = session.token !== null && !headers.has("Authorization");
  if (usesSession) headers.set("Authorization", `Bearer ${session.token}`);
  const reply = await fetch(address, { ...request, headers }).catch(() => {
    throw new Problem(0, t("The server does not answer."), t("Check that it is running."));
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && usesSession) {
    session.end();
    return send(address, request);
  }
  const problem = (await reply.json().catch(() => ({}))) as { detail?: string; remedy?: string };
  throw new Problem(reply.status, problem.detail ?? `HTTP ${reply.status}`, problem.remedy);
}

export async function json<Reply>(address: string, request?: RequestInit): Promise<Reply> {
  return (await (await send(address, request)).json()) as Reply;
}

export function get<Reply = Listing>(path: string, parameters?: Parameters, signal?: AbortSignal) {
  return json<Reply>(url(path, parameters), { signal });
}

export function records<Row>({ columns, rows }: Listing): Row[] {
  return rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])) as Row);
}

export async function list<Row>(path: string, parameters?: Parameters, signal?: AbortSignal) {
  return records<Row>(await get(path, parameters, signal));
}
