import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Bulk, readReport, RpcError } from "animd";

import { ROOT, serve } from "./support/daemon.js";

const SCRIPT = `local anim = require "animd"
local params = { flag = false, aim = anim.vec3(0, 0, 0) }
for i = 1, 9 do params["p" .. i] = 0 end
anim.character "c" { model = "mannequin.glb", params = params }`;

test("the specification's example is encoded byte for byte", () => {
  const message = new Bulk().set(7, { params: { speed: 1.5 } }).encode(9);
  const expected = "02010000 09000000 046d61696e 01 057370656564 00 01 07000000 00 01 0000c03f";
  assert.equal(Buffer.from(message).toString("hex"), expected.replaceAll(" ", ""));
});

test("a tick follows the world's name", () => {
  const message = new Bulk("main", 2 ** 32 + 5).encode();
  const expected = "02010100 00000000 046d61696e 0500000001000000 00 00";
  assert.equal(Buffer.from(message).toString("hex"), expected.replaceAll(" ", ""));
  assert.throws(() => new Bulk("main", -1), TypeError);
});

test("what would shift the bytes after it is refused", () => {
  assert.throws(() => new Bulk().set("hero", {}), TypeError);
  assert.throws(() => new Bulk().set(1, { position: [1, 2] }), TypeError);
  assert.throws(() => new Bulk().set(1, { params: { speed: "1.5" } }), TypeError);
  const params = Object.fromEntries(Array.from({ length: 256 }, (_, i) => [i, 0]));
  assert.throws(() => new Bulk().set(1, { params }).encode(), RangeError);
});

test("a daemon applies every kind of value, and none beside a mistake", async (t) => {
  const client = await (await serve(t, { files: { "world.lua": SCRIPT } })).connect();
  const spawns = Array.from({ length: 130 }, () => ["actor.spawn", { character: "c" }]);
  const crowd = await client.batch(spawns);
  const params = { p1: 0.1, flag: true, aim: [1, 2, 3] };
  for (let i = 2; i <= 9; i++) params[`p${i}`] = i;
  const bulk = new Bulk();
  const position = [0, 0, 0];
  for (const [index, { id }] of crowd.slice(1).entries()) {
    position[0] = index + 1;
    bulk.set(id, { position, rotation: [0, 1, 0, 0], params: { p1: 2 } });
  }
  await client.callBulk(bulk.set(crowd[0].id, { params }));
  const doomed = new Bulk().set(crowd[0].id, { params: { p2: 0 } }).set(9999, {});
  await assert.rejects(client.callBulk(doomed), RpcError);

  const [first, other] = await client.batch(
    [0, 100].map((index) => ["actor.get", { actor: crowd[index].actor }]),
  );
  assert.deepEqual(first.params, params);
  assert.deepEqual([other.params.p1, other.params.p2], [2, 0]);
  assert.deepEqual([...other.position, ...other.rotation], [100, 0, 0, 0, 1, 0, 0]);
});

test("the vectors are encoded byte for byte", () => {
  const { steps } = JSON.parse(readFileSync(join(ROOT, "protocol/vectors/bulk/messages.json")));
  for (const { world, tick, request, entries, message } of steps) {
    const bulk = new Bulk(world, tick);
    for (const { id, ...change } of entries) bulk.set(id, change);
    assert.equal(Buffer.from(bulk.encode(request)).toString("hex"), message);
  }
});

test("moves are read back from a step, and an actor that has gone is passed over", async (t) => {
  const client = await (await serve(t, { files: { "world.lua": SCRIPT } })).connect();
  await client.batch([..."abc"].map((name) => ["actor.spawn", { character: "c", name }]));
  await client.batch([
    ["world.pause", {}],
    ["actor.despawn", { actor: "a" }],
  ]);
  const bulk = new Bulk();
  for (const id of [1, 2, 3])
    bulk.set(id, { move: [id, 0, 0.5], rotation: [0, id % 2, 0, 1 - (id % 2)] });
  assert.deepEqual([await client.callBulk(bulk), await client.callBulk(new Bulk())], [[1], []]);
  assert.deepEqual(
    Object.fromEntries(readReport(await client.call("world.step", { report: true }))),
    {
      b: { id: 2, position: [2, 0, 0.5], rotation: [0, 0, 0, 1], states: [] },
      c: { id: 3, position: [3, 0, 0.5], rotation: [0, 1, 0, 0], states: [] },
    },
  );
  const plain = await client.call("world.step");
  assert.throws(() => readReport(plain), TypeError);
});
