import assert from "node:assert/strict";
import { test } from "node:test";

import { blendClips } from "../dist/clips.js";
import { locateFrame } from "../dist/index.js";
import { assertNear } from "./support/near.js";

function curves(...slots) {
  const all = new Float32Array(16);
  all.set(slots.flat());
  return all;
}

test("a time between two frames goes the short way over a loop's seam", () => {
  const between = blendClips(curves([3, 990, 1000, 1]), curves([3, 30, 1000, 1]), 0.5);
  assertNear([...between], [...curves([3, 10, 1000, 1])], 1e-3);
});

test("a clip that has finished stays at its end", () => {
  const held = curves([3, 1000, 1000, 1]);
  assert.deepEqual(blendClips(held, held, 0.5), held);
});

test("a clip is followed when it changes slot, and a new one fades in", () => {
  const later = curves([1, 20, 500, 0.5], [3, 200, 1000, 0.5]);
  const between = blendClips(curves([3, 100, 1000, 1]), later, 0.5);
  assertNear([...between], [...curves([3, 150, 1000, 0.75], [1, 20, 500, 0.25])], 1e-3);
});

test("a time is found among uneven frames, after a jump and at the ends", () => {
  const clip = { first_frame: 10, times: [0, 1, 1, 5] };
  const found = [-1, 0.5, 1, 2, 9].map((time) => locateFrame(clip, time).join());
  assert.deepEqual(found, ["10,0", "10,0.5", "12,0", "12,0.25", "12,1"]);
});
