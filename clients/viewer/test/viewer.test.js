import assert from "node:assert/strict";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";

import recipesModule from "../../js/dist/wasm/recipes_binary.js";
import { launchBrowser, NO_BROWSER } from "../../js/test/support/browser.js";
import { serve, until } from "../../js/test/support/daemon.js";
import { awkwardModel } from "../../js/test/support/glb.js";
import { listen } from "../../js/test/support/listener.js";
import { assertNear } from "../../js/test/support/near.js";

const script = ({ params = "", states = "" } = {}) => `local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to
anim.character "walker" {
  model = "mannequin.glb", scale = 1.5,
  params = { speed = anim.float { min = 0, max = 4, smooth = 0.05 }, broken = false,
             aim = anim.vec3(0, 0, 0), hop = anim.trigger {}, ${params} },
  on_tick = function(actor) assert(not actor.params.broken, "it broke") end,
  anim.layer "base" {
    state "stand" { play = clip "idle", to "run" { when = { speed = anim.above(1) }, fade = 1 } },
    state "run" { play = clip "run", to "stand" { on = "hop" } },
    ${states}
  },
}
anim.world { on_start = function(world)
  world:spawn("walker", { name = "left", position = { -2, 0, 0 }, rotation = anim.turn(30) })
  world:spawn("walker", { name = "right", position = { 2, 0, 0 } })
end }`;

const MARKUP = "<img src=x onerror=alert(1)><b>";

const HOSTILE = `local anim = require "animd"
local name = "${MARKUP}"
anim.character(name) {
  model = "awkward.glb", params = { [name] = anim.trigger {}, __proto__ = 1 },
  anim.layer(name) {
    anim.state "first" { anim.to(name) { on = name } },
    anim.state(name) { on_enter = function(actor) actor:emit(name, name); error(name) end },
  },
}
anim.world { on_start = function(world) world:spawn(name, { name = name }) end }`;

/** Runs in the page: where the bones that skin an actor's meshes were in the last render. */
function renderedBones(actor) {
  const { meshes } = window.animd.cast.figures.get(actor);
  const bones = meshes.flatMap((mesh) => mesh.skeleton?.bones ?? []);
  return bones.map((bone) => [bone.userData.name, bone.matrixWorld.elements.slice(12, 15)]);
}

const DRAPED = `local anim = require "animd"
anim.character "draped" {
  model = "mannequin.glb", scale = 2, params = { at = anim.vec3(0, 1, 0) },
  anim.collider "ball" { offset = "at", radius = 0.1 },
  anim.collider "limb" { joint = "hips", to = "head", radius = 0.1 },
  anim.collider "crate" { space = "world", size = { 1, 1, 1 }, rotation = anim.turn(20) },
  anim.chain "tail" { root = "ponytail1", tip = 0.1 },
  anim.socket "palm" { joint = "leftHand", offset = { 0.1, 0.05, 0 } },
  anim.ik "reach" { solver = "two_bone", part = "left_arm", tip = "palm", target = { 1, 2, 2.5 } },
  anim.cloth "rope" { grid = { columns = 1, rows = 3 } },
  anim.cloth "flag" { joint = "head", grid = { columns = 3, rows = 4 }, pinned = "left" },
}
anim.world { anim.collider "floor" { normal = { 0, 1, 0 } }, on_start = function(world)
  world:spawn("draped", { name = "a", position = { 1, 0, 2 }, rotation = anim.turn(40) })
end }`;

/** Runs in the page: where the vertices of the flag were in the last render. */
function renderedFlag() {
  const [mesh] = window.animd.cast.figures.get("a").getObjectByName("flag").children;
  const positions = mesh.geometry.getAttribute("position");
  return Array.from({ length: positions.count }, (_, index) => {
    const vertex = mesh.position.clone().fromBufferAttribute(positions, index);
    return vertex.applyMatrix4(mesh.matrixWorld).toArray();
  });
}

const ONE_STRAND = `local anim = require "animd"
anim.character "c" { model = "mannequin.glb", anim.hair "h" { joint = "head", followers = 0,
  color = { 1, 0, 0 }, width = 0.03, strands = { { { 0, 5, 0 }, { 0, 5.3, 0 } } } } }
anim.world { on_start = function(world) world:spawn("c", { name = "a" }) end }`;

/** Runs in the page: looks at that strand from one direction. */
function redPixels(direction) {
  const { orbit, renderer, scene } = window.animd.renderer;
  orbit.camera.position.fromArray(direction).setLength(1).y += 5.15;
  orbit.camera.lookAt(0, 5.15, 0);
  renderer.render(scene, orbit.camera);
  const gl = renderer.getContext();
  const pixels = new Uint8Array(4 * gl.drawingBufferWidth * gl.drawingBufferHeight);
  gl.readPixels(
    0,
    0,
    gl.drawingBufferWidth,
    gl.drawingBufferHeight,
    gl.RGBA,
    gl.UNSIGNED_BYTE,
    pixels,
  );
  return pixels.filter((red, i) => i % 4 === 0 && red > 1.5 * pixels[i + 2]).length;
}

const shownTick = (actor) =>
  window.animd.cast?.figures.has(actor) && window.animd.cast.subscription.sample().tick;

const button = (page, name) => page.getByRole("button", { name, exact: true });
const showsText = (page, selector, hasText) =>
  page.locator(selector, { hasText }).first().waitFor();
const isClear = (page) => page.locator(".banner").first().waitFor({ state: "detached" });

async function hasDrawn(page, actor, tick) {
  await until(async () => (await page.evaluate(shownTick, actor)) === tick);
  await page.evaluate(() => new Promise(requestAnimationFrame));
}

describe("the viewer", { skip: NO_BROWSER }, () => {
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser.close());

  async function open(t, files, viewport = { width: 840, height: 400 }, query = "") {
    const daemon = await serve(t, { files });
    const page = await browser.newPage({ viewport });
    const crashes = [];
    page.on("pageerror", (error) => crashes.push(error));
    t.after(async () => {
      await page.close();
      assert.deepEqual(crashes, []);
    });
    await page.goto(daemon.http + query);
    await page.waitForFunction(() => window.animd?.cast?.figures.size);
    return { daemon, page, client: await daemon.connect() };
  }

  test("starts and stops a sequence, of an actor with no model, and shows its step", async (t) => {
    const world = `local anim = require "animd"
anim.character "director" { anim.sequence "intro" { anim.wait "cue" } }
anim.world { on_start = function(world) world:spawn("director", { name = "a" }) end }`;
    const { page, client } = await open(t, { "world.lua": world }, { width: 1100, height: 600 });
    const running = async () => (await client.call("actor.get", { actor: "a" })).sequences.intro;
    await button(page, "intro").click();
    await until(running);
    await client.call("world.step", { ticks: 30 });
    await showsText(page, ".sequence", "wait for 'cue' #1 · line 2 · 0.50 s");
    await button(page, "intro").click();
    await until(async () => !(await running()));
  });

  test("draws a strand of hair from every side", async (t) => {
    const { page } = await open(t, { "world.lua": ONE_STRAND });
    await page.waitForFunction(() => window.animd.cast.figures.get("a").hair.size);
    for (const direction of [
      [0, 0, 1],
      [1, 0, 0],
      [-1, 0.5, -1],
      [0, 1, 0.2],
    ]) {
      assert.ok((await page.evaluate(redPixels, direction)) > 20, `from ${direction}`);
    }
  });

  const skip = !recipesModule && !process.env.ANIMD_TEST_STRICT && "needs make wasm";
  test("evaluates recipes, with cloth and hair of its own", { skip }, async (t) => {
    const hair = `anim.hair "h" { joint = "head", strands = { { { 0, 2, 0 }, { 0, 2, 0.3 } } },
      stiffness = 0, bending = 0, cosmetic = true },`;
    const world = DRAPED.replace(
      'pinned = "left" },',
      `pinned = "left", cosmetic = true }, ${hair}`,
    );
    const { page, client } = await open(t, { "world.lua": world }, undefined, "/?recipes");
    const before = await page.evaluate(renderedFlag);
    await client.call("world.step", { ticks: 20 });
    await hasDrawn(page, "a", 20);
    const after = await page.evaluate(renderedFlag);
    assert.ok(
      after.some((vertex, i) => Math.hypot(...vertex.map((x, j) => x - before[i][j])) > 0.05),
    );
    const [tip, subscriptions] = await page.evaluate(() => [
      [...window.animd.cast.figures.get("a").hair.get("h").hair.positions],
      window.animd.client.router.subscriptions.size,
    ]);
    assert.ok(tip[4] < tip[1] - 0.1, "the strand has fallen");
    assert.equal(subscriptions, 1);
    const { joints } = await client.call("actor.pose", { actor: "a" });
    for (const [name, position] of await page.evaluate(renderedBones, "a")) {
      assertNear(position, joints[name].position, 1e-3, name);
    }
  });

  test("draws cloth where the daemon has its points, and the physics overlays", async (t) => {
    const { page, client } = await open(t, { "world.lua": DRAPED });
    await client.call("world.step", { ticks: 20 });
    await hasDrawn(page, "a", 20);
    const { strands } = await client.call("actor.points", { actor: "a", part: "flag" });
    const vertices = await page.evaluate(renderedFlag);
    const { parts } = await client.call("character.describe", { character: "draped" });
    const { particles } = parts.find(({ name }) => name === "flag");
    assert.equal(vertices.length, 12);
    particles.forEach(({ joint }, index) => {
      assertNear(vertices[index], strands.flat()[joint.split(".")[1] - 1], 1e-3, joint);
    });

    const palm = await page.evaluate(() =>
      window.animd.cast.figures.get("a").joints.get("palm").matrixWorld.elements.slice(12, 15),
    );
    const { joints } = await client.call("actor.pose", { actor: "a", joints: ["palm"] });
    assertNear(palm, joints.palm.position, 1e-3, "the socket");

    const clip = { x: 0, y: 60, width: 500, height: 250 };
    for (const overlay of ["IK", "Physics", "Colliders"]) {
      const without = await page.screenshot({ clip });
      await button(page, overlay).click();
      await until(async () => !without.equals(await page.screenshot({ clip })));
    }
  });

  test("drives an actor, and draws the daemon's pose", async (t) => {
    const { page, client } = await open(t, { "world.lua": script() });
    const get = (actor) => client.call("actor.get", { actor });
    await showsText(page, "#explain", "needs speed > 1, but it is 0");
    const slider = page.getByRole("slider", { name: "speed" });
    // The toggle goes after it on the same connection, so it shows that the slider has arrived.
    await slider.press("End");
    await page.getByRole("checkbox", { name: "broken" }).check();
    await until(async () => (await get("left")).params.broken);
    await client.call("actor.set", { actor: "left", params: { broken: false } });

    // Smoothing passes 1 in the first tick, so the second takes the transition: 30 of 60 ticks.
    await client.call("world.step", { ticks: 31 });
    await showsText(page, '.state[aria-current="true"]', /^run50%$/);
    await showsText(page, "#events li", "left state.change stand → run");
    assert.equal((await get("right")).layers.base.state, "stand");

    await button(page, "Step").click();
    await hasDrawn(page, "left", 32);
    const { joints } = await client.call("actor.pose", { actor: "left" });
    const bones = new Map(await page.evaluate(renderedBones, "left"));
    assert.deepEqual([...bones.keys()].sort(), Object.keys(joints).sort());
    for (const [name, position] of bones) assertNear(position, joints[name].position, 1e-3, name);

    const canvas = page.locator("canvas");
    await button(page, "right").click();
    await page.keyboard.press("f");
    await button(page, "left").click();
    await canvas.click();
    await showsText(page, "#character", "right");
    await page.getByLabel("aim.y").fill("2.5");
    await page.keyboard.press("Enter");
    await button(page, "Go to run").click();
    await button(page, "Resume").click();
    await until(async () => (await get("right")).layers.base.state === "run");
    assert.deepEqual((await get("right")).params.aim, [0, 2.5, 0]);
    await showsText(page, "#bandwidth", /[1-9].* kB\/s/);
  });

  test("shows errors, and follows reloads, worlds and a restart", async (t) => {
    const { daemon, page, client } = await open(t, { "world.lua": script() });
    await client.call("actor.set", { actor: "right", params: { broken: true } });
    await client.call("world.step");
    await showsText(page, ".banner", /Script error.*world\.lua:7: it broke/);

    daemon.write("world.lua", script({ states: 'state "x" { play = clip "wlak" }' }));
    await assert.rejects(client.call("world.reload"));
    await showsText(page, ".banner", /Reload failed.*wlak/);

    daemon.write("world.lua", script({ params: "lean = 0", states: 'state "rest" {}' }));
    await client.call("world.reload");
    await page.getByRole("slider", { name: "lean" }).waitFor();
    await button(page, "Go to rest").waitFor();
    await isClear(page);

    await client.call("world.create", { world: "other", script: daemon.file });
    await client.call("actor.spawn", { world: "other", character: "walker", name: "guest" });
    await page.getByLabel("World").selectOption("other");
    await button(page, "guest").waitFor();

    await daemon.stop();
    await showsText(page, ".banner", "No connection");
    await daemon.start();
    await button(page, "guest").waitFor({ state: "detached" });
    await hasDrawn(page, "left", 0);
    await isClear(page);
  });

  test("keeps names as text and requests at home, in a narrow window", async (t) => {
    let strayRequests = 0;
    const elsewhere = await listen(
      t,
      createServer((_, reply) => reply.end(`${++strayRequests}`)),
    );
    const model = awkwardModel((json) => {
      json.images = [{ uri: `http://${elsewhere}/tracker.png` }];
      json.textures = [{ source: 0 }];
      json.materials = [
        { pbrMetallicRoughness: { baseColorTexture: { index: 0 }, metallicFactor: 0 } },
      ];
      for (const primitive of json.meshes.flatMap((mesh) => mesh.primitives))
        primitive.material = 0;
    });
    const files = { "world.lua": HOSTILE, "awkward.glb": model };
    const { daemon, page, client } = await open(t, files, { width: 360, height: 600 });
    await page.locator("#params button").click();
    await until(async () => (await client.call("world.step")).events.length);
    for (const id of ["actors", "params", "explain", "graph", "events", "banners"]) {
      await until(async () => (await page.locator(`#${id}`).textContent()).includes(MARKUP));
    }
    assert.equal(await page.locator("img, b").count(), 0);

    await button(page, "States").click();
    assert.ok(await button(page, "Go to first").isVisible());
    assert.ok(await page.locator("#params").isHidden());
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

    const loaded = await page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .filter((entry) => entry.responseStatus)
        .map(({ name }) => name),
    );
    assert.deepEqual(
      loaded.map((url) => new URL(url).origin),
      [daemon.http],
    );
    assert.equal(strayRequests, 0);
  });
});
