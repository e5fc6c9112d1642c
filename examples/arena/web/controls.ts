// Turns the keyboard and mouse into commands. Looking round is local, so it never lags.
import { MathUtils } from "three";

import { byId } from "./dom";
import type { Command } from "./messages";

const RADIANS_PER_PIXEL = 0.0025;
const ACTIONS: Record<string, "jump" | "roll" | undefined> = {
  Space: "jump",
  ShiftLeft: "roll",
  ShiftRight: "roll",
};

export class Controls {
  yaw = 0;
  pitch = -0.25;
  private readonly held = new Set<string>();

  /** `seen` gives the world's time in the picture that is on the screen. */
  constructor(
    private readonly send: (command: Command) => void,
    private readonly seen: () => number,
  ) {
    const view = byId("view");
    const isLocked = () => document.pointerLockElement === view;
    view.onclick = () => void view.requestPointerLock();
    view.oncontextmenu = (event) => event.preventDefault();
    view.onmousemove = (event) => isLocked() && this.look(event);
    view.onmousedown = (event) => isLocked() && this.attack(event);
    onkeydown = onkeyup = (event) => this.key(event);
    onblur = () => {
      this.held.clear();
      this.steer();
    };
    byId("network").oninput = () => this.setNetwork();
    this.setNetwork();
  }

  private look({ movementX, movementY }: MouseEvent): void {
    this.yaw -= movementX * RADIANS_PER_PIXEL;
    this.pitch = MathUtils.clamp(this.pitch - movementY * RADIANS_PER_PIXEL, -0.9, 0.3);
    this.steer();
  }

  private attack({ button }: MouseEvent): void {
    const { yaw, pitch } = this;
    if (button === 0) this.send({ type: "press", action: "slash" });
    if (button === 2) this.send({ type: "shoot", yaw, pitch, seen: this.seen() });
  }

  private key(event: KeyboardEvent): void {
    const action = ACTIONS[event.code];
    if (action) event.preventDefault();
    if (event.repeat) return;
    if (event.type === "keydown") this.held.add(event.code);
    else this.held.delete(event.code);
    this.steer();
    if (action && event.type === "keydown") this.send({ type: "press", action });
  }

  steer(): void {
    const axis = (more: string, less: string) => +this.held.has(more) - +this.held.has(less);
    const [left, ahead] = [axis("KeyA", "KeyD"), axis("KeyW", "KeyS")];
    this.send({ type: "steer", left, ahead, yaw: this.yaw });
  }

  private setNetwork(): void {
    const milliseconds = byId<HTMLInputElement>("latency").valueAsNumber;
    const rewind = byId<HTMLInputElement>("rewind").checked;
    byId("round-trip").textContent = `${milliseconds} ms`;
    this.send({ type: "network", latency: milliseconds / 1000, rewind });
  }
}
