import type { ExplainedLayer, LayerDescription } from "animd";

import { dim, element, matches, percent, setText, svgElement } from "../dom.js";
import { drawArrow } from "./arrows.js";
import { ANY, layOut, NODE_HEIGHT, type Box, type Edge, type Layout } from "./layout.js";

function isWithin(path: string, ancestor: string): boolean {
  return ancestor === ANY || path === ancestor || path.startsWith(`${ancestor}/`);
}

function placed(node: HTMLElement, { x, y, width }: Box): HTMLElement {
  const lengths = { left: x, top: y, width, height: NODE_HEIGHT };
  for (const [name, length] of Object.entries(lengths)) node.style.setProperty(name, `${length}px`);
  return node;
}

function stateButton(path: string, onclick: () => void): HTMLElement {
  const button = element(
    "button",
    { className: "state", title: path, onclick },
    element("span", { className: "label" }, path),
    element("span", { className: "weight" }),
  );
  button.setAttribute("aria-label", `Go to ${path}`);
  return button;
}

/** One layer: a diagram of the states that have transitions, and a grid of the others. */
export class LayerView {
  readonly element: HTMLElement;
  private readonly buttons: Map<string, HTMLElement>;
  private readonly arrows: Map<Edge, SVGElement>;
  private readonly summary = dim("");

  constructor(
    readonly description: LayerDescription,
    go: (state: string) => void,
  ) {
    const layout = layOut(description);
    this.buttons = new Map(
      description.states.map(({ path }) => [path, stateButton(path, () => go(path))]),
    );
    this.arrows = new Map(layout.edges.map((edge) => [edge, drawArrow(edge, layout)]));
    this.element = element(
      "div",
      { className: "layer" },
      element("h3", {}, description.name, this.summary),
      this.drawDiagram(layout),
      element("div", { className: "loose" }, ...layout.loose.map((path) => this.nodeFor(path))),
    );
  }

  update(live: ExplainedLayer): void {
    const { mode, masked } = this.description;
    const notes = [masked && "masked", mode === "additive" && mode, percent(live.weight)];
    setText(this.summary, notes.filter(Boolean).join(" · "));
    for (const [path, button] of this.buttons) showState(button, path, live);
    for (const [edge, arrow] of this.arrows) {
      arrow.classList.toggle("open", isWithin(live.state, edge.from));
      arrow.classList.toggle("fading", isFading(edge, live));
    }
  }

  filter(input: HTMLInputElement): void {
    for (const [path, button] of this.buttons) {
      button.classList.toggle("unmatched", !matches(input, path));
    }
  }

  private nodeFor(path: string): HTMLElement {
    return this.buttons.get(path) ?? element("span", { className: "state any" }, "any");
  }

  private drawDiagram({ boxes, width, height }: Layout): HTMLElement {
    const diagram = element(
      "div",
      { className: "diagram" },
      svgElement("svg", { width, height }, ...this.arrows.values()),
      ...[...boxes].map(([path, box]) => placed(this.nodeFor(path), box)),
    );
    diagram.style.width = `${width}px`;
    diagram.style.height = `${height}px`;
    return diagram;
  }
}

/** A parent weighs what its children do together. */
function showState(button: HTMLElement, path: string, live: ExplainedLayer): void {
  const sources = live.playing.filter(({ state }) => isWithin(state, path));
  const weight = sources.reduce((sum, source) => sum + source.weight, 0);
  button.setAttribute("aria-current", String(isWithin(live.state, path)));
  button.style.setProperty("--weight", percent(weight));
  button.style.setProperty("--phase", percent(live.state === path ? live.phase : 0));
  setText(button.lastElementChild!, sources.length ? percent(weight) : "");
}

function isFading({ from, to }: Edge, live: ExplainedLayer): boolean {
  const leaving = live.playing.filter(({ state }) => state !== live.state);
  return isWithin(live.state, to) && leaving.some(({ state }) => isWithin(state, from));
}
