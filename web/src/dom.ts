// Every element of the console is made here, and a string is only ever a text node.

export type Child = Node | string | false | null | undefined | Child[];
type Tags = HTMLElementTagNameMap;

function nodes(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => (Array.isArray(child) ? nodes(child) : child ? [child] : []));
}

/** An element with properties and children. Classes follow the tag, as in `div.card.wide`. */
export function h<Tag extends keyof Tags>(
  selector: Tag | `${Tag}.${string}`,
  properties: Partial<Tags[Tag]> = {},
  ...children: Child[]
): Tags[Tag] {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag as Tag);
  element.classList.add(...classes);
  element.append(...nodes(children));
  return Object.assign(element, properties);
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...nodes(children));
}

export function button(label: Child, action: () => unknown, kind = "plain"): HTMLButtonElement {
  return h(`button.${kind}`, { type: "button", onclick: () => void action() }, label);
}

/** A button that shows a sign, and has `label` for those who cannot see it. */
export function signButton(sign: string, label: string, action: () => unknown): HTMLButtonElement {
  return Object.assign(button(sign, action, "sign"), { ariaLabel: label, title: label });
}

export function form(kind: string, submit: () => unknown, ...children: Child[]): HTMLFormElement {
  const onsubmit = (event: Event) => {
    event.preventDefault();
    void submit();
  };
  return h(`form.${kind}`, { onsubmit }, ...children);
}

export function field(label: string, control: HTMLElement): HTMLLabelElement {
  control.ariaLabel = label;
  return h("label.field", {}, h("span", {}, label), control);
}

export type Choice = string | [value: string, label: string];

export function options(choices: Choice[]): HTMLOptionElement[] {
  return choices.map((choice) => {
    const [value, label] = typeof choice === "string" ? [choice, choice] : choice;
    return h("option", { value }, label);
  });
}

export function select(choices: Choice[], value: string, change: (value: string) => unknown) {
  const element = h("select", { value }, options(choices));
  element.onchange = () => void change(element.value);
  return element;
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return h("section.card", { ariaLabel: title }, h("h2", {}, title), ...children);
}

/** A text whose options, such as `--input-tz`, are not broken across lines. */
export function unbroken(text: string): Child {
  const parts = text.split(/((?<!\S)--[a-z-]+)/);
  return parts.map((part, i) => (i % 2 ? h("span.option", {}, part) : part));
}

export function swatch(colour: string): HTMLElement {
  const element = h("i.swatch");
  element.style.background = colour;
  return element;
}

export function tile(label: string, value: string, note?: string): HTMLElement {
  return h("div.tile", {}, h("span", {}, label), h("strong", {}, value), h("small", {}, note));
}

export function badge(text: string, mood: "good" | "bad" | "quiet"): HTMLElement {
  return h(`span.badge.${mood}`, {}, text);
}

export function empty(title: string, ...advice: Child[]): HTMLElement {
  return h("div.empty", {}, h("strong", {}, title), ...advice);
}

export function success(...children: Child[]): HTMLElement {
  return h("div.notice.good", { role: "status" }, ...children);
}
