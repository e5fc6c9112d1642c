import { now, type ParamDescription, type ParamValue } from "animd";

import { byId, dim, element } from "../dom.js";
import { CONTROLS, type Control } from "./controls.js";

/** For a reply that was already on its way when the user acted. */
const HOLD_SECONDS = 0.5;
/** After this many of its time constants, a smoothed param has all but arrived. */
const SETTLING = 9;

interface Row {
  param: ParamDescription;
  control: Control;
  /** When the user last set it, on each clock. */
  edit?: { moment: number; worldTime: number };
}

export class ParamsPanel {
  private rows: Row[] = [];
  private worldTime = 0;

  build(params: ParamDescription[], send: (name: string, value: ParamValue) => void): void {
    this.rows = params.map((param) => {
      const control = CONTROLS[param.type](param, (value) => {
        if (param.type !== "trigger") row.edit = { moment: now(), worldTime: this.worldTime };
        send(param.name, value);
      });
      const row: Row = { param, control };
      return row;
    });
    const elements = (triggers: boolean) =>
      this.rows
        .filter(({ param }) => (param.type === "trigger") === triggers)
        .map(({ control }) => control.element);
    const buttons = params.length ? elements(true) : [dim("This character has none.")];
    byId("params").replaceChildren(...elements(false));
    if (buttons.length) byId("params").append(element("div", { className: "chips" }, ...buttons));
  }

  update(values: Record<string, ParamValue>, worldTime: number): void {
    this.worldTime = worldTime;
    for (const row of this.rows) {
      const { name } = row.param;
      if (Object.hasOwn(values, name) && !this.isHeld(row)) row.control.show(values[name]);
    }
  }

  /** The daemon reports a smoothed param on its way, which would drag the control back. */
  private isHeld({ edit, param }: Row): boolean {
    if (!edit) return false;
    const elapsed = this.worldTime - edit.worldTime;
    const isSettling = elapsed >= 0 && elapsed < SETTLING * (param.smooth ?? 0);
    return isSettling || now() - edit.moment < HOLD_SECONDS;
  }
}
