import { json, Problem, session, type Settings } from "./api";
import { button, field, fill, form, h } from "./dom";
import { t } from "./language";

/** Asks for a token, and gives whether one was accepted. */
export function signIn(reason = ""): Promise<boolean> {
  const input = h("input", { type: "password", required: true, pattern: "[ -~]+" });
  const refusal = h("p.refusal", { role: "alert" }, reason);
  const submit = async () => {
    const token = input.value.trim();
    try {
      const headers = { Authorization: `Bearer ${token}` };
      session.begin(token, (await json<Settings>("v1/console", { headers })).user);
      dialog.close("accepted");
    } catch (error) {
      const isRefused = error instanceof Problem && error.status === 401;
      fill(refusal, isRefused ? t("This token is unknown or revoked.") : (error as Error).message);
    }
  };
  const dialog: HTMLDialogElement = h(
    "dialog",
    { ariaLabel: t("Sign in") },
    form(
      "stack",
      submit,
      h("h2", {}, t("Sign in")),
      h("p", {}, t("Make a token on the server, with the --store that it serves:")),
      h("pre", {}, "hymet token create NAME --scope write"),
      field(t("Token"), input),
      refusal,
      h(
        "div.row",
        {},
        h("button.primary", {}, t("Sign in")),
        button(t("Cancel"), () => dialog.close()),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "accepted");
    };
  });
}

/** A request that needs a write token, which is asked for if there is none. */
export async function write<Reply>(address: string, request: RequestInit = {}): Promise<Reply> {
  const refusal = new Problem(403, t("Changes need a write token."), t("Nothing was changed."));
  if (!session.token && !(await signIn())) throw refusal;
  try {
    return await json<Reply>(address, { method: "POST", ...request });
  } catch (error) {
    if (!(error instanceof Problem && [401, 403].includes(error.status))) throw error;
    if (!(await signIn(error.message))) throw refusal;
    return write(address, request);
  }
}
