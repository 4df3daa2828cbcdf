import { chinese } from "./chinese";

/** The English of a text. Only those that have a translation compile. */
export type Phrase = keyof typeof chinese;

export const isChinese = (localStorage.getItem("language") ?? navigator.language).startsWith("zh");

export function switchLanguage(): void {
  localStorage.setItem("language", isChinese ? "en" : "zh");
  location.reload();
}

/** A phrase in the reader's language, with `values` in place of `{0}`, `{1}` and so on. */
export function t(phrase: Phrase, ...values: (string | number)[]): string {
  return (isChinese ? chinese[phrase] : phrase).replace(/\{(\d)\}/g, (_, index: string) => {
    const value = values[Number(index)] ?? "";
    return typeof value === "number" ? value.toLocaleString("en") : value;
  });
}

/** A word of the server's, translated if it is known. */
export function word(text: string): string {
  return Object.hasOwn(chinese, text) ? t(text as Phrase) : text;
}
