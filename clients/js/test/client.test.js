import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { connect, findActor, jointMatrices, jointTransform, jointTransforms } from "animd";

import { serve, until } from "./support/daemon.js";
import { assertNear, assertSameRotation } from "./support/near.js";

const SCRIPT = `local anim = require "animd"
anim.character "walker" {
  model = "mannequin.glb", scale = 1.5, params = { speed = 0 },
  anim.layer "base" {
    anim.state "walk" { play = anim.clip "walk" { events = { { "step", at = 0.1 } } } },
  },
}
anim.world { on_start = function(world)
  world:spawn("walker", { name = "near", position = { 1, 0, 2 }, rotation = anim.turn(40) })
  world:spawn("walker", { name = "far", position = { 100, 0, 0 } })
end }`;

const WORLD = { files: { "world.lua": SCRIPT } };
const namesIn = (frame) => frame.actors.map((actor) => actor.name);

function record(emitter, name) {
  const seen = [];
  emitter.on(name, (value) => seen.push(value));
  return seen;
}

describe("with a daemon", { timeout: 60000 }, () => {
  for (const scheme of ["tcp", "unix", "http"]) {
    test(`over ${scheme}, a step's frames and events come before its reply`, async (t) => {
      const client = await (await serve(t, WORLD)).connect(scheme);
      const subscription = await client.subscribe({ actors: ["near"], rate: 20 });
      const [frames, events] = [record(subscription, "frame"), record(subscription, "event")];
      await client.call("world.step", { ticks: 9 });
      assert.deepEqual(
        frames.map((frame) => frame.tick),
        [0, 3, 6, 9],
      );
      assert.deepEqual(
        events.map((event) => event.id),
        ["6:near:step:0"],
      );
    });
  }

  test("decoded joints agree with actor.pose, in each format and space", async (t) => {
    const client = await (await serve(t, WORLD)).connect();
    const [raw, packed] = await Promise.all([
      client.subscribe({ format: "raw" }),
      client.subscribe(),
    ]);
    await client.call("world.step", { ticks: 100 });
    for (const space of ["model", "world"]) {
      const { joints } = await client.call("actor.pose", { actor: "near", space });
      for (const [subscription, metres, turn] of [
        [raw, 1e-5, 1e-5],
        [packed, 1e-3, 4.4e-3],
      ]) {
        const actor = findActor(subscription.latest, "near");
        const [transforms, matrices] = [jointTransforms(actor, space), jointMatrices(actor, space)];
        assert.deepEqual(actor.rig.jointNames, Object.keys(joints));
        assertNear(jointTransform(actor, "head", space).position, joints.head.position, metres);
        assert.throws(() => jointTransform(actor, "haed"), /no joint 'haed'; there are: .*head/);
        Object.values(joints).forEach(({ position, rotation, scale }, i) => {
          assertNear(transforms[i].position, position, metres);
          assertNear(transforms[i].scale, scale, 1e-4);
          assertNear(matrices.subarray(16 * i + 12, 16 * i + 15), position, metres);
          assertSameRotation(transforms[i].rotation, rotation, turn);
        });
      }
    }
  });

  test("a batch gives results in order, and a refusal has its code and reason", async (t) => {
    const client = await (await serve(t, WORLD)).connect();
    const results = await client.batch([["world.step"], ["world.step", { ticks: 4 }]]);
    assert.deepEqual(
      results.map((result) => result.tick),
      [1, 5],
    );
    assert.deepEqual(await client.batch([]), []);
    const refusal = { name: "RpcError", code: -32602, message: /nobody/ };
    await assert.rejects(
      client.batch([["world.step"], ["actor.get", { actor: "nobody" }]]),
      refusal,
    );
    const calls = [["actor.get", { actor: "nobody" }], ["world.step"]];
    const [error, step] = await client.batch(calls, { returnErrors: true });
    assert.deepEqual([error.code, step.tick], [-32602, 7]);
    await assert.rejects(client.batch(["world.step", {}]), /a list of pairs/);
    await assert.rejects(client.subscribe({ joints: ["nobody"] }), refusal);
    await assert.rejects(client.request("no.such"), { code: -32601 });
  });

  test("a message that the daemon cannot take fails its own calls alone", async (t) => {
    const client = await (await serve(t, WORLD)).connect();
    const unreadable = ["actor.get", { actor: "\0" }];
    const outcomes = await Promise.allSettled([
      client.call("world.step"),
      client.call(...unreadable),
      client.batch([["world.step"], unreadable]),
      client.call("world.step"),
    ]);
    assert.deepEqual(
      outcomes.map(({ value, reason }) => value?.tick ?? reason.code),
      [1, -32700, -32700, 2],
    );
  });

  test("a subscription hears of its own world's reloads and end", async (t) => {
    const daemon = await serve(t, WORLD);
    const client = await daemon.connect();
    await client.call("world.create", { world: "other", script: daemon.file });
    const [main, other] = [await client.subscribe(), await client.subscribe({ world: "other" })];
    const [reloads, failures] = [
      record(main, "world.reloaded"),
      record(other, "world.reload_failed"),
    ];
    await client.call("world.reload");
    daemon.write("world.lua", "error('broken')");
    await assert.rejects(client.call("world.reload", { world: "other" }));
    await Promise.all([
      other.next("world.destroyed"),
      client.call("world.destroy", { world: "other" }),
    ]);
    await client.call("world.step");
    assert.deepEqual([reloads.length, main.latest.epoch, main.latest.tick], [1, 1, 1]);
    assert.match(failures[0].message, /broken/);
  });

  for (const scheme of ["tcp", "http"]) {
    test(`over ${scheme}, subscriptions resume on a restarted daemon`, async (t) => {
      const daemon = await serve(t, WORLD);
      const client = await daemon.connect(scheme);
      await (await client.subscribe()).close();
      const subscription = await client.subscribe({ near: { position: [0, 0, 0], radius: 5 } });
      await client.call("world.step", { ticks: 30 });
      assert.deepEqual(namesIn(subscription.latest), ["near"]);

      await Promise.all([client.next("disconnected"), daemon.stop()]);
      await assert.rejects(client.call("world.list"), { name: "ConnectionError" });
      await subscription.move([100, 0, 0], 5);
      await Promise.all([subscription.next("resumed"), daemon.start()]);
      await client.call("world.step");
      // 1 shows that the closed subscription did not come back first.
      assert.equal(subscription.latest.subscription, 1);
      await until(() => subscription.sample().tick === 1);
      assert.deepEqual(namesIn(subscription.sample()), ["far"]);
    });
  }

  test("a player gets its view's world and tiers, and hears who enters and leaves", async (t) => {
    const daemon = await serve(t, WORLD);
    const [game, world] = [await daemon.connect("tcp"), "match"];
    await game.call("world.create", { world, script: "world.lua", paused: true });
    const near = { actor: "near", radius: 200 };
    const tiers = [{ distance: 50, rate: 10 }];
    const { token } = await game.call("view.set", { world, view: "mine", near, tiers });
    const subscription = await (await daemon.connect("http", { token })).subscribe();
    assert.deepEqual(
      subscription.latest.actors.map((actor) => actor.interval),
      [1, 6],
    );
    for (const [change, wanted] of [
      ["remove", [[], ["far"]]],
      ["add", [["far"], []]],
    ]) {
      await subscription[change]("far");
      const [{ entered, left }] = await Promise.all([
        subscription.next("subscription.changed"),
        game.call("world.step", { world }),
      ]);
      assert.deepEqual([entered, left], wanted);
    }
  });

  test("without reconnection, a lost connection ends everything", async (t) => {
    const daemon = await serve(t, WORLD);
    const subscription = await (await daemon.connect("tcp", { reconnect: false })).subscribe();
    await Promise.all([subscription.next("closed"), daemon.stop()]);
    await assert.rejects(connect(daemon.unix), { name: "ConnectionError" });
  });

  test("each mistake with an address says what to do", async (t) => {
    const daemon = await serve(t, WORLD);
    await assert.rejects(connect("localhost"), /TypeError.*write unix:PATH, tcp:/);
    await assert.rejects(connect(daemon.http.replace("http", "tcp")), /HTTP.*(http|tcp):\/\//);
    await assert.rejects(connect(daemon.tcp.replace("tcp", "http")), /listen there with http:/);
    await daemon.stop();
    for (const address of [daemon.tcp, daemon.unix, daemon.http]) {
      await assert.rejects(connect(address), /cannot connect to .*'animd serve'/);
    }
  });
});
