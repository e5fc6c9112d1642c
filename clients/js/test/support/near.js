import assert from "node:assert/strict";

export function assertNear(actual, expected, tolerance, what = "") {
  const message = `${what} [${[...actual]}] is not within ${tolerance} of [${expected}]`;
  assert.equal(actual.length, expected.length, message);
  assert.ok(Math.hypot(...expected.map((value, i) => value - actual[i])) <= tolerance, message);
}

/** A quaternion and its negation are the same rotation. */
export function assertSameRotation(actual, expected, tolerance, what) {
  const dot = expected.reduce((sum, value, i) => sum + value * actual[i], 0);
  assertNear(actual, dot < 0 ? expected.map((value) => -value) : expected, tolerance, what);
}
