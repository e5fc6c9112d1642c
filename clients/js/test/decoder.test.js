import assert from "node:assert/strict";
import { test } from "node:test";

import { Decoder, DecodeError, localTransform } from "animd";

import { VECTORS } from "./support/vectors.js";

const named = (names, valueAt) => Object.fromEntries(names.map((name, i) => [name, valueAt(i)]));

function actorAsJson(actor) {
  const { id, rig, teleports, position, rotation } = actor;
  return {
    ...{ id, character: rig.character, teleports, position, rotation },
    joints: named(rig.jointNames, (joint) => localTransform(actor, joint)),
    morphs: named(rig.morphNames, (morph) => actor.morphs[morph]),
    ...(rig.curveNames.length && { curves: named(rig.curveNames, (i) => actor.curves[i]) }),
    ...(actor.interval && { tick: actor.tick, interval: actor.interval }),
    ...(rig.hasRootMotion && { root_motion: actor.rootMotion }),
  };
}

function frameAsJson({ world, subscription, epoch, tick, time, actors }) {
  const byName = Object.fromEntries(actors.map((actor) => [actor.name, actorAsJson(actor)]));
  return { world, subscription, epoch, tick, time, actors: byName };
}

function rigAsJson({ scale, hasRootMotion, jointNames, parents, morphNames, curveNames }) {
  const names = { joints: jointNames, morphs: morphNames, curves: curveNames };
  return { scale, root_motion: hasRootMotion, parents, ...names };
}

const EXACT = ["subscription", "epoch", "tick", "time", "id", "teleports", "root_motion"];

/** As the specification says, fractions are f32 unless they are a time or root motion. */
function rounded(value) {
  if (typeof value === "number") return Math.fround(value);
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(rounded);
  const entries = Object.entries(value);
  return Object.fromEntries(entries.map(([k, v]) => [k, EXACT.includes(k) ? v : rounded(v)]));
}

/** JSON does not keep the sign of zero. */
const plain = (value) => JSON.parse(JSON.stringify(value));

function tryToDecode(decoder, message) {
  try {
    return decoder.decode(message);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
  }
}

function decoderAfter(steps) {
  const decoder = new Decoder();
  for (const { message } of steps) tryToDecode(decoder, message);
  return decoder;
}

function checkStep(frame, step) {
  assert.deepEqual(plain(frameAsJson(frame)), plain(rounded(step.frame)));
  assert.deepEqual([frame.isKey, frame.sequence], [step.key, step.sequence]);
  for (const { rig } of frame.actors) {
    const expected = step.rigs?.[rig.character];
    if (expected) assert.deepEqual(rigAsJson(rig), rounded(expected));
  }
}

for (const [name, steps] of VECTORS) {
  test(`${name} decodes exactly, and later frames leave earlier ones alone`, () => {
    const decoder = new Decoder();
    const frames = steps.map(({ message }) => tryToDecode(decoder, message));
    steps.forEach((step, index) => {
      assert.equal(!frames[index], "error" in step, `step ${index}: ${step.error}`);
      if (frames[index]) checkStep(frames[index], step);
    });
  });

  test(`${name} fails when cut short at any length`, () => {
    steps.forEach(({ message, error }, index) => {
      for (let length = 0; !error && length < message.length; length++) {
        const decoder = decoderAfter(steps.slice(0, index));
        assert.throws(() => decoder.decode(message.subarray(0, length)), DecodeError);
      }
    });
  });
}

function seededRandom(state) {
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

test("a corrupted frame decodes or gives a DecodeError, and a key frame always recovers", () => {
  const random = seededRandom(2026);
  const files = [...VECTORS.values()].filter((steps) => steps.every((step) => !step.error));
  let failures = 0;
  for (let round = 0; round < 3000; round++) {
    const steps = files[random(files.length)];
    const index = random(steps.length);
    const decoder = decoderAfter(steps.slice(0, index));
    const message = Uint8Array.from(steps[index].message);
    for (let left = 1 + random(3); left; left--) message[random(message.length)] = random(256);
    if (!tryToDecode(decoder, message)) failures++;
    for (const later of steps.slice(index + 1)) tryToDecode(decoder, later.message);
    checkStep(decoder.decode(steps[0].message), steps[0]);
  }
  assert.ok(failures > 500 && failures < 2900, `${failures} failed, so one path is barely tried`);
});

test("a small frame cannot announce gigabytes of actors", () => {
  const varint = (value) => [128 | (value & 127), value >> 7];
  const [joints, actors] = [4096, 16000];
  const header = [1, 1, 1, 1, ...Array(20).fill(0)];
  const world = [0, ...Buffer.from(Float64Array.of(60).buffer), 1, 0, 0, 0];
  const rig = [0, 0, 0, 0, 0, 0, ...varint(joints), 0, 0].concat(Array(38 * joints).fill(0));
  const arrivals = Array.from({ length: actors }, (_, id) => [...varint(id), 0, 0, 0]).flat();
  const records = Array(actors).fill(128);
  const parts = [header, world, 1, rig, 0, varint(actors), arrivals, 0, records];
  assert.throws(() => new Decoder().decode(Uint8Array.from(parts.flat())), /too many/);
});
