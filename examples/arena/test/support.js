// A real game server whose clock the test turns, and players in real browsers.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

import { PROGRAM, ROOT, until } from "../../../clients/js/test/support/daemon.js";

const PYTHON =
  process.env.PYTHON ?? (existsSync("/usr/bin/python3") ? "/usr/bin/python3" : "python3");

export async function startArena(t, ...flags) {
  const page = join(dirname(PROGRAM), "arena");
  const PYTHONPATH = `${join(ROOT, "clients/python")}:${join(ROOT, "examples/arena")}`;
  const server = spawn(PYTHON, ["-m", "server", "--page", page, "--port=0", "--step", ...flags], {
    env: { ...process.env, ANIMD: PROGRAM, PYTHONPATH },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  t.after(() => (server.stdin.end(), ended));
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  async function read(pattern) {
    for (let line; !(line = await lines.next()).done;) {
      if (pattern.test(line.value)) return line.value.match(pattern)[0];
    }
    throw new Error("the server has ended");
  }

  return {
    address: await read(/http:\S+/),
    tick: 0,
    async step(ticks) {
      server.stdin.write(`${ticks}\n`);
      await read(/stepped/);
      this.tick += ticks;
    },
  };
}

export async function joinArena(browser, arena, name, viewport = { width: 320, height: 240 }) {
  const page = await browser.newPage({ viewport });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  // Drawing in software is slow, so the page draws only when the test lets it.
  await page.addInitScript(() => (window.requestAnimationFrame = (draw) => (window.draw = draw)));
  await page.goto(arena.address);
  await until(() => page.evaluate(() => "draw" in window));
  await page.getByLabel("Your name").fill(name);
  await page.keyboard.press("Enter");
  await until(() => page.evaluate(() => window.match && document.pointerLockElement !== null));
  await arena.step(1);
  const actor = await page.evaluate(() => window.match.me.actor);
  await until(() =>
    page.evaluate((me) => (window.match.update(0), window.match.cast.figures.has(me)), actor),
  );

  return {
    page,
    actor,
    errors,
    /** The newest frame to have reached this player: its tick, and where someone is in it. */
    sees: (someone) =>
      page.evaluate((name) => {
        const { tick, actors } = window.match.cast.subscription.latest;
        const [x, y, z] = actors.find((actor) => actor.name === name).position;
        return { tick, x, y, z };
      }, someone.actor),
    /** Waits until the frame of that tick has come and is shown, with the events up to it. */
    catchUp: (tick) =>
      until(() =>
        page.evaluate(
          (tick) => (window.match.update(0), window.match.cast.frame.tick >= tick),
          tick,
        ),
      ),
    draw: () => page.evaluate(() => window.draw(performance.now())),
    health: () =>
      page.evaluate(() =>
        parseInt(document.querySelector("#health").style.getPropertyValue("--health")),
      ),
    /** Puts the crosshair on someone's chest as it is drawn, and in the same instant may click. */
    aimAt: (someone, button) => page.evaluate(aim, [someone.actor, button]),
  };
}

/** Runs in the page. It sends mouse events, since a locked pointer has no place to be moved to. */
function aim([name, button]) {
  const { match } = window;
  const view = document.querySelector("#view");
  for (let i = 0; i < 6; i++) {
    match.update(0);
    const { camera } = match.stage;
    const chest = match.cast.figures.get(name).joints.get("chest");
    const line = chest.getWorldPosition(camera.position.clone()).sub(camera.position).normalize();
    const turn = Math.atan2(line.x, line.z) - match.controls.yaw;
    const movementX = Math.round(-400 * Math.atan2(Math.sin(turn), Math.cos(turn)));
    const movementY = Math.round(-400 * (Math.asin(line.y) - match.controls.pitch));
    view.dispatchEvent(new MouseEvent("mousemove", { movementX, movementY }));
  }
  if (button !== undefined) view.dispatchEvent(new MouseEvent("mousedown", { button }));
}
