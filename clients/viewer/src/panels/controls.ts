// A control for each kind of param.
import type { ParamDescription, ParamValue, Vector } from "animd";

import { element } from "../dom.js";

export interface Control {
  element: HTMLElement;
  show(value: ParamValue): void;
}

type Send = (value: ParamValue) => void;

function row(tag: "div" | "label", name: string, ...inputs: HTMLElement[]): HTMLElement {
  return element(tag, { className: "param" }, element("span", { title: name }, name), ...inputs);
}

function rounded(value: number): string {
  return String(Number(value.toFixed(3)));
}

function numberBox(label: string, changed: (value: number) => void): HTMLInputElement {
  const box = element("input", { type: "number", step: "any" });
  box.setAttribute("aria-label", label);
  box.onchange = () => {
    if (Number.isFinite(box.valueAsNumber)) changed(box.valueAsNumber);
  };
  return box;
}

function showInBox(box: HTMLInputElement, value: number): void {
  if (document.activeElement !== box) box.value = rounded(value);
}

/** Where the script sets no limit the range is a guess, which grows to hold the value. */
function fitRange(slider: HTMLInputElement, param: ParamDescription, value: number): void {
  const size = Math.max(Math.abs(value), Math.abs(param.min ?? param.max ?? 0) + 1);
  const reach = 5 * 2 ** Math.max(0, Math.ceil(Math.log2(size / 5)));
  const min = param.min ?? Math.min(Number(slider.min), -reach);
  const max = param.max ?? Math.max(Number(slider.max), reach);
  const step = param.type === "int" ? 1 : 10 ** Math.floor(Math.log10((max - min || 1) / 50));
  Object.assign(slider, { min, max, step });
}

function numberControl(param: ParamDescription, send: Send): Control {
  const slider = element("input", { type: "range" });
  slider.setAttribute("aria-label", param.name);
  const box = numberBox(`${param.name}, exactly`, (value) => {
    show(value);
    send(value);
  });
  const show = (value: ParamValue) => {
    fitRange(slider, param, value as number);
    if (!slider.matches(":active")) slider.valueAsNumber = value as number;
    showInBox(box, value as number);
  };
  slider.oninput = () => {
    box.value = slider.value;
    send(slider.valueAsNumber);
  };
  return { element: row("div", param.name, slider, box), show };
}

function boolControl(param: ParamDescription, send: Send): Control {
  const box = element("input", { type: "checkbox", onchange: () => send(box.checked) });
  return {
    element: row("label", param.name, box),
    show: (value) => (box.checked = value as boolean),
  };
}

function vectorControl(param: ParamDescription, send: Send): Control {
  let vector = param.default as Vector;
  const boxes = ["x", "y", "z"].map((axis, index) =>
    numberBox(`${param.name}.${axis}`, (value) => {
      vector = [...vector];
      vector[index] = value;
      send(vector);
    }),
  );
  return {
    element: row("div", param.name, element("span", { className: "axes" }, ...boxes)),
    show: (value) => (vector = value as Vector).forEach((part, i) => showInBox(boxes[i], part)),
  };
}

function triggerControl(param: ParamDescription, send: Send): Control {
  const button = element("button", { onclick: () => send(true), title: "Fire" }, param.name);
  return { element: button, show: (value) => button.classList.toggle("lit", value as boolean) };
}

export const CONTROLS = {
  float: numberControl,
  int: numberControl,
  bool: boolControl,
  vec3: vectorControl,
  trigger: triggerControl,
};
