// A correction of the match's player. Usage: node correction.js Knight.glb STATE TICK CORRECTIONS
import { readFileSync } from "node:fs";
import { argv } from "node:process";
import { Predictor } from "../../../clients/js/dist/prediction/predictor.js";
import { PREDICTING } from "../../../clients/js/dist/prediction/shared_script.js";
import { Simulation } from "../../../clients/js/dist/sim/index.js";
import { printTickTiming } from "./timing.js";

const TICKS = 15;
const [path, text, first, corrections] = argv.slice(2);
const files = {
  "match.lua": readFileSync(new URL("../match.lua", import.meta.url)),
  "characters/Knight.glb": readFileSync(path),
};
const simulation = await Simulation.load("match.lua", { files, flags: PREDICTING });
const input = (after, params) => ({
  tick: Number(first) + after,
  method: "actor.set",
  params: { actor: "ann", params, move: [0, 0, 0.1] },
});
const inputs = Array.from({ length: TICKS }, (_, i) =>
  input(i + 1, i === 8 ? { attack: true } : { velocity: [i / 5, 0, 3] }),
);
const predictor = new Predictor(simulation, new Set(inputs), () => undefined);
const state = new Uint8Array(Buffer.from(text, "base64"));

function correct() {
  predictor.restart(state, Number(first));
  predictor.advanceTo(Number(first) + TICKS);
  return predictor.nextActors;
}
printTickTiming(correct, 1, Number(corrections));
