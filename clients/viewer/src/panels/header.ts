import { now, type WorldStats } from "animd";

import { byId, element, setText } from "../dom.js";

interface Actions {
  chooseWorld(world: string): void;
  setPaused(paused: boolean): void;
  step(): void;
}

function formatDuration(seconds: number): string {
  return seconds < 0.001 ? `${(1e6 * seconds).toFixed(0)} µs` : `${(1e3 * seconds).toFixed(1)} ms`;
}

function formatRate(bytes: number): string {
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB/s` : `${(bytes / 1e6).toFixed(1)} MB/s`;
}

/** The world picker, the clock's buttons, and the figures. */
export class Header {
  private readonly picker = byId<HTMLSelectElement>("world");
  private paused = false;
  private bytes = 0;
  private countedSince = now();

  constructor(actions: Actions) {
    this.picker.onchange = () => actions.chooseWorld(this.picker.value);
    byId("pause").onclick = () => actions.setPaused((this.paused = !this.paused));
    byId("step").onclick = () => actions.step();
  }

  showWorlds(worlds: string[], current: string): void {
    const listed = [...this.picker.options].map((option) => option.value);
    if (JSON.stringify(listed) !== JSON.stringify(worlds)) {
      this.picker.replaceChildren(...worlds.map((value) => element("option", { value }, value)));
    }
    if (this.picker.value !== current) this.picker.value = current;
  }

  showStats(stats: WorldStats): void {
    this.paused = stats.paused;
    setText(byId("pause"), stats.paused ? "Resume" : "Pause");
    byId("pause").classList.toggle("lit", stats.paused);
    setText(byId("tick"), String(stats.tick));
    setText(byId("tick-time"), formatDuration(stats.tick_seconds));
  }

  countBytes(size: number): void {
    this.bytes += size;
  }

  /** The mean over a second or more. */
  showBandwidth(): void {
    const seconds = now() - this.countedSince;
    if (seconds < 1) return;
    setText(byId("bandwidth"), formatRate(this.bytes / seconds));
    this.bytes = 0;
    this.countedSince += seconds;
  }
}
