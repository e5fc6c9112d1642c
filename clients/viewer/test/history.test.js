import assert from "node:assert/strict";
import { test } from "node:test";

import { launchBrowser, NO_BROWSER } from "../../js/test/support/browser.js";
import { serve, until } from "../../js/test/support/daemon.js";
import { assertNear } from "../../js/test/support/near.js";

const WORLD = `local anim = require "animd"
anim.character "runner" {
  model = "mannequin.glb", scale = 1.5,
  anim.layer "base" { anim.state "run" { play = anim.clip "run" } },
  anim.hitbox "head" { joint = "head", radius = 0.2 },
}
anim.world { on_start = function(world)
  world:spawn("runner", { name = "stays" })
  world:spawn("runner", { name = "goes", position = { 1, 0, 0 } })
end }`;

/** Runs in the page: where each actor's hand was in the last render. */
const renderedHands = () =>
  Object.fromEntries(
    [...window.animd.cast.figures].map(([name, figure]) => [
      name,
      figure.joints.get("leftHand").matrixWorld.elements.slice(12, 15),
    ]),
  );

test("the viewer draws hitboxes, and scrubs through history", { skip: NO_BROWSER }, async (t) => {
  const daemon = await serve(t, { files: { "world.lua": WORLD } });
  const client = await daemon.connect();
  await client.batch([
    ["world.step", { ticks: 80 }],
    ["actor.despawn", { actor: "goes" }],
    ["world.step", { ticks: 10 }],
  ]);
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 840, height: 400 } });
  await page.goto(daemon.http);
  await page.waitForFunction(() => window.animd?.cast?.figures.size);

  const clip = { x: 0, y: 60, width: 500, height: 120 };
  const without = await page.screenshot({ clip });
  await page.keyboard.press("h");
  await until(async () => !without.equals(await page.screenshot({ clip })));

  const slider = page.getByRole("slider", { name: "History" });
  await until(async () => (await slider.getAttribute("min")) === "-60");
  await slider.fill("-30");
  await page.getByText("−500 ms").waitFor();
  await until(async () => (await page.evaluate(renderedHands)).goes);
  for (const [actor, hand] of Object.entries(await page.evaluate(renderedHands))) {
    const { joints } = await client.call("actor.pose", { actor, time: 1 });
    assertNear(hand, joints.leftHand.position, 1e-4, actor);
  }

  await client.call("world.step");
  await until(async () => !(await page.evaluate(renderedHands)).goes);
  assert.equal(await slider.inputValue(), "0");
});
