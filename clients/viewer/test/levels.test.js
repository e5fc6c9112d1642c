import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { launchBrowser, NO_BROWSER } from "../../js/test/support/browser.js";
import { serve } from "../../js/test/support/daemon.js";

const example = (name) => readFileSync(new URL(`../../../examples/${name}`, import.meta.url));

const WORLD = `local anim = require "animd"
anim.character "car" {}
anim.world {
  anim.level "steps" { model = "course.glb", nodes = "stairs", exclude = "step8", scale = { -1, 2, 1 } },
  anim.level "lift" { model = "course.glb", nodes = "pillar", actor = "car", position = { 1, 0, 0 } },
  anim.level "absent" { model = "course.glb", actor = "nobody" },
  on_start = function(world) world:spawn("car", { name = "car", position = { 0, 5, 0 } }) end,
}`;

test("the viewer draws the chosen nodes of levels, in place", { skip: NO_BROWSER }, async (t) => {
  const files = { "world.lua": WORLD, "course.glb": example("course.glb") };
  const daemon = await serve(t, { files });
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 400, height: 400 } });
  await page.goto(daemon.http);
  await page.waitForFunction(() => window.animd?.cast?.levels.get("lift")?.visible);
  const drawn = await page.evaluate(() =>
    [...window.animd.cast.levels.values()].map((level) => {
      const meshes = [];
      level.updateMatrixWorld();
      level.traverseVisible((object) => object.isMesh && meshes.push(object));
      const corner = meshes.at(-1)?.localToWorld(meshes.at(-1).geometry.boundingBox.max.clone());
      return [meshes.length, ...(corner?.toArray().map((x) => Math.round(x * 10) / 10) ?? [])];
    }),
  );
  assert.deepEqual(drawn, [[7, -1.5, 2.1, -5.9], [1, 8, 7.5, 7], [0]]);
});
