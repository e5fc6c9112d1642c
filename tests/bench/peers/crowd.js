// The crowd workload on three.js. Usage: node crowd.js Knight.glb ACTORS TICKS
import { argv } from "node:process";
import { AnimationClip, AnimationMixer } from "three";
import { loadModel } from "./model.js";
import { TICK_SECONDS, printTiming } from "./timing.js";

const WEIGHTS = { Walking_A: 0.5, Running_A: 0.3, Running_B: 0.2 };

/** animd poses joints alone, so meshes and props are not charged to three.js either. */
function cloneBones(object) {
  const copy = object.clone(false);
  for (const child of object.children) {
    if (child.isBone) copy.add(cloneBones(child));
  }
  return copy;
}

function spawnKnight(model, phase) {
  const rig = cloneBones(model.scene.getObjectByName("Rig"));
  const mixer = new AnimationMixer(rig);
  for (const [name, weight] of Object.entries(WEIGHTS)) {
    const clip = AnimationClip.findByName(model.animations, name);
    mixer.clipAction(clip).setEffectiveWeight(weight).play().time = phase * clip.duration;
  }
  return {
    tick() {
      mixer.update(TICK_SECONDS);
      rig.updateMatrixWorld();
    },
  };
}

const [path, actors, ticks] = argv.slice(2);
const model = await loadModel(path);
printTiming((phase) => spawnKnight(model, phase), Number(actors), Number(ticks));
