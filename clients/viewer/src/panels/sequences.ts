import type { ActorState } from "animd";

import { byId, dim, element, setPressed, setText } from "../dom.js";

interface Row {
  button: HTMLElement;
  steps: HTMLElement;
  isRunning: boolean;
}

/** A button for each sequence, which starts or stops it, and the steps that it is at. */
export class SequencesPanel {
  private readonly rows = new Map<string, Row>();

  /** Follows the params' controls. */
  build(names: string[], send: (name: string, isRunning: boolean) => void): void {
    this.rows.clear();
    if (names.length) byId("params").append(element("h3", {}, "Sequences"));
    for (const name of names) {
      const button = element("button", { onclick: () => send(name, row.isRunning) }, name);
      const row: Row = { button, steps: dim(""), isRunning: false };
      this.rows.set(name, row);
      byId("params").append(element("div", { className: "sequence" }, button, row.steps));
    }
  }

  update(running: ActorState["sequences"] = {}): void {
    for (const [name, row] of this.rows) {
      row.isRunning = Object.hasOwn(running, name);
      const lines = (row.isRunning ? running[name] : []).map(
        ({ step, line, time }) => `${step} · line ${line} · ${time.toFixed(2)} s`,
      );
      setPressed(row.button, row.isRunning);
      setText(row.steps, lines.join("\n"));
    }
  }
}
