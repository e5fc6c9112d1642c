import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { connect as connectToNats, headers, wsconnect } from "@nats-io/transport-node";
import { Bulk } from "animd";
import WebSocket from "ws";

import { until } from "./support/daemon.js";
import { Fleet, NO_NATS } from "./support/fleet.js";

const SCRIPT = `local anim = require "animd"
anim.character "walker" {
  model = "mannequin.glb", params = { speed = 0 },
  on_tick = function(actor) actor:emit("beat") end,
  anim.layer "base" { anim.state "walk" { play = anim.clip "walk" } },
}
anim.world { on_start = function(world)
  world:spawn("walker", { name = "near" })
  world:spawn("walker", { name = "far", position = { 100, 0, 0 } })
end }`;

const world = "é.1";
const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);

function record(emitter, name) {
  const seen = [];
  emitter.on(name, (value) => seen.push(value));
  return seen;
}

async function start(t, config, lease) {
  const fleet = await Fleet.start(t, SCRIPT, config);
  const daemon = await fleet.join(lease);
  const client = await fleet.connect();
  await client.call("world.create", { world, script: "world.lua" });
  return { fleet, daemon, client };
}

describe("with a fleet", { timeout: 120000, skip: NO_NATS }, () => {
  test("calls, batches, bulk messages and subscriptions work as on a socket", async (t) => {
    const { client } = await start(t, "max_payload: 1024");
    assert.deepEqual(await client.call("world.list"), { worlds: [world] });
    await assert.rejects(client.call("world.get", { world: "é.2" }), /did you mean 'é.1'/);
    await assert.rejects(client.batch([["world.get", { world }], ["world.get"]]), /one world/);
    const near = { position: [0, 0, 0], radius: 5 };
    const subscription = await client.subscribe({ world, near, format: "raw" });
    const names = () => subscription.latest.actors.map(({ name }) => name).join();
    assert.equal(names(), "near");
    await client.callBulk(new Bulk(world).set(1, { position: [1, 2, 3] }));
    const [, { position }] = await client.batch([
      ["world.step", { world }],
      ["actor.get", { world, actor: "near" }],
    ]);
    assert.deepEqual(position, [1, 2, 3]);
    await until(() => subscription.latest.tick === 1);
    await subscription.move([100, 0, 0], 5);
    await until(() => names() === "far");
    const destroyed = record(subscription, "world.destroyed");
    await client.call("world.destroy", { world });
    await until(() => destroyed.length);
  });

  test("calls stay in order, and events whole, through a hand-over and a restart", async (t) => {
    const { fleet, daemon, client } = await start(t);
    const subscription = await client.subscribe({ world, actors: ["far"] });
    const [events, moves] = [record(subscription, "event"), record(subscription, "world.moved")];
    const heir = await fleet.join();
    const steps = upTo(200).map(() => client.call("world.step", { world }));
    await steps[5];
    await daemon.stop("SIGTERM");
    const ticksOf = (each) => each.map(({ tick }) => tick);
    assert.deepEqual(ticksOf(await Promise.all(steps)), upTo(200));

    await fleet.server.stop("SIGINT");
    const local = await fleet.connect({}, heir.address);
    await Promise.all([local.call("world.step", { world, ticks: 10 }), fleet.startServer()]);
    await until(() => events.length >= 210 && subscription.latest.tick === 210);
    assert.deepEqual(ticksOf(events), upTo(210));
    assert.deepEqual(
      moves.map(({ exact }) => exact),
      [true],
    );
  });

  test("a frozen daemon fails the call that it holds, and its frames are ignored", async (t) => {
    const { fleet, daemon, client } = await start(t, "", "2");
    const nats = await connectToNats({ servers: fleet.url });
    t.after(() => nats.close());
    const heard = [];
    nats.subscribe("animd.frames.>", { callback: (_, message) => heard.push(message) });
    await nats.flush();
    const subscription = await client.subscribe({ world });
    const [frames, firstEpoch] = [record(subscription, "frame"), subscription.latest.epoch];
    await fleet.join("3");
    await client.call("world.pause", { world });
    await daemon.freeze();
    await assert.rejects(client.call("world.step", { world }), /daemon was lost/);
    await until(() => subscription.latest.epoch > firstEpoch);
    frames.length = 0;
    const stale = headers();
    stale.set("Animd-Term", heard[0].headers.get("Animd-Term"));
    nats.publish(heard[0].subject, heard[0].data, { headers: stale });
    await nats.flush();
    daemon.kill("SIGCONT");
    await until(() => daemon.log.includes("revoked"));
    assert.equal((await client.call("world.step", { world })).tick, 1);
    await until(() => subscription.latest.tick === 1);
    assert.ok(frames.every(({ epoch }) => epoch > firstEpoch));
  });

  test("a call whose reply is lost with its server is answered, and runs once", async (t) => {
    const { fleet } = await start(t);
    const relay = await fleet.relay(t);
    const address = `nats://127.0.0.1:${relay.port},127.0.0.1:${fleet.port}`;
    const client = await fleet.connect({ nats: { noRandomize: true } }, address);
    assert.equal((await client.call("world.step", { world })).tick, 1);
    relay.dropReplies();
    assert.equal((await client.call("world.step", { world })).tick, 2);
    assert.equal((await client.call("world.step", { world })).tick, 3);
  });

  test("a viewer on a WebSocket of its own may watch, and not control", async (t) => {
    const { fleet } = await start(
      t,
      `websocket { host: 127.0.0.1, port: -1, no_tls: true }
       no_auth_user: daemon
       authorization { users: [{ user: daemon, password: one }, { user: viewer, password: two,
         permissions: { publish: ["animd.fleet", "animd.watch.>", "$JS.API.DIRECT.GET.animd-events"],
                        subscribe: ["animd.frames.>", "animd.events.>", "_INBOX.>"] } }] }`,
    );
    globalThis.WebSocket ??= WebSocket;
    const servers = /ws:\/\/\S+/.exec(fleet.server.log)[0];
    const nats = await wsconnect({ servers, user: "viewer", pass: "two" });
    t.after(() => nats.close());
    const viewer = await fleet.connect({ nats });
    assert.equal((await viewer.subscribe({ world })).latest.actors.length, 2);
    await assert.rejects(viewer.call("world.step", { world }), /Permissions Violation/);
    await assert.rejects(fleet.connect({ nats: { user: "viewer", pass: "no" } }), /Authorization/);
  });
});
