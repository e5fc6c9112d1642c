import { byId, element } from "./dom.js";

const KEY = "animd-token";

/** From `#token=…`, which browsers do not send, or as it was last given in this tab. */
export function keptToken(): string | undefined {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem(KEY, decodeURIComponent(location.hash.slice("#token=".length)));
    history.replaceState(null, "", location.pathname + location.search);
  }
  return sessionStorage.getItem(KEY) ?? undefined;
}

export function askForToken(wasWrong: boolean): Promise<string> {
  const input = element("input", { type: "password", required: true, ariaLabel: "Token" });
  const title = element(
    "strong",
    {},
    wasWrong ? "That token is wrong" : "This daemon needs a token",
  );
  const button = element("button", {}, "Connect");
  const form = element("form", { className: "banner" }, title, input, button);
  byId("banners").append(form);
  input.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      form.remove();
      sessionStorage.setItem(KEY, input.value.trim());
      resolve(input.value.trim());
    };
  });
}
