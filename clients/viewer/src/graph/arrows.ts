// The arrow for an edge.
import { svgElement } from "../dom.js";
import { ANY, NODE_HEIGHT, type Box, type Edge, type Layout } from "./layout.js";

type Point = [x: number, y: number];
type Curve = [start: Point, Point, Point, end: Point];

const MAX_LABEL = 18;
/** Boxes that are further apart have a column between them. */
const NEIGHBOURING = 140;

function between(start: Point, end: Point): Curve {
  const middle = (start[0] + end[0]) / 2;
  return [start, [middle, start[1]], [middle, end[1]], end];
}

function bowed(start: Point, end: Point, [dx, dy]: Point): Curve {
  return [start, [start[0] + dx, start[1] + dy], [end[0] + dx, end[1] + dy], end];
}

/** Arrows to the right run above the middle, and those to the left below, so that a pair shows. */
function route(from: Box, to: Box): Curve {
  const side = (box: Box, across: number, down: number): Point => [
    box.x + across * box.width,
    box.y + down * NODE_HEIGHT,
  ];
  if (from === to) return bowed(side(from, 0.35, 0), side(to, 0.65, 0), [0, -18]);
  if (from.x === to.x) {
    return bowed(side(from, 1, 0.5), side(to, 1, 0.5), [from.y < to.y ? 22 : 38, 0]);
  }
  if (to.x - from.x - from.width > NEIGHBOURING) {
    return bowed(side(from, 0.7, 0), side(to, 0.3, 0), [0, -24]);
  }
  if (from.x - to.x - to.width > NEIGHBOURING) {
    return bowed(side(from, 0.3, 1), side(to, 0.7, 1), [0, 24]);
  }
  return from.x < to.x
    ? between(side(from, 1, 0.3), side(to, 0, 0.3))
    : between(side(from, 0, 0.75), side(to, 1, 0.75));
}

function arrowhead([, , before, end]: Curve): SVGElement {
  const degrees = (Math.atan2(end[1] - before[1], end[0] - before[0]) * 180) / Math.PI;
  const transform = `translate(${end.join()}) rotate(${degrees})`;
  return svgElement("path", { class: "head", d: "M0 0 -7 -3.5 -7 3.5z", transform });
}

/** Beside the arrowhead, where the ways out of one state are furthest apart. */
function label([start, , before, [x, y]]: Curve, text: string): SVGElement {
  const short = text.length > MAX_LABEL ? `${text.slice(0, MAX_LABEL - 1)}…` : text;
  const isFromLeft = before[0] < x;
  // An arrow that climbs into a box shares its end with those that descend.
  const isAbove = isFromLeft ? start[1] <= y : before[1] < y;
  const place = { x: x + (isFromLeft ? -6 : 6), y: y + (isAbove ? -10 : 12) };
  return svgElement("text", { ...place, "text-anchor": isFromLeft ? "end" : "start" }, short);
}

export function drawArrow({ from, to, labels }: Edge, { boxes }: Layout): SVGElement {
  const curve = route(boxes.get(from)!, boxes.get(to)!);
  const d = `M${curve[0].join()}C${curve.slice(1).join(" ")}`;
  const line = svgElement("path", { class: "line", d });
  if (!labels.length) return svgElement("g", { class: "edge child" }, line);
  const text = labels.join(" or ");
  const title = svgElement("title", {}, `${from === ANY ? "any state" : from} → ${to}: ${text}`);
  return svgElement("g", { class: "edge" }, title, line, arrowhead(curve), label(curve, text));
}
