import type { RiggingDescription } from "animd";
import { Color, Vector3 } from "three";

import type { OverlayContext } from "../overlays.js";
import type { DebugDraw } from "../debug_draw.js";
import { placeOn } from "./anchor.js";

const AXES: [Vector3, Color][] = [
  [new Vector3(1, 0, 0), new Color("#ff5a5a")],
  [new Vector3(0, 1, 0), new Color("#5aff7a")],
  [new Vector3(0, 0, 1), new Color("#5a9cff")],
];
const SOCKET = new Color("#ffffff");
const CHAIN = new Color("#ffd24a");
const TARGET = new Color("#ff7a2e");
const AXIS_LENGTH = 0.12;
const TARGET_RADIUS = 0.05;

function drawSocket(debugDraw: DebugDraw, name: string, { figure }: OverlayContext): void {
  const { centre, rotation } = placeOn(figure, name);
  debugDraw.dot(centre, SOCKET);
  for (const [axis, color] of AXES) {
    const end = axis.clone().applyQuaternion(rotation).multiplyScalar(AXIS_LENGTH).add(centre);
    debugDraw.line(centre, end, color);
  }
}

function drawChain(debugDraw: DebugDraw, part: RiggingDescription, subject: OverlayContext): void {
  const points = part.joints.map((joint) => placeOn(subject.figure, joint).centre);
  points.forEach((point, index) => {
    debugDraw.dot(point, CHAIN);
    if (index > 0) debugDraw.line(points[index - 1], point, CHAIN);
  });
  const goal = subject.goals[part.name]?.target;
  if (!goal) return;
  const target = new Vector3(...goal);
  debugDraw.line(points[points.length - 1], target, TARGET);
  debugDraw.circle(target, subject.cameraRotation, TARGET_RADIUS, TARGET);
}

export function drawRigging(debugDraw: DebugDraw, subject: OverlayContext): void {
  for (const part of subject.figure.description.parts) {
    if (part.kind === "socket") drawSocket(debugDraw, part.name, subject);
    if (part.kind === "ik") drawChain(debugDraw, part, subject);
    if (part.kind !== "feet" && part.kind !== "stride") continue;
    for (const foot of part.joints) debugDraw.dot(placeOn(subject.figure, foot).centre, CHAIN);
  }
}
