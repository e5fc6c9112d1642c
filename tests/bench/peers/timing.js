import { cpuUsage, hrtime } from "node:process";

export const TICK_SECONDS = 1 / 60;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;
// The first of these warms up the compiler, and so is never the best.
const SPELLS = 4;

function timeSpell(actors, ticks) {
  const cpuStart = cpuUsage();
  const wallStart = hrtime.bigint();
  for (let tick = 0; tick < ticks; tick++) {
    for (const actor of actors) actor.tick();
  }
  const wall = Number(hrtime.bigint() - wallStart);
  const { user, system } = cpuUsage(cpuStart);
  const actorTicks = actors.length * ticks;
  return { cpu: ((user + system) * 1000) / actorTicks, wall: wall / actorTicks };
}

/** Prints nanoseconds per actor-tick as JSON. `spawn` takes a phase from 0 to 1. */
export function printTiming(spawn, actorCount, ticks) {
  const actors = Array.from({ length: actorCount }, (_, i) => spawn((i * GOLDEN_RATIO) % 1));
  const spells = Array.from({ length: SPELLS }, () => timeSpell(actors, ticks));
  const best = (clock) => Math.min(...spells.map((spell) => spell[clock]));
  console.log(JSON.stringify({ cpu: best("cpu"), wall: best("wall") }));
}
