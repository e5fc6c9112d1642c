import {
  JOINT_STRIDE,
  type Actor,
  type Client,
  type History,
  type PastActor,
  type WorldStats,
} from "animd";
import type { Cast } from "animd/three";

import { byId, setText } from "../dom.js";

function actorOf(name: string, past: PastActor): Actor {
  const { joints = {}, morphs = {}, curves = {} } = past;
  const jointNames = Object.keys(joints);
  const numbers = new Float32Array(JOINT_STRIDE * jointNames.length);
  Object.values(joints).forEach(({ position, rotation, scale }, index) => {
    numbers.set([...position, ...rotation, ...scale], JOINT_STRIDE * index);
  });
  // A figure has its own hierarchy, and goes by names alone.
  const rig = {
    character: past.character,
    scale: past.scale,
    hasRootMotion: false,
    jointNames,
    morphNames: Object.keys(morphs),
    curveNames: Object.keys(curves),
    parents: [],
  };
  return {
    id: 0,
    name,
    rig,
    teleports: 0,
    position: past.position,
    rotation: past.rotation,
    joints: numbers,
    morphs: Float32Array.from(Object.values(morphs)),
    curves: Float32Array.from(Object.values(curves)),
    rootMotion: { position: [0, 0, 0], yaw: 0 },
  };
}

/** The slider that goes back through a world's history. Its value is in ticks before the present. */
export class Scrubber {
  private readonly slider = byId<HTMLInputElement>("history");
  private cast?: Cast;
  /** The world's tick when the past that is shown was asked for. */
  private heldAt?: number;
  private isAsking = false;

  constructor(
    private readonly client: Client,
    private readonly showSwitches: (actors: History["actors"]) => void,
    attempt: (action: Promise<unknown>) => void,
  ) {
    this.slider.oninput = () => attempt(this.follow());
  }

  /** `withSwitches` is whether anything draws hitboxes. */
  async refresh(cast: Cast, stats: WorldStats, withSwitches: boolean): Promise<void> {
    if (this.isAsking) return;
    if (cast !== this.cast || stats.tick !== this.heldAt) this.release();
    this.cast = cast;
    if (this.heldAt !== undefined) return;
    const { world } = cast.subscription;
    const actors = withSwitches ? undefined : [];
    const now = await this.client.call("world.history", { world, actors, poses: false });
    if (this.isAsking || this.heldAt !== undefined) return;
    const ticks = (now.latest - now.earliest) * (cast.subscription.latest?.tickRate ?? 0);
    this.slider.min = String(-Math.floor(ticks + 1e-6));
    this.showSwitches(now.actors);
  }

  private release(): void {
    this.heldAt = undefined;
    this.slider.value = "0";
    this.cast?.hold(undefined);
    setText(byId("history-time"), "now");
  }

  /** One request at a time, and then another if the slider has moved on. */
  private async follow(): Promise<void> {
    if (this.isAsking || !this.cast) return;
    this.isAsking = true;
    try {
      for (let shown; shown !== this.slider.valueAsNumber;) {
        shown = this.slider.valueAsNumber;
        await this.showPast(this.cast, shown);
      }
    } finally {
      this.isAsking = false;
    }
  }

  /** The world is paused first, or the past would slip away under the slider. */
  private async showPast(cast: Cast, ticks: number): Promise<void> {
    const { world, latest } = cast.subscription;
    if (!ticks || !latest) return this.release();
    const { tick } = await this.client.call("world.pause", { world });
    const time = (tick + ticks) / latest.tickRate;
    const past = await this.client.call("world.history", { world, time });
    const actors = Object.entries(past.actors).map(([name, actor]) => actorOf(name, actor));
    this.heldAt = tick;
    cast.hold({ ...latest, tick: past.tick, time, actors });
    this.showSwitches(past.actors);
    setText(byId("history-time"), `−${Math.round((-1000 * ticks) / latest.tickRate)} ms`);
  }
}
