// From an actor's channels to its pose.
import { JOINT_STRIDE, type Pose, type Rig } from "../frame.js";
import { ACTOR_CHANNELS, JOINT_CHANNELS } from "./rig.js";

/** The inverse of the stereographic projection. */
function unproject(values: Float32Array, from: number, out: Float32Array, to: number): void {
  const a = values[from];
  const b = values[from + 1];
  const c = values[from + 2];
  const factor = 2 / (1 + (a * a + b * b + c * c));
  out[to] = a * factor;
  out[to + 1] = b * factor;
  out[to + 2] = c * factor;
  out[to + 3] = factor - 1;
}

function unpackJoints(values: Float32Array, count: number): Float32Array {
  const joints = new Float32Array(JOINT_STRIDE * count);
  for (let to = 0, from = ACTOR_CHANNELS; to < joints.length; to += JOINT_STRIDE) {
    for (let axis = 0; axis < 3; axis++) {
      joints[to + axis] = values[from + axis];
      joints[to + 7 + axis] = values[from + 6 + axis];
    }
    unproject(values, from + 3, joints, to + 3);
    from += JOINT_CHANNELS;
  }
  return joints;
}

const rotation = new Float32Array(4);

export function unpackPose(values: Float32Array, rig: Rig): Pose {
  const firstCurve = values.length - rig.curveNames.length;
  const travel = (axis: number) => (rig.hasRootMotion ? values[6 + axis] + values[9 + axis] : 0);
  unproject(values, 3, rotation, 0);
  return {
    position: [values[0], values[1], values[2]],
    rotation: [rotation[0], rotation[1], rotation[2], rotation[3]],
    joints: unpackJoints(values, rig.jointNames.length),
    morphs: values.slice(firstCurve - rig.morphNames.length, firstCurve),
    curves: values.slice(firstCurve),
    rootMotion: { position: [travel(0), 0, travel(1)], yaw: travel(2) },
  };
}
