import type { Vector } from "animd";
import type { Figure } from "animd/three";
import { Quaternion, Vector3, type Object3D } from "three";

export interface Placement {
  centre: Vector3;
  rotation: Quaternion;
}

/** Not from the matrix, which scale may have sheared or mirrored. */
function worldRotation(object: Object3D): Quaternion {
  const rotation = object.quaternion.clone();
  object.traverseAncestors((ancestor) => rotation.premultiply(ancestor.quaternion));
  return rotation;
}

/** `offset` is in metres along the axes of the joint, or for none, of the actor. */
export function placeOn(figure: Figure, joint?: string, offset: Vector = [0, 0, 0]): Placement {
  const anchor = (joint !== undefined && figure.joints.get(joint)) || figure;
  const rotation = worldRotation(anchor);
  const origin = new Vector3().setFromMatrixPosition(anchor.matrixWorld);
  return { centre: new Vector3(...offset).applyQuaternion(rotation).add(origin), rotation };
}
