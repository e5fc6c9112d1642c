import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { watch } from "animd/three";
import { Vector3 } from "three";

import { serve, until } from "./support/daemon.js";
import { awkwardModel } from "./support/glb.js";
import { listen } from "./support/listener.js";
import { assertNear } from "./support/near.js";

const script = (model) => `local anim = require "animd"
anim.character "c" {
  model = "${model}", scale = 2,
  anim.layer "base" { anim.state "only" { play = anim.clip(1) } },
}
anim.world { on_start = function(world)
  world:spawn("c", { name = "one", position = { 0, 0, 10 } })
end }`;

const WORLD = { files: { "world.lua": script("awkward.glb"), "awkward.glb": awkwardModel() } };

/** Far enough ahead that the newest frame shows. */
const LATER = 1e9;

async function figureOf(cast, name, isReady = () => true) {
  await until(() => {
    cast.update(LATER);
    return cast.figures.has(name) && isReady(cast.figures.get(name));
  });
  cast.group.updateMatrixWorld();
  return cast.figures.get(name);
}

const firstCorner = (mesh) => mesh.localToWorld(mesh.getVertexPosition(0, new Vector3())).toArray();

test("repeated names, two skins, shared morphs and scale all reach the right meshes", async (t) => {
  const client = await (await serve(t, WORLD)).connect("http");
  const cast = await watch(client, { format: "raw" });
  await client.call("world.step", { ticks: 30 });
  await client.call("actor.spawn", { character: "c", name: "two" });
  await client.call("world.step", { ticks: 15 });
  const [one, two] = [await figureOf(cast, "one"), await figureOf(cast, "two")];

  // The first is 0.75 s into its clip, and the second 0.25 s.
  assertNear(one.meshes.slice(0, 2).flatMap(firstCorner), [0, 4, 10, 6, 0, 10], 1e-5);
  assertNear(two.meshes.slice(0, 2).flatMap(firstCorner), [0, 4, 0, 2, 0, 0], 1e-5);
  const weights = one.meshes.slice(2).flatMap((mesh) => mesh.morphTargetInfluences);
  const byNode = [
    [0.75, 0.375],
    [0, 0],
    [0.25, 0.75],
  ];
  assertNear(
    weights,
    byNode.flatMap((pair) => [...pair, ...pair]),
    1e-6,
  );
});

test("figures follow a changed model, a despawn and the end of the subscription", async (t) => {
  const daemon = await serve(t, WORLD);
  const client = await daemon.connect("tcp");
  const cast = await watch(client, { models: daemon.http, joints: [] });
  await client.call("actor.spawn", { character: "c", name: "two" });
  await client.call("world.step");
  await figureOf(cast, "two");
  daemon.write("world.lua", script("mannequin.glb"));
  await client.batch([["world.reload"], ["actor.despawn", { actor: "two" }], ["world.step"]]);
  const figure = await figureOf(cast, "one", ({ joints }) => joints.has("hips"));
  assert.ok(cast.group.children.length === 1 && cast.group.children[0] === figure);
  await cast.close();
  cast.update(LATER);
  assert.equal(cast.group.children.length, 0);
});

test("a model that cannot be loaded is reported, and its joints still move", async (t) => {
  const daemon = await serve(t, WORLD);
  rmSync(join(daemon.folder, "awkward.glb"));
  const client = await daemon.connect("http");
  const cast = await watch(client);
  const error = cast.next("error");
  await client.call("world.step", { ticks: 30 });
  const figure = await figureOf(cast, "one");
  assert.match((await error).message, /model of 'c'.*404/);
  const [, moving] = figure.joints.values();
  assertNear(moving.getWorldPosition(new Vector3()).toArray(), [4, 0, 10], 1e-3);
});

test("an error that nobody listens for goes to the console", async (t) => {
  const daemon = await serve(t, WORLD);
  rmSync(join(daemon.folder, "awkward.glb"));
  const logged = t.mock.method(console, "error", () => {});
  await figureOf(await watch(await daemon.connect("http")), "one");
  assert.match(logged.mock.calls[0].arguments[0].message, /model of 'c'.*404/);
});

const DRESSED = `local anim = require "animd"
anim.character "c" {
  model = "mannequin.glb",
  anim.layer "base" { anim.state "only" { play = anim.clip "walk" {
    events = { { "step", at = 0.1 } }, curves = { grip = { { 0, 0 }, { 1, 2 } } } } } },
  anim.cloth "flag" { grid = { columns = 2, rows = 2 } },
}
anim.world { on_start = function(world)
  world:spawn("c", { name = "one" })
  world:spawn("c", { name = "two" })
end }`;

test("an event waits for its pose, whose time and curves can be read", async (t) => {
  const client = await (await serve(t, { files: { "world.lua": DRESSED } })).connect("http");
  const cast = await watch(client, { actors: ["one"], format: "raw" });
  const heard = [];
  cast.on("event", ({ id }) => heard.push(id));
  const figure = await figureOf(cast, "one");
  await client.call("world.step", { ticks: 9 });
  const show = (time) => {
    cast.hold(cast.subscription.timeline.at(time));
    cast.update();
    return [cast.frame.time, [...heard]];
  };
  assert.deepEqual(show(0.09), [0.09, []]);
  assert.deepEqual(show(0.1), [0.1, ["6:one:step:0"]]);
  assert.deepEqual(show(0.12), [0.12, ["6:one:step:0"]]);
  // A clip keeps the span of 2 in 16 bits.
  assertNear([figure.curve("grip")], [0.24], 2 / 2 ** 16);
  assert.throws(() => figure.curve("grp"), /no curve 'grp'; there are: grip/);
});

test("a page that has not been drawing gets no stale events", async (t) => {
  const client = await (await serve(t, { files: { "world.lua": DRESSED } })).connect("http");
  const cast = await watch(client, { actors: ["one"] });
  const ticks = [];
  cast.on("event", ({ tick }) => ticks.push(tick));
  const { events } = await client.call("world.step", { ticks: 600 });
  await figureOf(cast, "one");
  // Frames are kept for the delay of 5 ticks and 15 more, and events for another 60.
  const fresh = events.filter(({ actor, tick }) => actor === "one" && tick >= 520);
  assert.ok(fresh.length && events.length > 10);
  assert.deepEqual(
    ticks,
    fresh.map(({ tick }) => tick),
  );
});

test("a figure's material is its own", async (t) => {
  const client = await (await serve(t, { files: { "world.lua": DRESSED } })).connect("http");
  const cast = await watch(client);
  const [one, two] = [await figureOf(cast, "one"), await figureOf(cast, "two")];
  const shared = two.meshes[0].material;
  const own = one.material(shared.name);
  assert.ok(own !== shared && own.color.equals(shared.color));
  assert.ok(own === one.meshes[0].material && own === one.material(shared.name));
  assert.equal(two.meshes[0].material, shared);
  assert.equal(one.material("flag"), one.getObjectByName("flag").children[0].material);
  assert.throws(() => one.material("none"), /no material 'none'; there are: .*flag/);
});

test("models are fetched below the path of a proxy", async (t) => {
  const daemon = await serve(t, WORLD);
  const proxy = createServer(({ url }, response) => {
    if (!url.startsWith("/game/animd/")) return response.writeHead(404).end();
    request(daemon.http + url.slice("/game/animd".length), (got) => got.pipe(response)).end();
  });
  const models = `http://${await listen(t, proxy)}/game/animd`;
  const cast = await watch(await daemon.connect("tcp"), { models });
  assert.ok((await figureOf(cast, "one")).meshes.length);
});

test("a switched mesh is hidden in one figure alone, and an actor needs no model", async (t) => {
  const world = `local anim = require "animd"
anim.character "c" { model = "mannequin.glb", params = { shown = true },
  anim.mesh "face" { visible = "shown" } }
anim.character "marker" {}
anim.world { on_start = function(world)
  world:spawn("c", { name = "one", params = { shown = false } })
  world:spawn("c", { name = "two" })
  world:spawn("marker", { name = "three" })
end }`;
  const client = await (await serve(t, { files: { "world.lua": world } })).connect("http");
  const cast = await watch(client);
  const errors = [];
  cast.on("error", (error) => errors.push(error));
  await client.call("world.step");
  const isShown = (figure) => figure.getObjectByName("face").visible;
  assert.deepEqual([await figureOf(cast, "one"), await figureOf(cast, "two")].map(isShown), [
    false,
    true,
  ]);
  await client.batch([["actor.set", { actor: "one", params: { shown: true } }], ["world.step"]]);
  await figureOf(cast, "one", isShown);
  assert.deepEqual([(await figureOf(cast, "three")).meshes, errors], [[], []]);
});
