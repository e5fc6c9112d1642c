// Two players play a round. The test turns the clock, so a slow machine changes nothing.
import assert from "node:assert/strict";
import { test } from "node:test";

import { launchBrowser, NO_BROWSER } from "../../../clients/js/test/support/browser.js";
import { until } from "../../../clients/js/test/support/daemon.js";
import { joinArena, startArena } from "./support.js";

const ANN = "<i>Ann</i>";
const [LEFT_BUTTON, RIGHT_BUTTON] = [0, 2];
const ONE_WAY_TICKS = 9; // Of a round trip of 300 ms.

test("two players play a round", { skip: NO_BROWSER }, async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const arena = await startArena(t, "--bots=0", "--kills=1");
  const ann = await joinArena(browser, arena, ANN);
  const bob = await joinArena(browser, arena, "Bob");

  /** Ann never has latency, so waiting for her keeps the server from running ahead of the pages. */
  const stepUntil = (look, ticks = 2) =>
    until(async () => {
      await until(async () => (await ann.sees(ann)).tick === arena.tick);
      return (await look()) || arena.step(ticks);
    });

  /** Ann runs across Bob's view, and he fires at her as he sees her. Gives her health after it. */
  async function shootAtRunner(key) {
    await ann.page.keyboard.down(key);
    const start = await ann.sees(ann);
    await stepUntil(async () => Math.abs((await ann.sees(ann)).x - start.x) > 1.3);
    await bob.catchUp((await bob.sees(ann)).tick);
    await bob.aimAt(ann, RIGHT_BUTTON);
    await stepUntil(() => bob.page.locator("#crosshair.empty").count());
    await ann.page.keyboard.up(key);
    const reloaded = arena.tick + 40;
    await stepUntil(async () => (await bob.sees(ann)).tick > reloaded, 10);
    await bob.catchUp(reloaded);
    return ann.health();
  }

  await t.test("they start apart, and each sees the other run and jump", async () => {
    await bob.catchUp(arena.tick);
    assert.equal(Math.round((await bob.sees(ann)).z), -10);
    await ann.page.keyboard.down("w");
    await stepUntil(async () => (await bob.sees(ann)).z > -1.5, 4);
    await ann.page.keyboard.up("w");

    await bob.page.keyboard.press("Space");
    await stepUntil(async () => (await ann.sees(bob)).y > 1);
    await stepUntil(async () => (await ann.sees(bob)).y < 0.01, 8);
  });

  await t.test("strand hair comes through the relay", async () => {
    const hasCrest = (actor) => {
      window.match.update(0);
      return window.match.cast.figures.get(actor).hair.has("crest");
    };
    await stepUntil(() => bob.page.evaluate(hasCrest, ann.actor));
  });

  await t.test("a roll moves by its root motion", async () => {
    const start = await bob.sees(bob);
    await bob.page.keyboard.press("Shift");
    await stepUntil(async () => (await bob.sees(bob)).z < start.z - 0.1);
    await arena.step(45);
    await bob.catchUp(arena.tick);
    const travel = start.z - (await bob.sees(bob)).z;
    assert.ok(travel > 4.3 && travel < 4.51, `the clip goes 4.5 m, less its fade, not ${travel}`);
  });

  await t.test("a browser cannot ask animd for more than its view", async () => {
    const refusal = await bob.page.evaluate(async (actor) => {
      const socket = new WebSocket(`ws://${location.host}${window.match.me.stream}`);
      await new Promise((resolve) => (socket.onopen = resolve));
      const request = { jsonrpc: "2.0", id: 1, method: "actor.get", params: { actor } };
      socket.send(JSON.stringify(request));
      const { data } = await new Promise((resolve) => (socket.onmessage = resolve));
      socket.close();
      return JSON.parse(data).error;
    }, ann.actor);
    assert.equal(refusal.code, -32002);
  });

  await t.test("latency holds back both the picture and the inputs", async () => {
    await bob.page.locator("#latency").fill("300");
    const lag = async () => arena.tick - (await bob.sees(bob)).tick;
    await stepUntil(async () => (await lag()) >= ONE_WAY_TICKS);
    const pressed = arena.tick;
    await bob.page.keyboard.press("Space");
    await stepUntil(async () => {
      // A frame can reach the relay just before the server counts its tick.
      assert.ok((await lag()) >= ONE_WAY_TICKS - 1);
      return (await ann.sees(bob)).y > 0.01;
    }, 1);
    assert.ok(arena.tick > pressed + ONE_WAY_TICKS);
    await stepUntil(async () => (await ann.sees(bob)).y < 0.01, 10);
  });

  await t.test("a shot at a runner misses without rewinding", async () => {
    await bob.page.locator("#rewind").dispatchEvent("click");
    assert.equal(await shootAtRunner("a"), 100);
  });

  await t.test("the same shot hits with it", async () => {
    await bob.page.locator("#rewind").dispatchEvent("click");
    assert.equal(await shootAtRunner("d"), 80);
    await bob.draw();
    const note = await bob.page.locator(".number small").textContent();
    assert.ok(note.match(/^hit by rewinding (\d+) ms$/)[1] >= 280);
  });

  await t.test("sword hits end the round, and names stay text", async () => {
    await bob.page.locator("#latency").fill("0");
    await ann.page.keyboard.down("w");
    const goal = await ann.sees(bob);
    await stepUntil(async () => {
      const { x, z } = await ann.sees(ann);
      await ann.aimAt(bob);
      return Math.hypot(goal.x - x, goal.z - z) < 2;
    }, 4);
    const healths = new Set();
    await stepUntil(async () => {
      await ann.aimAt(bob, LEFT_BUTTON);
      return healths.add(await bob.health()).has(0);
    }, 8);
    assert.deepEqual([...healths].slice(0, 2), [100, 72]);

    await arena.step(2);
    for (const { page, errors, catchUp } of [ann, bob]) {
      await catchUp(arena.tick);
      await page.getByText(new RegExp(`^${ANN} (cut down|swept away) Bob$`)).waitFor();
      await page.getByText(`${ANN} wins the round`).waitFor();
      assert.deepEqual(errors, []);
    }
  });

  await t.test("the next round starts by itself", async () => {
    await stepUntil(() => bob.page.getByText("first to 1").count(), 60);
    assert.equal(await bob.health(), 100);
    assert.equal(await bob.page.locator("#scores").textContent(), `${ANN}0Bob0`);
  });
});
