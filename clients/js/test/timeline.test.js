import assert from "node:assert/strict";
import { test } from "node:test";

import { localTransform, Timeline } from "animd";

import { assertNear, assertSameRotation } from "./support/near.js";

const HALF = Math.SQRT1_2;

function actor(x, { rotation = [0, 0, 0, 1], ...rest } = {}) {
  return {
    ...{
      id: 1,
      teleports: 0,
      position: [x, 0, 0],
      rotation,
      rootMotion: { position: [x, 0, 0], yaw: 10 * x },
    },
    rig: { jointNames: ["only"], curveNames: ["curve"] },
    joints: Float32Array.of(0, x, 0, ...rotation, 1, 1, 1 + x),
    morphs: Float32Array.of(x),
    curves: Float32Array.of(-x),
    ...rest,
  };
}

/** At 10 ticks a second. Unless told otherwise, an actor is at x = tick. */
function frame(tick, changes = {}) {
  const clock = { tick, time: tick / 10, tickRate: 10, interval: 1 };
  return { ...clock, epoch: 0, sequence: tick, actors: [actor(tick)], ...changes };
}

/** Each frame arrives exactly on time, on a clock that is 100 s ahead of the world's. */
function timelineOf(delay, ...frames) {
  const timeline = new Timeline(delay);
  for (const each of frames) timeline.add(each, 100 + each.time);
  return timeline;
}

const assertAt = (shown, ...xs) =>
  assertNear(
    shown.actors.map(({ position }) => position[0]),
    xs,
    1e-9,
  );

test("there is nothing to show before the first frame", () => {
  assert.equal(new Timeline().sample(), undefined);
  assert.equal(new Timeline().at(1), undefined);
});

test("every part of a pose is interpolated", () => {
  const [blend] = timelineOf(0.2, frame(0), frame(4)).at(0.1).actors;
  const { position, scale } = localTransform(blend, 0);
  assertNear([...blend.position, ...position, ...scale], [1, 0, 0, 0, 1, 0, 1, 1, 2], 1e-6);
  assertNear(
    [...blend.morphs, ...blend.curves, ...blend.rootMotion.position, blend.rootMotion.yaw],
    [1, -1, 1, 0, 0, 10],
    1e-6,
  );
});

test("a rotation goes the short way, whichever sign it has", () => {
  const quarterTurn = frame(1, { actors: [actor(0, { rotation: [0, -HALF, 0, -HALF] })] });
  const [blend] = timelineOf(0.2, frame(0), quarterTurn).at(0.05).actors;
  const eighthTurn = [0, Math.sin(Math.PI / 8), 0, Math.cos(Math.PI / 8)];
  assertSameRotation(blend.rotation, eighthTurn, 1e-6);
  assertSameRotation(localTransform(blend, 0).rotation, eighthTurn, 1e-6);
});

test("the world shows late by the delay, and is never extrapolated", () => {
  const timeline = timelineOf(0.2, frame(0), frame(1), frame(2), frame(3));
  assertAt(timeline.sample(100.35), 1.5);
  assertAt(timeline.sample(105), 3);
  assertAt(timeline.at(-1), 0);
});

test("the default delay is two intervals and 50 ms", () => {
  assertAt(timelineOf(undefined, frame(0), frame(1), frame(2), frame(3)).sample(100.3), 0.5);
});

test("a teleport holds that actor alone until its tick", () => {
  const before = frame(0, { actors: [actor(0), actor(0, { id: 2 })] });
  const after = frame(1, { actors: [actor(50, { teleports: 1 }), actor(1, { id: 2 })] });
  const timeline = timelineOf(0.2, before, after);
  assertAt(timeline.at(0.09), 0, 0.9);
  assertAt(timeline.at(0.1), 50, 1);
});

test("an actor is not blended with the one that replaces it", () => {
  const timeline = timelineOf(0.2, frame(0), frame(1, { actors: [actor(9, { id: 2 })] }));
  assertAt(timeline.at(0.05), 0);
});

test("nothing is blended across an epoch or a new subscription, but a wrapped sequence is", () => {
  assertAt(timelineOf(0.2, frame(1), frame(2, { epoch: 1 })).at(0.15), 1);
  assertAt(timelineOf(0.2, frame(1), frame(2, { sequence: 0 })).at(0.15), 1);
  const wrapping = [frame(1, { sequence: 2 ** 32 - 1 }), frame(2, { sequence: 0 })];
  assertAt(timelineOf(0.2, ...wrapping).at(0.15), 1.5);
});

test("a late frame barely moves the clock, and time never runs back", () => {
  const timeline = timelineOf(0.2, frame(0), frame(1), frame(2));
  assertAt(timeline.sample(100.35), 1.5);
  timeline.add(frame(3), 100.35);
  assertAt(timeline.sample(100.35), 1.5);
  // 50 ms late, of which the clock takes 2%.
  assertAt(timeline.sample(100.4), 1.99);
});

for (const change of [0.2, 0.1, -0.1, -0.2]) {
  test(`when latency changes by ${change} s, the delay is back within 10 ms in 1.2 s`, () => {
    const timeline = timelineOf(0.15, ...Array.from({ length: 10 }, (_, tick) => frame(tick)));
    for (let tick = 10; tick <= 22; tick++) timeline.add(frame(tick), 100 + change + tick / 10);
    assertNear([timeline.sample(102.2 + change).time], [2.2 - 0.15], 0.01);
  });
}

test("a step in a paused world shows at once, as does a reload", () => {
  const timeline = timelineOf(0.2, frame(0), frame(1));
  timeline.add(frame(2), 130);
  assertAt(timeline.sample(130), 2);
  timeline.add(frame(2, { epoch: 1, actors: [actor(7)] }), 140);
  assertAt(timeline.sample(140), 7);
});

test("when the world's clock goes back, so does what is shown", () => {
  const timeline = timelineOf(0.2, frame(50), frame(51));
  assertAt(timeline.sample(106), 51);
  timeline.add(frame(3, { epoch: 1 }), 106);
  assertAt(timeline.sample(106), 3);
});

test("old frames are dropped, even if nobody samples", () => {
  const timeline = timelineOf(0.2, ...Array.from({ length: 1001 }, (_, tick) => frame(tick)));
  // The delay and 0.25 s more reach back to tick 995.5.
  assertAt(timeline.at(0), 995);
});

test("an actor at a lower rate is blended between its own poses", () => {
  const timeline = new Timeline();
  for (let tick = 0; tick <= 7; tick++) {
    const last = tick - (tick % 3);
    const actors = [
      actor(last, { tick: last, interval: 3 }),
      actor(tick, { id: 2, tick, interval: 1 }),
    ];
    timeline.add(frame(tick, { actors }), tick / 10);
  }
  const places = ({ actors }) => actors.map(({ position }) => position[0]);
  for (let half = 2; half <= 14; half++) {
    assertNear(places(timeline.at(half / 20)), [Math.min(half / 2, 6), half / 2], 1e-9);
  }
  // One tick, three, and 50 ms behind.
  assertNear(places(timeline.sample(0.7)), [2.5, 2.5], 1e-9);
});
