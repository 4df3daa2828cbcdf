const seconds: Record<string, number> = { s: 1, min: 60, h: 3600, d: 86400, w: 604800 };

/** The seconds in a duration such as `10min`, or nothing if its length varies. */
export function durationSeconds(duration: string | null): number | undefined {
  const [, count, unit] = /^(\d+)([a-z]+)$/.exec(duration ?? "") ?? [];
  return Number(count) * (seconds[unit ?? ""] ?? NaN) || undefined;
}

export const isDate = (time: string) => time.length <= 10;

export const epoch = (time: string) => Date.parse(time) / 1000;

/** An RFC 3339 time as its own zone's clocks show it, without seconds that are zero. */
export function clock(time: string): string {
  return time
    .slice(0, 19)
    .replace("T", " ")
    .replace(/(:\d\d):00$/, "$1");
}

/** The clock time that is `by` seconds later, or the same text if it is no time. */
export function shifted(time: string, by: number): string {
  const start = Date.parse(isDate(time) ? time : `${clock(time).replace(" ", "T")}Z`);
  if (Number.isNaN(start)) return time;
  const moved = new Date(start + by * 1000).toISOString();
  return isDate(time) ? moved.slice(0, 10) : clock(moved);
}

/** A number with as many digits as a reader can take in. */
export function rounded(value: number): string {
  const isSmall = Math.abs(value) < 1;
  const maximumFractionDigits = Math.abs(value) < 10000 ? 2 : 0;
  return value.toLocaleString(
    "en",
    isSmall ? { maximumSignificantDigits: 3 } : { maximumFractionDigits },
  );
}

export function bytes(count: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return `${Number((count / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export const withUnit = (name: string, unit?: string | null) => (unit ? `${name} (${unit})` : name);
