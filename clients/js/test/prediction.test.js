import assert from "node:assert/strict";
import { test } from "node:test";

import { findActor } from "../dist/index.js";
import { predict } from "../dist/sim/index.js";
import { serve } from "./support/daemon.js";
import { dice, FILES, randomParams } from "./support/predicted_world.js";
import { VirtualLink } from "./support/virtual_link.js";

const SECONDS = Number(process.env.ANIMD_PREDICT_SECONDS ?? 15);

/** Ann's inputs go through the game's server, which is `relay` seconds further away. */
async function start(t, { relay = 0, actors = ["ann"], files = FILES, ...settings } = {}) {
  const daemon = await serve(t, { files });
  const game = await daemon.connect();
  const { token } = await game.call("view.set", { view: "ann", owns: actors });
  const link = new VirtualLink(t, game, await daemon.connect("tcp", { token }), settings);
  const send = (method, params) =>
    link.carry(relay ? "relay" : "player", game, method, params, relay);
  const prediction = await link.finish(predict(link.client, { actors, send }));
  const seen = { corrections: [], events: [], errors: [] };
  prediction.on("corrected", (each) => seen.corrections.push({ ...each, at: link.time }));
  prediction.on("event", (event) => seen.events.push(event));
  prediction.on("error", (error) => seen.errors.push(error.message));
  await link.run(1);
  const press = (params) => prediction.input("actor.set", { actor: "ann", params });
  const ann = () => findActor(prediction.sample(), "ann");
  const told = (name) =>
    seen.events.filter((each) => each.name === name).map((each) => [each.status, each.isNew]);
  return { daemon, game, link, prediction, press, ann, told, ...seen };
}

const ONCE = [
  ["predicted", true],
  ["confirmed", false],
];

for (const settings of [{}, { jitter: 0.15, seed: 2 }, { relay: 0.03, jitter: 0.01 }]) {
  test(`nothing is corrected when nobody interferes: ${JSON.stringify(settings)}`, async (t) => {
    const { link, game, press, ann, corrections, events, errors } = await start(t, settings);
    const roll = dice(7);
    link.bytesDown = 0;
    await link.run(SECONDS, () => (roll() < 0.1 && press(randomParams(roll)), ann()));
    t.diagnostic(`checks take ${((8 * link.bytesDown) / SECONDS / 1000).toFixed(1)} kbit/s`);
    press({ stick: [0, 0, 0] });
    await link.run(3, ann);
    assert.deepEqual([corrections, errors], [[], []]);
    assert.deepEqual(
      ann().position.map(Math.fround),
      (await game.call("actor.get", { actor: "ann" })).position.map(Math.fround),
    );
    const withStatus = (wanted) =>
      events.filter(({ status }) => status === wanted).map(({ id }) => id);
    assert.ok(withStatus("predicted").length > SECONDS / 2);
    assert.deepEqual(
      events.filter(({ isNew }) => isNew).map(({ id }) => id),
      withStatus("predicted"),
    );
    assert.deepEqual([...new Set(withStatus("confirmed"))].sort(), withStatus("predicted").sort());
    assert.deepEqual(withStatus("retracted"), []);
  });
}

test("the body moves in the next frame, and inputs reach the server on time", async (t) => {
  const { link, game, press, ann } = await start(t, { jitter: 0 });
  for (let slices = 1; slices <= 8; slices++) {
    press({ stick: [0, 0, 0] });
    await link.run(0.1 + slices / 240);
    const [before] = ann().position;
    press({ stick: [3, 0, 0] });
    await link.run(1 / 60);
    const moved = ann().position[0] - before;
    assert.ok(moved > 0.049 && moved < 0.101, `moved ${moved}`);
  }
  await link.run(0.5);
  assert.equal((await game.call("world.stats")).resimulated, 0);
});

test("a stagger is agreed on within a round trip, with no jump", async (t) => {
  const { link, game, press, ann, told, corrections } = await start(t, { jitter: 0.02 });
  press({ stick: [2, 0, 0] });
  await link.run(1, ann);
  await game.call("actor.set", { actor: "ann", params: { stagger: true } });
  const [began, path] = [link.time, []];
  await link.run(1, () => path.push(ann()));
  assert.equal(corrections.length, 1);
  assert.ok(corrections[0].at - began <= 0.2, `after ${corrections[0].at - began} s`);
  assert.deepEqual(told("ouch").slice(-1)[0][0], "confirmed");
  assert.equal(told("ouch").filter(([, isNew]) => isNew).length, 1);
  // It is 3 m/s wrong for 0.2 s or more. That is over 0.6 m at once, or 0.1 m a frame if eased.
  const steps = path.slice(1).map((each, i) => Math.abs(each.position[0] - path[i].position[0]));
  assert.ok(Math.max(...steps) < 0.13, `${Math.max(...steps)} m in a frame`);
  press({ stick: [0, 0, 0] });
  await link.run(2, ann);
  const { position } = await game.call("actor.get", { actor: "ann" });
  assert.deepEqual(ann().position.map(Math.fround), position.map(Math.fround));
});

test("an event that a correction moves is told once, and one that it undoes is retracted", async (t) => {
  const { link, game, prediction, press, ann, told, events } = await start(t, { jitter: 0 });
  await game.call("actor.set", {
    actor: "ann",
    params: { attack: true },
    tick: prediction.tick - 2,
  });
  press({ attack: true });
  await link.run(2, ann);
  assert.deepEqual(told("whoosh"), ONCE);

  events.length = 0;
  const { tick } = prediction;
  press({ attack: true });
  await link.run(0.11, ann);
  await game.call("actor.set", { actor: "ann", params: { attack: false }, tick });
  await link.run(2, ann);
  assert.deepEqual(told("whoosh"), [ONCE[0], ["retracted", false]]);
});

test("a predicted script sees no other actor, spawns none and has no module of the server's", async (t) => {
  const { link, prediction, press, ann, events } = await start(t);
  press({ attack: true });
  await link.run(0.1, ann);
  prediction.input("actor.send", { actor: "ann", name: "look" });
  await link.run(1, ann);
  assert.deepEqual(
    events.filter(({ name }) => name === "seen").map(({ data }) => data),
    [
      { others: 0, rules: false, predicting: true },
      { others: 1, rules: true, predicting: false },
    ],
  );
});

test("a mistake throws and is not sent, and what the server refuses is undone", async (t) => {
  const { link, prediction, press, ann, errors } = await start(t);
  assert.throws(() => press({ stik: [1, 0, 0] }), /did you mean 'stick'/);
  assert.throws(() => prediction.input("actor.set", { actor: "foe" }), /no actor 'foe'/);
  const sent = [];
  const cheat = await link.finish(
    predict(link.client, {
      actors: ["ann"],
      send: async (...call) => Promise.reject(new Error(sent.push(call) && "too fast")),
    }),
  );
  cheat.on("error", (error) => errors.push(error.message));
  cheat.input("actor.set", { actor: "ann", params: { stick: [99, 0, 0] } });
  await link.run(0.1);
  assert.ok(findActor(cheat.sample(), "ann").position[0] > 1);
  await link.run(1);
  assert.deepEqual(
    [findActor(cheat.sample(), "ann").position, ann().position],
    [
      [0, 0, 0],
      [0, 0, 0],
    ],
  );
  assert.deepEqual([errors, sent.length], [["too fast"], 1]);
});

test("it follows a reload, a pause, a restore, a despawn and a spawn", async (t) => {
  const { daemon, link, game, prediction, press, ann, errors } = await start(t);
  const agrees = async () => {
    await link.run(2, ann);
    const { position } = await game.call("actor.get", { actor: "ann" });
    assert.deepEqual(ann().position.map(Math.fround), position.map(Math.fround));
    return position[0];
  };
  const walk = async () => {
    press({ stick: [1, 0, 0] });
    await link.run(1, ann);
    press({ stick: [0, 0, 0] });
    return agrees();
  };
  const first = await walk();
  daemon.write("world.lua", FILES["world.lua"].replace("push) * dt", "push) * 2 * dt"));
  await game.call("world.reload");
  const reloaded = prediction.next("reloaded");
  await link.run(0.1);
  await link.finish(reloaded);
  const { snapshot, tick } = await game.call("world.snapshot");
  assert.ok(Math.abs((await walk()) - 3 * first) < 0.1);

  link.isPaused = true;
  await agrees();
  assert.equal(prediction.tick, link.tick);
  await game.call("world.restore", { snapshot });
  assert.deepEqual([await agrees(), prediction.tick], [first, tick]);
  link.isPaused = false;
  await link.run(1);
  assert.ok(Math.abs((await walk()) - 3 * first) < 0.1);

  await game.call("actor.despawn", { actor: "ann" });
  await link.run(0.5, ann);
  assert.equal(ann(), undefined);
  await game.call("actor.spawn", { character: "hero", name: "ann", position: [7, 0, 0] });
  assert.equal(await agrees(), 7);
  assert.deepEqual(errors, []);
});

test("an actor that rides on one which is not predicted is drawn as the stream has it", async (t) => {
  const { link, game, prediction } = await start(t);
  const others = {
    time: 0,
    actors: [
      { id: 1, name: "foe" },
      { id: 2, name: "ann" },
    ],
  };
  const isStreamed = () =>
    prediction.sample(others).actors.map((each) => others.actors.includes(each));
  assert.deepEqual(isStreamed(), [true, false]);
  await game.call("actor.attach", { actor: "ann", to: "foe" });
  await link.run(0.5);
  assert.deepEqual(isStreamed(), [true, true]);
});

test("attached actors are predicted together", async (t) => {
  const { link, game, prediction, press, corrections } = await start(t, { actors: ["ann", "foe"] });
  await game.call("actor.attach", { actor: "foe", to: "ann", socket: "head" });
  await link.run(1);
  corrections.length = 0;
  press({ stick: [1, 0, 0], jump: true });
  await link.run(2, () => prediction.sample());
  const [foe, ann] = prediction.sample().actors;
  assert.ok(foe.position[1] > 1 && Math.abs(foe.position[0] - ann.position[0]) < 0.3);
  assert.deepEqual(corrections, []);
});

test("it says why it cannot start", async (t) => {
  const world = (text) => ({ ...FILES, "world.lua": text });
  const hidden = `require "boss"; local anim = require "animd"
    anim.world { share = true, on_start = function(world) world:spawn("boss", { name = "ann" }) end }`;
  for (const [files, owns, message] of [
    [world(FILES["world.lua"].replace("share = true,", "")), ["ann"], /share = true/],
    [FILES, ["foe"], /only the state of actors that its view owns/],
    [
      { ...world(hidden), "boss.lua": 'require "animd".character "boss" {}' },
      ["ann"],
      /no shared file declares/,
    ],
  ]) {
    const daemon = await serve(t, { files });
    const { token } = await (await daemon.connect()).call("view.set", { view: "ann", owns });
    await assert.rejects(
      predict(await daemon.connect("tcp", { token }), { actors: ["ann"] }),
      message,
    );
  }
});
