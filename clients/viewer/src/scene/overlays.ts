// What can be drawn over the figures. Each entry gets a button and a key.
import type { Goals, ParamValue } from "animd";
import type { Figure } from "animd/three";
import type { Quaternion } from "three";

import { drawColliders } from "./overlays/colliders.js";
import { drawHitboxes } from "./overlays/hitboxes.js";
import { drawParticles } from "./overlays/particles.js";
import { drawRigging } from "./overlays/rigging.js";
import { drawSkeleton } from "./overlays/skeleton.js";
import type { DebugDraw } from "./debug_draw.js";

export interface OverlayContext {
  figure: Figure;
  isSelected: boolean;
  hitboxesOff: string[];
  /** Known only for the selected actor. */
  params: Record<string, ParamValue>;
  goals: Goals;
  cameraRotation: Quaternion;
}

export interface Overlay {
  label: string;
  key: string;
  hint: string;
  draw(debugDraw: DebugDraw, subject: OverlayContext): void;
  /** Whether to draw it even while it is switched off. */
  isNeeded?(figure: Figure): boolean;
}

export const OVERLAYS: Overlay[] = [
  {
    label: "Skeleton",
    key: "S",
    hint: "Show the joints",
    draw: drawSkeleton,
    isNeeded: (figure) => figure.meshes.length === 0,
  },
  { label: "Hitboxes", key: "H", hint: "Show hitboxes and weapons", draw: drawHitboxes },
  {
    label: "Colliders",
    key: "C",
    hint: "Show the selected actor's colliders and mover",
    draw: drawColliders,
  },
  {
    label: "IK",
    key: "K",
    hint: "Show sockets, IK chains and the selected actor's targets",
    draw: drawRigging,
  },
  {
    label: "Physics",
    key: "Y",
    hint: "Show the particles and links of chains and cloth",
    draw: drawParticles,
  },
];
