// Prints where one actor's joints are on each tick. Usage: node springs_trace.js springs.glb TICKS
import { argv } from "node:process";
import { spawnHairy } from "./hair.js";
import { loadModel } from "./model.js";

function positionsAfterTick(actor) {
  actor.tick();
  const positions = {};
  actor.body.traverse((joint) => {
    if (joint.name) positions[joint.name] = joint.matrixWorld.elements.slice(12, 15);
  });
  return positions;
}

const [path, ticks] = argv.slice(2);
const actor = spawnHairy(await loadModel(path), 0);
console.log(JSON.stringify(Array.from({ length: Number(ticks) }, () => positionsAfterTick(actor))));
