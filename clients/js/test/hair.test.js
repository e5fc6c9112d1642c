import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Decoder, DEFAULT_HAIR_LOOK, DecodeError, Timeline } from "animd";
import { growHair, hairIndices, hairRibbons, RIBBON_STRIDE } from "animd";
import { watch } from "animd/three";
import { Triangle, Vector3 } from "three";

import { ROOT, serve, until } from "./support/daemon.js";
import { assertNear } from "./support/near.js";

const { steps } = JSON.parse(readFileSync(join(ROOT, "protocol/vectors/hair/guides.json")));
const messages = steps.map(({ message }) => Buffer.from(message, "hex"));

/** Three guides that follow y = z * z, from the corners of a right triangle. */
const PARABOLAS = {
  positions: new Float32Array(
    [
      [0, 0],
      [1, 0],
      [0, 1],
    ].flatMap(([x, y]) => [0, 1, 2, 3].flatMap((z) => [x, y + z * z, z])),
  ),
  ...{ strandCount: 3, points: 4, counts: [4, 4, 4], neighbours: [1, 2, 0, 2, 0, 1] },
  ...{ position: [0, 0, 0], rotation: [0, 0, 0, 1], scale: 1 },
};

test("the hair vector decodes, and a timeline blends it", () => {
  const [decoder, timeline] = [new Decoder(), new Timeline(1)];
  steps.forEach(({ heads }, step) => {
    const frame = decoder.decode(messages[step]);
    timeline.add(frame, frame.time);
    assert.equal(frame.hair.length, heads.length);
    heads.forEach(({ actor, neighbours, strands }, i) => {
      const padded = strands.flatMap((strand) =>
        [0, 1, 2, 3].map((at) => strand[at] ?? strand.at(-1)),
      );
      assert.equal(frame.hair[i].actor, actor);
      assert.deepEqual([...frame.hair[i].neighbours], neighbours.flat());
      assert.deepEqual(frame.hair[i].positions, new Float32Array(padded.flat()));
    });
  });
  const [from, between, to] = [2, 2.25, 3].map((tick) => timeline.at(tick / 60).hair[0].positions);
  assert.notDeepEqual(from, to);
  assertNear(
    between,
    [...from].map((each, i) => 0.75 * each + 0.25 * to[i]),
    1e-6,
  );
});

test("a hair frame that is cut short fails", () => {
  for (const [step, message] of messages.slice(0, 2).entries()) {
    for (let size = 0; size < message.length; size++) {
      const decoder = new Decoder();
      if (step) decoder.decode(messages[0]);
      assert.throws(() => decoder.decode(message.subarray(0, size)), DecodeError);
    }
  }
});

test("a spline follows a parabola, and is put in the world", () => {
  const rotation = [0, Math.SQRT1_2, 0, Math.SQRT1_2];
  const hair = { ...PARABOLAS, rotation, position: [0, 0, 5], scale: 2 };
  const points = growHair(hair, { ...DEFAULT_HAIR_LOOK, followers: 0, samples: 7 });
  // Half way is (0, 2.25, 1.5), and a quarter turn about Y takes Z to X.
  assertNear(points.subarray(9, 12), [3, 4.5, 5], 1e-5);
  assertNear(points.subarray(18, 21), [6, 18, 5], 1e-5);
});

test("followers fill the triangle of their guides", () => {
  const points = growHair(PARABOLAS, { followers: 200, samples: 2, spread: 1, scatter: 0 });
  const roots = Array.from({ length: 603 }, (_, strand) => points.subarray(6 * strand));
  assert.ok(roots.every(([x, y]) => x >= 0 && y >= 0 && x + y <= 1.00001));
  assertNear([roots.reduce((sum, [x]) => sum + x, 0) / 603], [1 / 3], 0.03);
  // The C client's test has the same place for this one.
  assertNear(roots[5].subarray(0, 3), [0.132256, 0.690451, 0], 1e-5);
});

test("ribbons taper, and face the eye even along the strand", () => {
  const look = { samples: 3, width: 0.02, taper: 0.5 };
  const points = new Float32Array([0, 0, 0, 0, 0, 1, 0, 0, 2]);
  for (const eye of [
    [0, 0, -3],
    [5, 0, 1],
    [-1, -4, 9],
  ]) {
    const vertices = hairRibbons(points, look, eye);
    const corner = (i) => new Vector3().fromArray(vertices, RIBBON_STRIDE * i);
    const sightOf = (i) =>
      corner(i)
        .add(corner(i + 1))
        .divideScalar(2)
        .sub(new Vector3(...eye));
    const seen = [0, 2, 4].map((i) =>
      corner(i + 1)
        .sub(corner(i))
        .cross(sightOf(i).normalize())
        .length(),
    );
    assertNear(seen, [0.02, 0.0175, 0.01], 1e-6);
    const indices = [...hairIndices(1, look)];
    for (let i = 0; eye[0] && i < 12; i += 3) {
      assert.ok(new Triangle(...indices.slice(i, i + 3).map(corner)).isFrontFacing(sightOf(0)));
    }
  }
});

test("a figure wears its hair where the daemon has it, over a reload too", async (t) => {
  const script = (tips) => `local anim = require "animd"
    local strands = {}
    for i, tip in ipairs { ${tips} } do strands[i] = { { 0, 1.7, 0 }, { tip, 1.7, 0 } } end
    anim.character "c" { model = "mannequin.glb", scale = 2,
      anim.layer "base" { anim.state "only" { play = anim.clip "run" } },
      anim.hair "h" { joint = "head", strands = strands, cosmetic = true } }
    anim.world { on_start = function(world) world:spawn("c", { name = "a", rotation = anim.turn(50) }) end }`;
  const daemon = await serve(t, { files: { "world.lua": script("0.3") } });
  const client = await daemon.connect("http");
  const cast = await watch(client);
  const worn = () => (cast.update(1e9), cast.figures.get("a")?.hair.get("h"));
  cast.on("added", (figure) => figure.hairColor("h").setRGB(1, 0, 0));
  await until(worn);
  cast.figures.get("a").hairColor("h").b = 0.5;
  assert.deepEqual(worn().material.color.toArray(), [1, 0, 0.5]);
  assert.throws(() => cast.figures.get("a").hairColor("x"), /no hair 'x'; there are: h/);
  await client.call("world.step", { ticks: 9 });
  const { strands } = await client.call("actor.points", { actor: "a", part: "h" });
  const mesh = worn();
  cast.group.updateMatrixWorld();
  assertNear(
    mesh.localToWorld(new Vector3().fromArray(mesh.hair.positions, 3)).toArray(),
    strands[0][1],
    0.006,
  );

  daemon.write("world.lua", script("0.3, -0.2"));
  await client.call("world.reload");
  await until(() => worn()?.hair.strandCount === 2);
});
