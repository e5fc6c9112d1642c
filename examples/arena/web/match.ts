// One player's view of the game. Poses and events come from animd, and scores from the server.
import type { Cast } from "animd/three";
import { Vector3 } from "three";

import { Controls } from "./controls";
import { element } from "./dom";
import { Effects } from "./effects";
import * as hud from "./hud";
import type { Command, Fighter, Happening, Hurt, Scoreboard, Welcome } from "./messages";
import { Outfit } from "./outfit";
import type { Stage } from "./stage";

export class Match {
  readonly controls: Controls;
  private readonly effects: Effects;
  private readonly outfits = new Map<string, Outfit>();
  private fighters = new Map<string, Fighter>();

  constructor(
    readonly stage: Stage,
    readonly cast: Cast,
    readonly me: Welcome,
    send: (command: Command) => void,
  ) {
    this.controls = new Controls(send, () => cast.frame?.time ?? 0);
    this.effects = new Effects(stage.scene);
    stage.scene.add(cast.group);
    cast.on("added", (figure) => {
      const outfit = new Outfit(figure);
      this.outfits.set(figure.actor.name, outfit);
      stage.scene.add(outfit.trail);
      if (figure.actor.name === me.actor) this.faceCentre(figure.position);
    });
    cast.on("removed", ({ actor }) => {
      this.outfits.get(actor.name)?.dispose();
      this.outfits.delete(actor.name);
    });
    cast.on("event", (event) => this.show(event as Happening));
  }

  setScoreboard(board: Scoreboard): void {
    this.fighters = new Map(board.fighters.map((fighter) => [fighter.actor, fighter]));
    hud.showScoreboard(board, this.fighters.get(this.me.actor)!);
  }

  update(dt: number): void {
    this.cast.update();
    this.effects.update(dt);
    for (const [actor, fighter] of this.fighters) {
      this.outfits.get(actor)?.update(fighter, actor === this.me.actor, dt);
    }
    const mine = this.cast.figures.get(this.me.actor);
    if (mine) this.stage.follow(mine.position, this.me.shoulder, this.controls, dt);
  }

  private faceCentre({ x, z }: Vector3): void {
    this.controls.yaw = Math.atan2(-x, -z);
    this.controls.steer();
  }

  private show(event: Happening): void {
    const [fighter, outfit] = [this.fighters.get(event.actor), this.outfits.get(event.actor)];
    if (!fighter || !outfit) return;
    const where = (joint: string) => outfit.joint(joint).getWorldPosition(new Vector3());
    const distance = outfit.figure.position.distanceTo(this.stage.camera.position);
    switch (event.name) {
      case "spawned":
        if (event.actor === this.me.actor) this.faceCentre(outfit.figure.position);
        return this.effects.sparks(where("chest"), fighter.colour, 20);
      case "cut":
      case "spin":
        return this.effects.sound("swing", distance);
      case "dodge":
        return this.effects.sound("roll", distance);
      case "shot":
        this.effects.beam(outfit.joint("tip"), new Vector3(...event.data.to), fighter.colour);
        return this.effects.sound("shot", distance);
      case "hurt":
        outfit.flash = 1;
        this.showHit(event.actor, event.data);
        return this.effects.sound("hit", distance);
      case "killed": {
        const killer = this.fighters.get(event.data.by);
        if (killer) hud.showKill(killer, fighter, event.data.weapon, event.data.taunt);
        if (killer?.actor === this.me.actor) this.effects.sound("kill", 0);
        return this.effects.sparks(where("chest"), fighter.colour, 40);
      }
    }
  }

  private showHit(victim: string, { by, damage, position, rewound }: Hurt): void {
    const at = new Vector3(...position);
    this.effects.sparks(at, "#ffe9a8", 14);
    if (victim === this.me.actor) {
      this.stage.shake = 0.035;
      hud.showPain();
    } else if (by === this.me.actor) {
      this.stage.shake = 0.015;
      hud.showHitMarker();
      const note = rewound ? `hit by rewinding ${Math.round(1000 * rewound)} ms` : "";
      this.effects.number(at, `${damage}`, element("small", "", note));
    }
  }
}
