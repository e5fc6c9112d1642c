import assert from "node:assert/strict";
import { test } from "node:test";

import { launchBrowser, NO_BROWSER } from "../../js/test/support/browser.js";
import { serve, until } from "../../js/test/support/daemon.js";

const TOKEN = "0123456789abcdef+/=";
const WORLD = `local anim = require "animd"
anim.character "c" { model = "mannequin.glb" }
anim.world { on_start = function(world) world:spawn("c", { name = "a" }) end }`;

const hasMeshes = () => window.animd?.cast?.figures.get("a")?.meshes.length;

test(
  "the viewer asks for a token, or takes it from its address",
  { skip: NO_BROWSER },
  async (t) => {
    process.env.ANIMD_TOKEN = TOKEN;
    const daemon = await serve(t, { files: { "world.lua": WORLD } });
    const browser = await launchBrowser();
    t.after(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 640, height: 300 } });
    await page.goto(daemon.http);
    for (const [title, token] of [
      ["needs a token", "guess"],
      ["is wrong", TOKEN],
    ]) {
      await page.locator("form.banner", { hasText: title }).getByLabel("Token").fill(token);
      await page.keyboard.press("Enter");
    }
    await until(() => page.evaluate(hasMeshes));
    await page.close();

    const linked = await browser.newPage({ viewport: { width: 640, height: 300 } });
    await linked.goto(`${daemon.http}/#token=${encodeURIComponent(TOKEN)}`);
    await until(() => linked.evaluate(hasMeshes));
    assert.equal(linked.url(), `${daemon.http}/`);
    await linked.close();

    const game = await daemon.connect("unix");
    await game.call("actor.spawn", { character: "c", name: "b" });
    const { token } = await game.call("view.set", { view: "mine", actors: ["a"] });
    const player = await browser.newPage({ viewport: { width: 640, height: 300 } });
    await player.goto(`${daemon.http}/#token=${token}`);
    await until(() => player.evaluate(hasMeshes));
    assert.deepEqual(await player.evaluate(() => [...window.animd.cast.figures.keys()]), ["a"]);
  },
);
