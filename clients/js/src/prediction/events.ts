import type { WorldEvent } from "../results.js";

/** Seconds by which a correction may move an event, and leave it the same event. */
const TOLERANCE = 0.15;
/** Seconds within which the server may take one back: the longest rollback. */
const MEMORY = 10;

export interface PredictedEvent extends WorldEvent {
  status: "predicted" | "confirmed" | "retracted";
  /** True the first time that an event is told of, whatever its status: when to play its sound. */
  isNew: boolean;
}

interface Entry {
  /** The id that it was first told with, which it keeps. */
  readonly id: string;
  event: WorldEvent;
  /** Whether the present prediction has it, and the server's id if that has it. */
  isPredicted: boolean;
  serverId?: string;
}

/** Pairs the events that a client predicts with those that the server sends. */
export class EventLedger {
  private entries: Entry[] = [];
  private readonly tolerance: number;

  constructor(
    private readonly tickRate: number,
    private readonly tell: (event: PredictedEvent) => void,
  ) {
    this.tolerance = Math.ceil(TOLERANCE * tickRate);
  }

  predict(event: WorldEvent): void {
    const entry = this.nearest(event, ({ isPredicted }) => !isPredicted);
    if (entry) Object.assign(entry, { event, isPredicted: true });
    else this.add({ id: event.id, event, isPredicted: true }, "predicted");
  }

  /** The ticks after this one are about to be predicted again. */
  rewind(tick: number): void {
    for (const entry of this.entries) entry.isPredicted &&= entry.event.tick <= tick;
  }

  receive(event: WorldEvent): void {
    if (event.name === "event.retracted") {
      // It often comes again at once, a little changed, so `settle` decides.
      const { id } = event.data as { id: string };
      const entry = this.entries.find(({ serverId }) => serverId === id);
      if (entry) entry.serverId = undefined;
      return;
    }
    const entry = this.nearest(event, ({ serverId }) => serverId === undefined);
    if (!entry)
      return this.add({ id: event.id, event, isPredicted: false, serverId: event.id }, "confirmed");
    Object.assign(entry, { event, serverId: event.id });
    this.tell({ ...event, id: entry.id, status: "confirmed", isNew: false });
  }

  /** Retracts what has not come by the time that the prediction, or the server, is past it. */
  settle(predictedTick: number, serverTick: number): void {
    const isWrong = ({ event, isPredicted, serverId }: Entry) =>
      serverId === undefined &&
      (event.tick + this.tolerance < (isPredicted ? serverTick : predictedTick) ||
        (!isPredicted && event.tick - this.tolerance > predictedTick));
    const wrong = this.entries.filter(isWrong);
    this.entries = this.entries.filter(
      (entry) => !isWrong(entry) && entry.event.tick > serverTick - MEMORY * this.tickRate,
    );
    for (const { event, id } of wrong)
      this.tell({ ...event, id, status: "retracted", isNew: false });
  }

  /** After the world has gone back to this tick, the later ones happen anew. */
  forgetConfirmedAfter(tick: number): void {
    this.entries = this.entries.filter(({ event, serverId }) => !serverId || event.tick <= tick);
  }

  private add(entry: Entry, status: "predicted" | "confirmed"): void {
    this.entries.push(entry);
    this.tell({ ...entry.event, status, isNew: true });
  }

  private nearest(event: WorldEvent, isFree: (entry: Entry) => boolean): Entry | undefined {
    let found;
    let least = this.tolerance + 1;
    for (const entry of this.entries) {
      const { actor, name, tick } = entry.event;
      const distance = Math.abs(tick - event.tick);
      if (distance < least && actor === event.actor && name === event.name && isFree(entry))
        [found, least] = [entry, distance];
    }
    return found;
  }
}
