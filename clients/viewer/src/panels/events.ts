import type { Json, WorldEvent } from "animd";

import { byId, dim, element, matches } from "../dom.js";

const MAX_ROWS = 200;
const STYLES = new Map([
  ["state.change", "state"],
  ["script.error", "fault"],
  ["events.lost", "fault"],
]);

function detailsOf({ name, data }: WorldEvent): string {
  if (name === "state.change") {
    const { layer, from, to } = data as Record<string, string | undefined>;
    return `${from ?? ""} → ${to} (${layer})`;
  }
  if (name === "script.error") return (data as { message: string }).message;
  return data === null ? "" : JSON.stringify(data);
}

function textOf(event: WorldEvent): string {
  return `${event.actor ?? ""} ${event.name} ${detailsOf(event)}`;
}

function rowFor(event: WorldEvent): HTMLElement {
  const details = detailsOf(event);
  return element(
    "li",
    { className: STYLES.get(event.name) ?? "", title: details },
    dim(`${event.tick} `),
    event.actor === null ? "" : `${event.actor} `,
    element("span", { className: "name" }, event.name),
    ` ${details}`,
  );
}

export class EventLog {
  private readonly list = byId("events");
  private readonly filter = byId<HTMLInputElement>("event-filter");
  /** Rows are made in batches, since a crowd raises thousands of events a second. */
  private waiting: WorldEvent[] = [];

  constructor() {
    this.filter.oninput = () => {
      for (const row of this.list.querySelectorAll("li")) {
        row.hidden = !matches(this.filter, row.textContent);
      }
    };
  }

  add(event: WorldEvent): void {
    if (this.filter.value && !matches(this.filter, textOf(event))) return;
    if (this.waiting.push(event) > 2 * MAX_ROWS) this.waiting.splice(0, MAX_ROWS);
  }

  /** For messages that are not the world's events. */
  note(tick: number, name: string, data: Json = null): void {
    this.add({ id: "", tick, actor: null, name, data });
  }

  flush(): void {
    this.list.prepend(...this.waiting.slice(-MAX_ROWS).reverse().map(rowFor));
    this.waiting = [];
    while (this.list.children.length > MAX_ROWS) this.list.lastElementChild?.remove();
  }

  clear(): void {
    this.waiting = [];
    this.list.replaceChildren();
  }
}
