// Shows the empty arena, and joins the game when the player has given a name.
import { connect } from "animd";
import { watch } from "animd/three";

import { byId } from "./dom";
import { showBanner } from "./hud";
import { Match } from "./match";
import type { Level, Scoreboard, Welcome } from "./messages";
import { Stage } from "./stage";

/** How far behind the newest frame the page draws: enough to ride out a late one. */
const SMOOTHING_SECONDS = 0.045;

const stage = new Stage((await (await fetch("/level")).json()) as Level);
let match: Match | undefined;

function join(name: string): void {
  const address = `${location.origin.replace("http", "ws")}/play?name=${encodeURIComponent(name)}`;
  const socket = new WebSocket(address);
  let board: Scoreboard | undefined;

  async function start(me: Welcome): Promise<void> {
    const client = await connect(location.origin + me.stream, { reconnect: false });
    const cast = await watch(client, { delay: SMOOTHING_SECONDS });
    match = new Match(stage, cast, me, (command) => socket.send(JSON.stringify(command)));
    if (board) match.setScoreboard(board);
    Object.assign(window, { match }); // For the browser's console, and the test.
  }

  socket.onmessage = ({ data }: MessageEvent<string>) => {
    const message = JSON.parse(data) as Welcome | Scoreboard;
    if ("stream" in message) return start(message).catch((error) => showBanner(String(error)));
    board = message;
    match?.setScoreboard(board);
  };
  socket.onclose = ({ reason }) => showBanner(reason || "The server has gone.");
}

byId("join").onsubmit = (event) => {
  event.preventDefault();
  byId("join").hidden = true;
  byId("hud").hidden = false;
  void byId("view").requestPointerLock();
  join(byId<HTMLInputElement>("name").value);
};

document.onpointerlockchange = () => (byId("paused").hidden = document.pointerLockElement !== null);

let before = 0;
requestAnimationFrame(function draw(now) {
  if (match) {
    match.update(Math.min((now - before) / 1000, 0.1));
  } else {
    stage.camera.position.setFromCylindricalCoords(13, now / 15000, 5);
    stage.camera.lookAt(0, 1.5, 0);
  }
  before = now;
  stage.render();
  requestAnimationFrame(draw);
});
