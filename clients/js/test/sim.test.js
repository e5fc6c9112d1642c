// animd/sim as its user meets it. determinism.test.js compares its bits with the daemon's.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as later } from "node:timers/promises";
import { test } from "node:test";

import { Simulation, SimulationError } from "../dist/sim/index.js";
import { serve } from "./support/daemon.js";
import { EXAMPLES } from "./support/sim.js";

const MODEL = readFileSync(join(EXAMPLES, "mannequin_cropped.glb"));
const WORLD = `local anim = require "animd"
anim.character "figure" {
  model = "models/body.glb", scale = require "size", root_motion = "apply", root_joint = "hips",
  params = { count = anim.int { default = 3 }, aim = anim.vec3(1, 2, 3), walks = false },
  vars = { score = 0 },
  on_event = function(actor, event)
    if event.name == "say" then print(event.data) end
    while event.name == "spin" do end
  end,
  anim.layer "base" {
    anim.state "idle" { play = anim.clip "idle", anim.to "walk" { when = { walks = true } } },
    anim.state "walk" { play = anim.clip "walk" { events = { { "step", at = 0.25 } } } },
  },
  anim.hitbox "head" { joint = "head", radius = 0.2, tags = { "weak", "top" } },
  anim.hitbox "hips" { joint = "hips", size = { 0.4, 0.3, 0.3 } },
}
anim.character "marker" { params = { push = anim.vec3(2, 0, 0) }, anim.mover "body" { velocity = "push" } }
anim.world { tick_rate = 50, vars = { round = 1 } }`;
const FILES = { "world.lua": WORLD, "size.lua": "return 1", "models/body.glb": MODEL };
const SPAWNS = [
  { character: "figure", name: "zoë", params: { walks: true } },
  { character: "marker", name: "spot", position: [5, 0, 0] },
  { character: "figure", name: "b", position: [0, 0, -3] },
];

async function start(options = {}) {
  const sim = await Simulation.load("world.lua", { files: FILES, ...options });
  for (const spawn of SPAWNS) sim.input("actor.spawn", spawn);
  return sim;
}

const refusal = (message) => ({ name: "SimulationError", message });

test("reads what the daemon gives", async (t) => {
  const text = WORLD.replace("models/body", "mannequin_cropped");
  const daemon = await serve(t, { files: { "world.lua": text, "size.lua": "return 1" } });
  const [client, sim] = [await daemon.connect(), await start()];
  for (const spawn of SPAWNS) await client.call("actor.spawn", spawn);
  const subscription = await client.subscribe({ format: "raw", rate: 50 });
  const { events } = await client.call("world.step", { ticks: 50 });
  assert.deepEqual(sim.step(50), events);
  assert.equal(events[0].name, "step");
  assert.deepEqual([sim.tick, sim.time, sim.tickRate], [50, 1, 50]);

  while (subscription.latest?.tick !== 50) await subscription.next("frame");
  for (const [i, actor] of sim.actors().entries()) {
    const sent = subscription.latest.actors[i];
    for (const key of ["id", "name", "position", "rotation", "joints", "morphs", "curves"])
      assert.deepEqual(actor[key], sent[key], key);
    for (const key of Object.keys(sent.rig)) assert.deepEqual(actor.rig[key], sent.rig[key], key);
    assert.deepEqual(sim.actor(actor.name), actor);
  }

  const { params, vars, layers } = await client.call("actor.get", { actor: "zoë" });
  for (const name of Object.keys(params)) assert.deepEqual(sim.param("zoë", name), params[name]);
  assert.deepEqual([sim.vars("zoë"), sim.vars()], [vars, { round: 1 }]);
  const { velocity, ...motion } = sim.motion("spot");
  assert.deepEqual(velocity.map(Math.fround), [2, 0, 0]);
  assert.deepEqual(motion, { timeScale: 1, groundNormal: [0, 1, 0], grounded: true });
  assert.equal(sim.state("zoë").state, layers.base.state);
  assert.ok(Math.abs(sim.state("zoë", "base").phase - layers.base.phase) < 1e-6);
  assert.deepEqual(
    sim.rigs().map((rig) => [rig.character, rig.layerNames, rig.params]),
    [
      ["figure", ["base"], { count: 3, aim: [1, 2, 3], walks: false }],
      ["marker", [], { push: [2, 0, 0] }],
    ],
  );

  const ray = { origin: [0, 1.6, 9], direction: [0, 0, -1] };
  const toFloats = (hits) =>
    JSON.parse(JSON.stringify(hits), (_, x) => (typeof x === "number" ? Math.fround(x) : x));
  for (const [kind, query, count] of [
    ["raycast", ray, 2],
    ["raycast", { ...ray, ignore: ["zoë"], time: 0.9 }, 1],
    ["sweep", { ...ray, radius: 1, limit: 3 }, 3],
    ["overlap", { position: [0, 1, 0], size: [1, 2, 9], tags: ["weak"] }, 2],
  ]) {
    const { hits } = await client.call(`world.${kind}`, query);
    assert.equal(hits.length, count);
    assert.deepEqual(toFloats(sim[kind](query)), toFloats(hits));
  }
});

test("an actor is a copy, and poses are all actors' joints in a row", async () => {
  const sim = await start();
  const before = sim.actor("zoë");
  const copy = before.joints.slice();
  sim.step(20);
  // The memory has to grow for these.
  for (let i = 0; i < 2000; i++) sim.input("actor.spawn", { character: "figure" });
  const joints = sim.actors().flatMap((actor) => [...actor.joints]);
  assert.ok(sim.poses().every((value, i) => value === joints[i]));
  assert.equal(sim.poses("model").length, joints.length);
  assert.deepEqual(before.joints, copy);
  assert.notDeepEqual(sim.actor("zoë").joints, copy);
});

test("a snapshot brings the world back", async () => {
  const sim = await start();
  const [snapshot, hash] = [sim.snapshot(), sim.hash()];
  const events = sim.step(60);
  assert.notEqual(sim.hash(), hash);
  sim.restore(snapshot);
  assert.equal(sim.hash(), hash);
  assert.deepEqual(sim.step(60), events);
  sim.release(snapshot);
  assert.throws(() => sim.restore(snapshot), SimulationError);
});

test("files come from an object, a map, or a function that may promise them", async () => {
  const hash = (await start()).hash();
  const asked = [];
  const promising = async (path) => (asked.push(path), await later(), FILES[path]);
  const buffer = Uint8Array.from(MODEL).buffer;
  for (const files of [
    new Map(Object.entries(FILES)),
    { ...FILES, "models/body.glb": buffer },
    (path) => FILES[path],
    promising,
  ])
    assert.equal((await start({ files })).hash(), hash);
  assert.deepEqual(asked, [...new Set(asked)]);
});

test("a load fails with its cause", async () => {
  const offline = new Error("offline");
  for (const [files, error] of [
    [{}, refusal(/world\.lua/)],
    [{ ...FILES, "size.lua": "return (" }, refusal(/size\.lua:1:/)],
    [{ ...FILES, "models/body.glb": MODEL.subarray(0, 999) }, refusal(/models\/body\.glb/)],
    [{ ...FILES, "size.lua": 1 }, refusal(/'size.lua' must be a string/)],
    [() => Promise.reject(offline), offline],
    [undefined, refusal(/needs the option `files`/)],
  ])
    await assert.rejects(Simulation.load("world.lua", { files }), error);
  await assert.rejects(start({ limits: { actors: 2 } }), refusal(/at most 2 actors/));
  await assert.rejects(start({ limits: { actresses: 2 } }), refusal(/actresses/));
});

test("a reload keeps the world, and one that fails changes nothing", async () => {
  const sim = await start();
  sim.step(10);
  const hash = sim.hash();
  await assert.rejects(sim.reload({ ...FILES, "size.lua": "error 'no'" }), SimulationError);
  assert.equal(sim.hash(), hash);
  assert.equal(sim.actor("b").rig.scale, 1);
  // It must not be run as if its module were absent while that is on its way.
  const text = WORLD.replace('require "size"', '(pcall(require, "size") and 2 or 3)');
  await sim.reload(async (path) => ({ ...FILES, "world.lua": text })[path]);
  assert.deepEqual([sim.tick, sim.actor("b").rig.scale], [10, 2]);
});

test("a mistake is an exception, and changes nothing", async () => {
  const sim = await start();
  const hash = sim.hash();
  const ray = { origin: [0, 0, 0], direction: [0, 0, 1] };
  for (const [call, message] of [
    [() => sim.input("actor.set", { actor: "b", params: { walk: true } }), /did you mean 'walks'/],
    [() => sim.input("actor.set", { actor: "b", position: [NaN, 0, 0] }), /position/],
    [() => sim.input("actor.jump", { actor: "b" }), /actor\.jump/],
    [() => sim.actor("zoe"), /no actor 'zoe'/],
    [() => sim.actor(7), /must be/],
    [() => sim.param("b", 7), /must be/],
    [() => sim.step(0.5), /ticks must be a whole number/],
    [() => sim.step(2 ** 32), /ticks must be a whole number/],
    [() => sim.poses("screen"), /no space 'screen'/],
    [() => sim.raycast({ ...ray, origin: [0, 0] }), /origin must be 3 numbers/],
    [() => sim.raycast({ ...ray, radius: 1 }), /raycast has no 'radius'/],
    [() => sim.raycast({ ...ray, ignore: "b" }), /ignore must be a list/],
  ])
    assert.throws(call, refusal(message));
  assert.equal(sim.hash(), hash);
});

test("the log has prints, and a script that spins is stopped", async () => {
  const lines = [];
  const sim = await start({ log: (...line) => lines.push(line), maxInstructions: 100000 });
  sim.input("actor.send", { actor: "b", name: "say", data: "héllo" });
  sim.input("actor.send", { actor: "b", name: "spin" });
  assert.ok(sim.step().some(({ name }) => name === "script.error"));
  assert.match(lines[0].join(), /héllo,info$/);
  assert.match(lines[1].join(), /world\.lua:8: stopped.*,error$/s);
  sim.step();
  assert.equal(sim.tick, 2);
});
