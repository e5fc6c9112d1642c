import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

import { launchBrowser, NO_BROWSER } from "../../js/test/support/browser.js";
import { ROOT, serve, until } from "../../js/test/support/daemon.js";

const KNIGHT = join(process.env.ANIMD_TEST_ASSETS ?? "", "characters/Knight.glb");

describe("a crowd", { skip: NO_BROWSER }, () => {
  let browser, probe;
  before(async () => {
    browser = await launchBrowser();
    const entryPoints = [fileURLToPath(new URL("support/skin_probe.js", import.meta.url))];
    probe = await build({ entryPoints, bundle: true, globalName: "probe", write: false });
  });
  after(() => browser.close());

  async function open(t, address, viewport) {
    const page = await browser.newPage({ bypassCSP: true, viewport });
    t.after(() => page.close());
    await page.goto(address);
    return page;
  }

  async function assertMatchesLive(t, file, states) {
    const page = await open(t, `${(await serve(t, { file })).http}/nothing`);
    await page.addScriptTag({ content: probe.outputFiles[0].text });
    const { worst, vertices, moved } = await page.evaluate((s) => window.probe.compare(s), states);
    t.diagnostic(`worst of ${vertices} vertices: ${(1000 * worst).toFixed(3)} mm`);
    assert.ok(vertices > 1000 && moved > 0.3, "the comparison saw a mesh in motion");
    assert.ok(worst <= 0.002, `${worst} m`);
  }

  test("is skinned within 2 mm of the live mesh", (t) =>
    assertMatchesLive(t, join(ROOT, "examples/mannequin.glb"), ["run", "jump", "attack"]));

  const skip = !existsSync(KNIGHT) && "needs ANIMD_TEST_ASSETS";
  test("of knights is too, swords and all", { skip }, (t) =>
    assertMatchesLive(t, KNIGHT, ["Running_A", "2H_Melee_Attack_Spin", "Dodge_Left"]),
  );

  test("of a thousand are instances in the viewer, which gets no joints", async (t) => {
    const daemon = await serve(t, { file: join(ROOT, "examples/crowd.lua") });
    const page = await open(t, `${daemon.http}/?crowd`, { width: 480, height: 360 });
    // Without a GPU, drawing eleven million vertices takes half a minute.
    await page.getByRole("button", { name: "Meshes" }).click();
    const look = () => {
      const { cast } = window.animd ?? {};
      const count = cast?.instances.get("walker")?.meshes[0].count;
      return count && [count, cast.subscription.latest.actors[0].joints.length];
    };
    assert.deepEqual(await until(() => page.evaluate(look)), [1000, 0]);
  });
});
