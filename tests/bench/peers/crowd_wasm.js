// The crowd workload on animd/sim. Usage: node crowd_wasm.js Knight.glb ACTORS TICKS
import { readFileSync } from "node:fs";
import { argv } from "node:process";
import { Simulation } from "../../../clients/js/dist/sim/index.js";
import { phaseOf, printTickTiming } from "./timing.js";

const [path, actors, ticks] = argv.slice(2);
const script = (name) => readFileSync(new URL(`../${name}`, import.meta.url));
const sim = await Simulation.load("crowd.lua", {
  files: {
    "crowd.lua": script("crowd.lua"),
    "knight.lua": script("knight.lua"),
    "characters/Knight.glb": readFileSync(path),
  },
});
for (let i = 0; i < Number(actors); i++) {
  const actor = `knight${i}`;
  sim.input("actor.spawn", { character: "knight", name: actor });
  sim.input("actor.go", { actor, state: "move", restart: true, fade: 0, time: phaseOf(i) });
}

function tick() {
  sim.step();
  sim.poses("model");
}
printTickTiming(tick, Number(actors), Number(ticks));
