import type { ExplainedLayer, ExplainedTransition, Explanation, Note } from "animd";

import { byId, dim, element, percent } from "../dom.js";

const MAX_NOTES = 6;

function clipRow(name: string, weight: number, time?: number): HTMLElement {
  const figures = (time === undefined ? "" : `${time.toFixed(2)} s · `) + percent(weight);
  const row = element("div", { className: "clip" }, name, dim(figures));
  row.style.setProperty("--weight", percent(weight));
  return row;
}

function clipRows({ playing, merged_weight }: ExplainedLayer): HTMLElement[] {
  const rows = playing.flatMap(({ weight: share, clips }) =>
    clips
      .filter(({ weight }) => weight >= 0.005)
      .map(({ clip, weight, time }) => clipRow(clip, share * weight, time)),
  );
  return merged_weight ? [...rows, clipRow("earlier states, frozen", merged_weight)] : rows;
}

function transitionRow({ from, to, where, blocked_by }: ExplainedTransition): HTMLElement {
  const reasons = blocked_by.length ? blocked_by.map(({ message }) => message) : ["ready"];
  return element(
    "div",
    { className: blocked_by.length ? "transition" : "transition ready", title: where },
    `${from ?? "any state"} → ${to}`,
    ...reasons.map((reason) => element("div", { className: "dim" }, reason)),
  );
}

function layerRows(name: string, layer: ExplainedLayer): HTMLElement[] {
  const heading = element("h3", {}, name, dim(` in ${layer.state}`));
  return [heading, ...clipRows(layer), ...layer.transitions.map(transitionRow)];
}

function noteRow(note: Note): HTMLElement {
  const text =
    note.kind === "expired"
      ? `the trigger '${note.trigger}' expired unused`
      : `${note.layer}: ${note.from} → ${note.to}${note.kind === "go" ? ", by go" : ""}`;
  return element("div", {}, dim(`${note.tick} `), text);
}

function warpRows(warp: Explanation["warp"]): HTMLElement[] {
  if (!warp) return [];
  const goal = warp.position?.map((part) => part.toFixed(2)).join(", ");
  return [
    element("h3", {}, `Warp ${warp.index}`, dim(` of ${warp.clip}`)),
    element(
      "div",
      {},
      goal ? `to ${goal}` : "no target",
      dim(` · ${warp.seconds_left.toFixed(2)} s left`),
    ),
  ];
}

let shown = "";

export function showExplanation({ layers, warp, recent }: Explanation): void {
  const panel = byId("explain");
  // Left alone while nothing changes, so that its text can be selected in a paused world.
  const content = JSON.stringify([layers, warp, recent]);
  if (content === shown && panel.hasChildNodes()) return;
  shown = content;
  const rows = Object.entries(layers).flatMap(([name, layer]) => layerRows(name, layer));
  rows.push(...warpRows(warp));
  const notes = recent.slice(-MAX_NOTES).reverse().map(noteRow);
  if (notes.length) rows.push(element("h3", {}, "Recent"), ...notes);
  panel.replaceChildren(...(rows.length ? rows : [dim("No layers, so it holds its rest pose.")]));
}
