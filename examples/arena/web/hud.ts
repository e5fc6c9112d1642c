// Scores, health, the kill feed and banners.
import { byId, element } from "./dom";
import type { Fighter, Scoreboard, Weapon } from "./messages";

const VERBS = { sword: "cut down", whirl: "swept away", shot: "shot", "head shot": "sniped" };

function nameOf({ name, colour }: Fighter): HTMLElement {
  const label = element("bdi", "", name);
  label.style.color = colour;
  return label;
}

export function showBanner(...content: (Node | string)[]): void {
  byId("banner").replaceChildren(...content);
}

export function showScoreboard({ fighters, goal, seconds, winner }: Scoreboard, me: Fighter): void {
  const ranked = [...fighters].sort((a, b) => b.kills - a.kills);
  byId("scores").replaceChildren(...ranked.map((f) => element("li", "", nameOf(f), `${f.kills}`)));
  byId("timer").textContent = `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
  byId("goal").textContent = winner ? "until the next round" : `first to ${goal}`;
  byId("health").style.color = me.colour;
  byId("health").style.setProperty("--health", `${me.health}%`);
  byId("crosshair").classList.toggle("empty", !me.loaded);

  const champion = fighters.find(({ actor }) => actor === winner);
  if (champion) showBanner(nameOf(champion), " wins the round");
  else showBanner(me.health ? "" : "You fell. Back in a moment…");
}

export function showKill(killer: Fighter, victim: Fighter, weapon: Weapon, taunt: string): void {
  const line = element("li", "", nameOf(killer), ` ${VERBS[weapon]} `, nameOf(victim));
  if (taunt) line.append(element("q", "", taunt));
  line.onanimationend = () => line.remove();
  byId("feed").append(line);
}

export function showPain(): void {
  byId("pain").animate({ opacity: [1, 0] }, 500);
}

export function showHitMarker(): void {
  byId("crosshair").animate({ borderColor: ["#ff4040", "#ff4040"], scale: [1.9, 1] }, 250);
}
