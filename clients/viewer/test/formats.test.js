import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { launchBrowser, NO_BROWSER } from "../../js/test/support/browser.js";
import { serve, until } from "../../js/test/support/daemon.js";
import { awkwardModel } from "../../js/test/support/glb.js";

const script = (model) => `local anim = require "animd"
anim.character "a" { model = "${model}" }
anim.world { on_start = function(world) world:spawn("a", { name = "a" }) end }`;

const MOCAP = `HIERARCHY ROOT hips { OFFSET 0 1 0 JOINT left leg { OFFSET 1 0 0 } }
MOTION Frames: 0 Frame Time: 0`;

describe("formats in the viewer", { skip: NO_BROWSER }, () => {
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser.close());

  async function open(t, name, content) {
    const daemon = await serve(t, { files: { "world.lua": script(name), [name]: content } });
    const page = await browser.newPage({ viewport: { width: 400, height: 400 } });
    t.after(() => page.close());
    await page.goto(daemon.http);
    await page.waitForFunction(() => window.animd?.cast?.figures.size);
    return page;
  }

  test("a BVH arrives as glTF", async (t) => {
    const page = await open(t, "a.bvh", MOCAP);
    const name = () => window.animd.cast.figures.get("a").joints.get("left leg").userData.name;
    assert.equal(await page.evaluate(name), "left leg");
  });

  test("the camera starts in front of a VRM 0.x", async (t) => {
    const avatar = awkwardModel((json) => (json.extensions = { VRM: {} }));
    const page = await open(t, "a.vrm", avatar);
    await until(() => page.evaluate(() => window.animd.renderer.orbit.camera.position.z < 0));
  });
});
