import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";

import { findActor, jointTransform, jointTransforms } from "../dist/index.js";
import binary from "../dist/wasm/recipes_binary.js";
import { ROOT, serve, until } from "./support/daemon.js";
import { assertNear } from "./support/near.js";

const WORLD = readFileSync(join(ROOT, "tests/system/recipe_world.lua"), "utf8");
const skip = !binary && !process.env.ANIMD_TEST_STRICT && "needs make wasm";

async function start(t, character, { world = WORLD, ...options } = {}) {
  const daemon = await serve(t, { files: { "world.lua": world } });
  const client = await daemon.connect();
  if (character) await client.call("actor.spawn", { character, name: "a" });
  const subscription = await client.subscribe({ format: "recipe", ...options });
  const step = async (ticks) => {
    const { tick } = await client.call("world.step", { ticks });
    await until(() => subscription.latest.tick === tick);
    return subscription.latest;
  };
  return { daemon, client, subscription, step };
}

/** Metres, for the worst joint. */
function errorOf(frame, truth, name = "a") {
  const actor = findActor(frame, name);
  const errors = jointTransforms(actor).map(({ position }, joint) => {
    const wanted = truth.joints[actor.rig.jointNames[joint]].position;
    return Math.hypot(...position.map((value, i) => value - wanted[i]));
  });
  return Math.max(...errors);
}

async function assertSame(client, frame, name = "a") {
  const truth = await client.call("actor.pose", { actor: name });
  const { rig, morphs, curves } = findActor(frame, name);
  assert.equal(frame.tick, truth.tick);
  assert.ok(errorOf(frame, truth, name) <= 0.001);
  const wanted = [
    ...rig.morphNames.map((each) => truth.morphs[each]),
    ...rig.curveNames.map((each) => truth.curves[each]),
  ];
  assertNear([...morphs, ...curves], wanted, 0.01);
}

/** The hashes that a client asks for from now on. */
function watchFetches(client) {
  const hashes = [];
  const { connection } = client;
  const call = connection.call.bind(connection);
  connection.call = (request, replied) => {
    if (request[0] === "character.compiled" && !request[1].offset) hashes.push(request[1].hash);
    return call(request, replied);
  };
  return hashes;
}

describe("recipes", { skip }, () => {
  test("give every feature within a millimetre", async (t) => {
    const { client, subscription, step } = await start(t, "hero");
    const first = await subscription.next("frame");
    await assertSame(client, first);
    const changes = [
      { speed: 3 },
      { jump: true },
      { legs: 0.9, lean: -20, viseme: 2 },
      { handle: [0.4, 1.6, 0.2], gaze: [-3, 0, 0] },
      { wave: 0, joy: 1 },
    ];
    for (const params of changes) {
      await client.call("actor.set", { actor: "a", params, move: [0.02, 0, 0.03] });
      await assertSame(client, await step(7));
    }
  });

  test("keep a fast swing right between frames, where poses are not", async (t) => {
    const { client, subscription } = await start(t, "plain", { rate: 10, delay: 1 });
    const raw = await client.subscribe({ format: "raw", rate: 10, delay: 1 });
    await client.call("actor.go", { actor: "a", state: "attack", fade: 0 });
    await client.call("world.step", { ticks: 12 });
    const truths = [];
    while (truths.length < 24) {
      await client.call("world.step");
      truths.push(await client.call("actor.pose", { actor: "a" }));
    }
    const [played, blended] = [subscription, raw].map(({ timeline }) =>
      Math.max(...truths.map((truth) => errorOf(timeline.at(truth.tick / 60), truth))),
    );
    assert.ok(played <= 0.001 && blended > 0.05, `${played} and ${blended}`);
  });

  test("fetch a character once, and anew after a reload that changes it", async (t) => {
    const { daemon, client, subscription, step } = await start(t);
    const [fetches, order] = [watchFetches(client), []];
    subscription.on("frame", ({ tick, actors }) => order.push([tick, actors.length]));
    await client.call("actor.spawn", { character: "hero", name: "a" });
    await assertSame(client, await step(3));
    assert.deepEqual(order.slice(-3).flat(), [1, 1, 2, 1, 3, 1]);
    await assertSame(client, (await client.subscribe({ format: "recipe" })).latest);
    for (const [world, count] of [
      [WORLD.replace("the oak", "the elm"), 1],
      [WORLD.replace("scale = 1.2", "scale = 0.8"), 2],
    ]) {
      daemon.write("world.lua", world);
      await client.call("world.reload");
      await assertSame(client, await step(2));
      assert.equal(fetches.length, count);
    }
  });

  test("go on from a new daemon", async (t) => {
    const spawning = 'on_start = function(world) world:spawn("hero", { name = "a" }) end';
    const world = WORLD.replace("anim.world {}", `anim.world { ${spawning} }`);
    const { daemon, client, subscription, step } = await start(t, undefined, { world });
    await step(10);
    const resumed = subscription.next("resumed");
    await daemon.stop();
    daemon.write("world.lua", world.replace("scale = 1.2", "scale = 2"));
    await daemon.start();
    await resumed;
    await assertSame(client, subscription.latest);
    await assertSame(client, await step(4));
  });

  test("move a cape and hair that the daemon does not", async (t) => {
    const { client, subscription, step } = await start(t, "caped", { rate: 20 });
    await client.call("actor.spawn", { character: "plain", name: "rigid" });
    const [calm] = subscription.latest.hair;
    await client.call("world.set", { wind: [0, 0, -12] });
    await step(60);
    const frame = subscription.timeline.at(0.97);
    const [own, rigid] = frame.actors.map((actor) => jointTransform(actor, "cape3_6").position[2]);
    assert.ok(own < rigid - 0.2);
    const [{ actor, part, position, positions, strandCount, points }] = frame.hair;
    assert.deepEqual([actor, part, strandCount, points], ["a", "tassel", 20, 6]);
    assertNear(position, jointTransform(frame.actors[0], "head").position, 1e-5);
    assert.ok(positions.at(-1) < calm.positions.at(-1) - 0.01);
    const { actors } = await client.call("world.history", { time: 0.9 });
    assert.deepEqual(actors.a.joints, actors.rigid.joints);
  });

  test("follow a view's tiers", async (t) => {
    const { daemon, client } = await start(t, "plain");
    await client.call("actor.spawn", { character: "plain", name: "far", position: [50, 0, 0] });
    await client.call("actor.set", { actor: "far", params: { speed: 4 } });
    await client.call("world.step", { ticks: 30 });
    const near = { position: [0, 0, 0], radius: 99 };
    const tiers = [{ distance: 5, rate: 5 }];
    const { token } = await client.call("view.set", { view: "own", near, tiers });
    const player = await daemon.connect("tcp", { token });
    const subscription = await player.subscribe({ format: "recipe" });
    await client.call("world.step", { ticks: 17 });
    const truth = await client.call("actor.pose", { actor: "far" });
    await client.call("world.step", { ticks: 13 });
    await until(() => subscription.latest.tick === 60);
    assert.equal(findActor(subscription.latest, "far").interval, 12);
    assert.ok(errorOf(subscription.timeline.at(47 / 60), truth, "far") <= 0.001);
  });
});
