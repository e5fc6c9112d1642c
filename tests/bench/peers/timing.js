import { cpuUsage, hrtime } from "node:process";

export const TICK_SECONDS = 1 / 60;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;
// The first of these warms up the compiler, and so is never the best.
const SPELLS = 4;

/** From 0 to 1. */
export const phaseOf = (actor) => (actor * GOLDEN_RATIO) % 1;

function timeSpell(tickAll, actorCount, ticks) {
  const cpuStart = cpuUsage();
  const wallStart = hrtime.bigint();
  for (let tick = 0; tick < ticks; tick++) tickAll();
  const wall = Number(hrtime.bigint() - wallStart);
  const { user, system } = cpuUsage(cpuStart);
  const actorTicks = actorCount * ticks;
  return { cpu: ((user + system) * 1000) / actorTicks, wall: wall / actorTicks };
}

/** Prints nanoseconds per actor-tick as JSON. */
export function printTickTiming(tickAll, actorCount, ticks) {
  const spells = Array.from({ length: SPELLS }, () => timeSpell(tickAll, actorCount, ticks));
  const best = (clock) => Math.min(...spells.map((spell) => spell[clock]));
  console.log(JSON.stringify({ cpu: best("cpu"), wall: best("wall") }));
}

/** The same for actors that tick themselves. `spawn` takes a phase. */
export function printTiming(spawn, actorCount, ticks) {
  const actors = Array.from({ length: actorCount }, (_, i) => spawn(phaseOf(i)));
  printTickTiming(() => actors.forEach((actor) => actor.tick()), actorCount, ticks);
}
