// Palettes and vertices against three.js, which loads, animates, morphs and skins by itself.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { skinPalette } from "animd";
import { watch } from "animd/three";
import { AnimationMixer, Matrix4, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { ROOT, serve, until } from "./support/daemon.js";
import { awkwardModel } from "./support/glb.js";
import { assertNear } from "./support/near.js";

const MILLIMETRE = 0.001;
const ASSETS = process.env.ANIMD_TEST_ASSETS ?? "";

const script = (body) => `local anim = require "animd"
anim.character "c" { model = "model.glb", ${body} }
anim.world { on_start = function(world) world:spawn("c", { name = "hero" }) end }`;

async function load(bytes) {
  const noImages = () => ({ name: "no_images", loadTexture: async () => new Texture() });
  return new GLTFLoader().register(noImages).parseAsync(new Uint8Array(bytes).buffer, "");
}

/** The meshes of a node's primitives. */
async function primitivesOf({ parser }, node) {
  const object = await parser.getDependency("node", node);
  const { length } = parser.json.meshes[parser.json.nodes[node].mesh].primitives;
  return object.isMesh ? [object] : object.children.slice(0, length);
}

function verticesOf(
  mesh,
  place = (i) => mesh.localToWorld(mesh.getVertexPosition(i, new Vector3())),
) {
  return Array.from({ length: mesh.geometry.attributes.position.count }, (_, i) => place(i));
}

/** What a vertex shader does with a palette and morph weights. */
function shade({ attributes, morphAttributes }, vertex, palette, weights) {
  const at = (attribute) => new Vector3().fromBufferAttribute(attribute, vertex);
  const morphed = at(attributes.position);
  morphAttributes.position?.forEach((target, i) => morphed.addScaledVector(at(target), weights[i]));
  const skinned = new Vector3();
  for (let i = 0; i < 4; i++) {
    const joint = attributes.skinIndex.getComponent(vertex, i);
    const matrix = new Matrix4().fromArray(palette, 16 * joint);
    const weight = attributes.skinWeight.getComponent(vertex, i);
    skinned.addScaledVector(morphed.clone().applyMatrix4(matrix), weight);
  }
  return skinned;
}

function worstGap(found, wanted) {
  assert.equal(found.length, 3 * wanted.length);
  const gap = (point, i) => point.distanceTo(new Vector3().fromArray(found, 3 * i));
  return wanted.reduce((worst, point, i) => Math.max(worst, gap(point, i)), 0);
}

/** The largest distance from three.js's vertices: the daemon's, and those from either palette. */
async function compare(client, gltf, actor) {
  const [{ meshes }, { skins }, deformed, served] = await client.batch([
    ["character.meshes", { character: "c" }],
    ["character.skins", { character: "c" }],
    ["actor.vertices", { actor: "hero" }],
    ["actor.palette", { actor: "hero" }],
  ]);
  const gaps = [];
  for (const [name, { node, skin }] of Object.entries(meshes)) {
    const primitives = await primitivesOf(gltf, node);
    const wanted = primitives.flatMap((mesh) => verticesOf(mesh));
    gaps.push(worstGap(deformed.meshes[name].positions, wanted));
    if (skin === null) continue;
    for (const palette of [served.skins[skin].matrices.flat(), skinPalette(actor, skins[skin])]) {
      const shaded = primitives.flatMap((mesh) =>
        verticesOf(mesh, (i) => shade(mesh.geometry, i, palette, actor.morphs)),
      );
      gaps.push(
        worstGap(
          shaded.flatMap((point) => point.toArray()),
          wanted,
        ),
      );
    }
  }
  assert.ok(gaps.length >= 3);
  return Math.max(...gaps);
}

const CASES = [
  { file: join(ROOT, "examples/mannequin.glb"), clip: 7, morphs: {} },
  { file: join(ASSETS, "khronos/CesiumMan.glb"), clip: 0, morphs: {} },
  ...[0, 10].map((clip) => ({
    file: join(ASSETS, "characters/RobotExpressive.glb"),
    clip,
    morphs: { Angry: 0.3, Surprised: 1, Sad: 0.6 },
  })),
];

for (const { file, clip, morphs } of CASES) {
  const skip = !existsSync(file) && "needs real characters: set ANIMD_TEST_ASSETS to their folder";
  test(`clip ${clip} of ${file.split("/").at(-1)} is within 1 mm`, { skip }, async (t) => {
    const bytes = readFileSync(file);
    const body = [
      `anim.layer "base" { anim.state "only" { play = anim.clip(${clip + 1}) } }`,
      ...Object.entries(morphs).map(([name, w]) => `anim.morph "${name}" { weight = ${w} }`),
    ];
    const files = { "world.lua": script(body.join(",")), "model.glb": bytes };
    const client = await (await serve(t, { files })).connect();
    const subscription = await client.subscribe({ format: "raw" });
    const gltf = await load(bytes);
    const mixer = new AnimationMixer(gltf.scene);
    mixer.clipAction(gltf.animations[clip]).play();
    let worst = 0;
    for (const ticks of [7, 16, 18]) {
      const { time, tick } = await client.call("world.step", { ticks });
      const frame = await until(() => subscription.sample(1e9));
      assert.equal(frame.tick, tick);
      mixer.setTime(time);
      gltf.scene.traverse(({ morphTargetDictionary: places, morphTargetInfluences: weights }) => {
        if (places) for (const name in morphs) weights[places[name]] = morphs[name];
      });
      gltf.scene.updateMatrixWorld();
      worst = Math.max(worst, await compare(client, gltf, frame.actors[0]));
    }
    t.diagnostic(`${(worst / MILLIMETRE).toFixed(4)} mm`);
    assert.ok(worst < MILLIMETRE, `${worst} m`);
  });
}

test("a palette that the frames lack a joint for is refused", async (t) => {
  const files = { "world.lua": script(""), "model.glb": awkwardModel() };
  const client = await (await serve(t, { files })).connect();
  const subscription = await client.subscribe({ joints: [] });
  const { skins } = await client.call("character.skins", { character: "c" });
  const frame = await until(() => subscription.sample(1e9));
  assert.throws(() => skinPalette(frame.actors[0], skins[0]), /lack joint 'a.b \[c\]'/);
});

test("a figure shows a sculpted morph, and not the copy that it is from", async (t) => {
  const model = awkwardModel(({ nodes, meshes, scenes }) => {
    // The first primitive stays, and the second collapses onto (0, 0, 1).
    const primitives = [0, 1].map((POSITION) => ({ attributes: { POSITION } }));
    scenes[0].nodes.push(nodes.push({ name: "copy", mesh: meshes.push({ primitives }) - 1 }) - 1);
  });
  const morph = `anim.morph "dent" { mesh = "face#5", sculpt = "copy", weight = 0.5 }`;
  const files = { "world.lua": script(morph), "model.glb": model };
  const cast = await watch(await (await serve(t, { files })).connect("http"), { format: "raw" });
  await until(() => cast.update(1e9) && cast.figures.size);
  const shown = cast.figures.get("hero").meshes.filter(({ layers }) => layers.mask);
  const corners = shown.slice(2).flatMap((mesh) => verticesOf(mesh)[1].toArray());
  // Node 5 is last, and its own morphs lift it by 1. The others share its geometry.
  const others = [1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0];
  assertNear(corners, [...others, 1, 0, 1, 0.5, 0, 1.5], 1e-6);
});
