// An actor of the springs workload. The generated model's extras give the radii.
import {
  VRMSpringBoneCollider,
  VRMSpringBoneColliderShapeSphere,
  VRMSpringBoneJoint,
  VRMSpringBoneManager,
} from "@pixiv/three-vrm";
import { AnimationMixer } from "three";
import { TICK_SECONDS } from "./timing.js";

// Chosen so that about as many bones touch a sphere as in animd.
const SETTINGS = { stiffness: 1, gravityPower: 0.5, dragForce: 0.4 };

function addSphere(joint) {
  const shape = new VRMSpringBoneColliderShapeSphere({ radius: joint.userData.sphereRadius });
  const collider = new VRMSpringBoneCollider(shape);
  joint.add(collider);
  return collider;
}

function makeSprings(body) {
  const having = (key) => body.children.filter((joint) => key in joint.userData);
  const groups = [{ colliders: having("sphereRadius").map(addSphere) }];
  const springs = new VRMSpringBoneManager();
  for (const root of having("strandRadius")) {
    const settings = { ...SETTINGS, hitRadius: root.userData.strandRadius };
    for (let bone = root; bone.children.length; bone = bone.children[0]) {
      springs.addJoint(new VRMSpringBoneJoint(bone, bone.children[0], settings, groups));
    }
  }
  return springs;
}

export function spawnHairy(model, phase) {
  const body = model.scene.getObjectByName("body").clone();
  const [sway] = model.animations;
  const mixer = new AnimationMixer(body);
  mixer.clipAction(sway).play();
  mixer.setTime(phase * sway.duration);
  const springs = makeSprings(body);
  body.updateMatrixWorld();
  springs.setInitState();
  return {
    body,
    tick() {
      mixer.update(TICK_SECONDS);
      // This leaves every joint's world matrix current.
      springs.update(TICK_SECONDS);
    },
  };
}
