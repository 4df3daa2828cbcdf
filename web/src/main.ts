import { session } from "./api";
import { button, empty, fill, h } from "./dom";
import { isChinese, type Phrase, switchLanguage, t } from "./language";
import { cascadePage } from "./pages/cascade";
import { explorePage } from "./pages/explore";
import { filesPage } from "./pages/files";
import { loadPage } from "./pages/load";
import { statusPage } from "./pages/status";
import { valuePage } from "./pages/value";
import { signIn } from "./sign_in";
import { link, type Page, pageName, Region, reopen } from "./view";

const pages: { name: string; title: Phrase; open: Page; parent?: string }[] = [
  { name: "explore", title: "Explore", open: explorePage },
  { name: "value", title: "History", open: valuePage, parent: "explore" },
  { name: "load", title: "Load", open: loadPage },
  { name: "files", title: "Files", open: filesPage },
  { name: "cascade", title: "Cascade", open: cascadePage },
  { name: "status", title: "Status", open: statusPage },
];

const tabs = pages
  .filter((page) => !page.parent)
  .map((page) => h("a", { href: link(page.name) }, t(page.title)));
const account = h("div.row");
const content = new Region();
const main = h("main", { tabIndex: -1 }, content.element);

function showAccount(): void {
  const enter = async () => (await signIn()) && reopen();
  const leave = () => {
    session.end();
    reopen();
  };
  fill(
    account,
    button(isChinese ? "English" : "中文", switchLanguage),
    session.user && h("span", {}, session.user),
    session.token ? button(t("Sign out"), leave) : button(t("Sign in"), enter),
  );
}

function showPage(): void {
  const page = pages.find(({ name }) => name === pageName());
  const current = link(page?.parent ?? pageName());
  for (const tab of tabs) tab.ariaCurrent = tab.hash === current ? "page" : null;
  document.title = page ? `${t(page.title)} · hymet` : "hymet";
  if (main.contains(document.activeElement)) main.focus();
  fill(content.element);
  void content.show(page?.open ?? (() => empty(t("There is no such page"))));
}

document.documentElement.lang = isChinese ? "zh-CN" : "en";
document.body.append(
  h(
    "header",
    {},
    button(t("Skip to the content"), () => main.focus(), "skip"),
    h("div.brand", {}, h("img", { src: "console/icon.svg", alt: "" }), "hymet"),
    h("nav", {}, tabs),
    account,
  ),
  main,
);
addEventListener("session", showAccount);
addEventListener("popstate", showPage);
showAccount();
showPage();
