import type { Actor } from "../frame.js";
import type { WorldEvent } from "../results.js";
import type { Simulation } from "../sim/simulation.js";

export interface Input {
  readonly tick: number;
  readonly method: string;
  readonly params: object;
}

/** What `prediction.check` calls a state: its last four bytes. */
export function checksumOf(state: Uint8Array): string {
  const view = new DataView(state.buffer, state.byteOffset, state.length);
  return view
    .getUint32(state.length - 4, true)
    .toString(16)
    .padStart(8, "0");
}

/** The tick after the present one, as it will be if no more inputs come. */
interface Outlook {
  actors: Actor[];
  events: WorldEvent[];
}

/**
 * Runs a simulation on from the server's last state, with the inputs since. It knows neither the
 * network nor the time.
 *
 * An input for the present tick is first felt in the next. So that it shows at once, that tick is
 * run early, and again if another input comes.
 */
export class Predictor {
  /** The present. */
  tick = 0;
  /** Their poses in it. */
  actors: Actor[] = [];
  /** Of each tick since the server's, after its inputs. */
  private readonly states = new Map<number, Uint8Array>();
  private outlook?: Outlook;

  /** @param inputs Which the caller adds to, once `apply` has taken one. */
  constructor(
    readonly simulation: Simulation,
    private readonly inputs: ReadonlySet<Input>,
    private readonly raise: (event: WorldEvent) => void,
  ) {}

  /** The poses of the tick after the present. */
  get nextActors(): Actor[] {
    return this.lookAhead().actors;
  }

  stateAt(tick: number): Uint8Array | undefined {
    return this.states.get(tick);
  }

  /** Of the latest ticks. */
  checksums(count: number): string[] {
    return [...this.states.values()].slice(-count).map(checksumOf);
  }

  forgetBefore(tick: number): void {
    for (const kept of this.states.keys()) if (kept < tick) this.states.delete(kept);
  }

  /** Throws, and changes nothing, if the simulation refuses it. */
  apply(method: string, params: object): void {
    if (this.outlook) this.load(this.states.get(this.tick)!);
    this.outlook = undefined;
    this.simulation.input(method as "actor.set", params as never);
    this.save();
  }

  /** Goes back, or on, to that state of that tick. */
  restart(state: Uint8Array, tick: number): void {
    this.load(state);
    this.states.clear();
    this.states.set(tick, state);
    [this.tick, this.outlook] = [tick, undefined];
    this.actors = this.simulation.actors();
  }

  advanceTo(tick: number): void {
    if (tick <= this.tick) return;
    const events: WorldEvent[] = [];
    while (this.tick < tick) {
      const { outlook } = this;
      events.push(...(outlook?.events ?? this.simulation.step()));
      this.outlook = undefined;
      if (++this.tick === tick) this.actors = outlook?.actors ?? this.simulation.actors();
      for (const input of this.inputs) if (input.tick === this.tick) this.applyAgain(input);
      this.save();
    }
    // Last, since a listener may give an input.
    for (const event of events) this.raise(event);
  }

  private load(state: Uint8Array): void {
    this.simulation.handle.call("load_prediction", state, state.length);
  }

  private save(): void {
    this.states.set(this.tick, this.simulation.handle.bytes("save_prediction"));
  }

  private lookAhead(): Outlook {
    if (this.outlook) return this.outlook;
    const events = this.simulation.step();
    return (this.outlook = { events, actors: this.simulation.actors() });
  }

  private applyAgain({ method, params }: Input): void {
    try {
      this.simulation.input(method as "actor.set", params as never);
    } catch {
      // It no longer fits, as when its actor has gone. The server refuses it too.
    }
  }
}
