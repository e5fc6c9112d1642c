import { JOINT_STRIDE, type Pose, type Rig } from "../frame.js";
import type { ByteReader } from "./bytes.js";

export function readRawPose(reader: ByteReader, rig: Rig): Pose {
  const travel = () => (rig.hasRootMotion ? reader.f64() : 0);
  return {
    position: [reader.f32(), reader.f32(), reader.f32()],
    rotation: [reader.f32(), reader.f32(), reader.f32(), reader.f32()],
    joints: reader.floats(JOINT_STRIDE * rig.jointNames.length),
    morphs: reader.floats(rig.morphNames.length),
    curves: reader.floats(rig.curveNames.length),
    rootMotion: { position: [travel(), 0, travel()], yaw: travel() },
  };
}
