// The springs workload on three-vrm. Usage: node springs.js springs.glb ACTORS TICKS
import { argv } from "node:process";
import { spawnHairy } from "./hair.js";
import { loadModel } from "./model.js";
import { printTiming } from "./timing.js";

const [path, actors, ticks] = argv.slice(2);
const model = await loadModel(path);
printTiming((phase) => spawnHairy(model, phase), Number(actors), Number(ticks));
