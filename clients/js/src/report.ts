// The places and states that `world.step` gives.
import type { Quaternion, Vector } from "./frame.js";
import type { Result } from "./methods.js";

export interface ActorReport {
  id: number;
  position: Vector;
  rotation: Quaternion;
  /** Of its layers, in the script's order. */
  states: string[];
}

/** By name, from the result of a `world.step` that had `report` or `actors`. */
export function readReport({ report }: Result<"world.step">): Map<string, ActorReport> {
  if (!report) throw new TypeError("this step has no report; call world.step with report: true");
  const { names, ids, positions, rotations, states } = report;
  const actorAt = (i: number): ActorReport => ({
    id: ids[i],
    position: positions.slice(3 * i, 3 * i + 3) as Vector,
    rotation: rotations.slice(4 * i, 4 * i + 4) as Quaternion,
    states: states[i],
  });
  return new Map(names.map((name, i) => [name, actorAt(i)]));
}
