import { byId, element, setText } from "../dom.js";

const TITLES = {
  connection: "No connection. Trying again…",
  graphics: "This browser cannot draw the scene",
  model: "Showing the skeleton alone",
  reload: "Reload failed, so the old version runs on",
  request: "The request failed",
  script: "Script error",
  stream: "The stream was interrupted",
  world: "No world",
};

type Kind = keyof typeof TITLES;

/** At most one of each kind, with its latest message. */
export class Banners {
  private readonly shown = new Map<Kind, { banner: HTMLElement; text: HTMLElement }>();
  /** A script that fails in every tick would otherwise bring its banner straight back. */
  private readonly dismissed = new Set<string>();

  show(kind: Kind, reason: unknown): void {
    const message = reason instanceof Error ? reason.message : String(reason);
    if (kind === "script" && this.dismissed.has(message)) return;
    setText((this.shown.get(kind) ?? this.open(kind)).text, message);
  }

  hide(kind: Kind): void {
    this.shown.get(kind)?.banner.remove();
    this.shown.delete(kind);
  }

  /** The problems that a fresh start can fix. */
  clear(): void {
    this.dismissed.clear();
    for (const kind of this.shown.keys()) {
      if (kind !== "graphics") this.hide(kind);
    }
  }

  private open(kind: Kind) {
    const text = element("pre");
    const onclick = () => {
      this.dismissed.add(text.textContent);
      this.hide(kind);
    };
    const title = element("strong", {}, TITLES[kind]);
    const button = element("button", { onclick }, "Dismiss");
    const banner = element("div", { className: "banner" }, title, button, text);
    byId("banners").append(banner);
    this.shown.set(kind, { banner, text });
    return { banner, text };
  }
}
