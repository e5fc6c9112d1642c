// animd's simulation, in WebAssembly. It gives the same bits as the daemon.
import { toBase64 } from "../base64.js";
import { SimulationError } from "../errors.js";
import { JOINT_STRIDE, type Actor } from "../frame.js";
import type { Method, Params } from "../methods.js";
import type { Hit, Json, LayerState, ParamValue, WorldEvent } from "../results.js";
import type { Argument } from "../wasm/instance.js";
import type { StructReader } from "../wasm/struct_reader.js";
import type { Files } from "./files.js";
import { Handle, type SimulationOptions } from "./handle.js";
import * as structs from "./structs.js";
import type { SimulationRig, UnposedActor } from "./structs.js";

/** The methods that change a world. */
export type InputMethod = {
  [Name in Method]: "tick" extends keyof Params<Name>
    ? string extends keyof Params<Name>
      ? never
      : Name
    : never;
}[Method];

const SPACES = ["local", "model", "world"] as const;
export type PoseSpace = (typeof SPACES)[number];

/** A number would be taken for an address. */
function checkName(name?: string): string | undefined {
  if (name === undefined || typeof name === "string") return name;
  throw new SimulationError(`a name must be a string, not ${String(name)}`);
}

function sum<Item>(items: readonly Item[], count: (item: Item) => number): number {
  return items.reduce((total, item) => total + count(item), 0);
}

export class Simulation {
  /** @internal */
  readonly handle: Handle;
  private buffer = { address: 0, floats: 0 };

  /** @internal */
  constructor(
    handle: Handle,
    private readonly script: string,
    private files: Files,
  ) {
    this.handle = handle;
  }

  /** Starts the world of a script or a model at tick 0. `script` is its path in `files`. */
  static async load(script: string, options: SimulationOptions): Promise<Simulation> {
    if (!options?.files) throw new SimulationError("a simulation needs the option `files`");
    const simulation = new Simulation(await Handle.create(options), script, options.files);
    await simulation.reload();
    return simulation;
  }

  /** A hot reload: the world goes on under the new script, or under the old one if this throws. */
  async reload(files = this.files): Promise<void> {
    await this.handle.load(files, "load", checkName(this.script));
    this.files = files;
  }

  /** Any method of the protocol that changes a world, such as `actor.spawn` or `actor.set`. */
  input<Name extends InputMethod>(method: Name, params: Params<Name>): void {
    this.handle.call("input", checkName(method), JSON.stringify(params ?? {}));
  }

  /** Gives the events of those ticks. `states` adds each `state.change`. */
  step(ticks = 1, { states = false } = {}): WorldEvent[] {
    this.handle.call("step", structs.checkWhole("ticks", ticks, 0));
    return this.handle.list(structs.readEvent, "events", Number(states));
  }

  get tick(): number {
    return this.clock().tick;
  }

  /** Seconds. */
  get time(): number {
    return this.clock().time;
  }

  get tickRate(): number {
    return this.clock().tickRate;
  }

  /** Of all the world's state, as `world.get` gives it. */
  hash(): string {
    return this.handle.get("hash").u64().toString(16).padStart(16, "0");
  }

  /** One for each of the script's characters. */
  rigs(): SimulationRig[] {
    const result = this.handle.get("rigs", this.handle.result + 4);
    const [count, first] = [result.i32(), result.u32()];
    return Array.from({ length: count }, (_, i) => this.handle.rigAt(first + i * structs.RIG_SIZE));
  }

  /** With its pose, as in a frame of a subscription. */
  actor(name: string): Actor {
    return this.actors([name])[0];
  }

  /** By default all, in the order in which they were spawned. */
  actors(names?: readonly string[]): Actor[] {
    const found = this.find(names);
    const jointCount = sum(found, ({ rig }) => rig.jointNames.length);
    const scalarCount = sum(found, ({ rig }) => rig.morphNames.length + rig.curveNames.length);
    const listed = found.map(({ name }) => name);
    const all = this.pose(listed, found.length, "local", jointCount, scalarCount).slice();
    let [joint, scalar] = [0, jointCount * JOINT_STRIDE];
    return found.map((actor) => ({
      ...actor,
      joints: all.subarray(joint, (joint += actor.rig.jointNames.length * JOINT_STRIDE)),
      morphs: all.subarray(scalar, (scalar += actor.rig.morphNames.length)),
      curves: all.subarray(scalar, (scalar += actor.rig.curveNames.length)),
    }));
  }

  /**
   * The `joints` of all actors, one after another in the order of `actors()`. It is the fast way to
   * read a crowd, since nothing is copied: the array lasts only until the next call of any method.
   */
  poses(space: PoseSpace = "local"): Float32Array {
    const result = this.handle.get("actors", this.handle.result + 4);
    const [count, list] = [result.i32(), result.target()];
    const names = new Uint32Array(count);
    let jointCount = 0;
    for (let i = 0; i < count; i++) {
      names[i] = list.u32();
      jointCount += this.handle.rigAt(list.u32()).jointNames.length;
      list.address += structs.ACTOR_SIZE - 8;
    }
    return this.pose(names, count, space, jointCount, 0);
  }

  param(actor: string, name: string): ParamValue {
    return structs.readParam(this.handle.get("param", checkName(actor), checkName(name)))[1];
  }

  /** An actor's, or the world's. */
  vars(actor?: string): Record<string, Json> {
    return JSON.parse(this.handle.get("vars", checkName(actor)).text()) as Record<string, Json>;
  }

  /** Of a layer; by default the first. */
  state(actor: string, layer?: string): Omit<LayerState, "leader"> {
    return structs.readState(this.handle.get("state", checkName(actor), checkName(layer)));
  }

  /** Its time scale, and its mover's state. */
  motion(actor: string): structs.Motion {
    return structs.readMotion(this.handle.get("motion", checkName(actor)));
  }

  /** The nearest hit comes first. */
  raycast(query: structs.RaycastQuery): Hit[] {
    return this.handle.list(structs.readHit, "query", structs.writeQuery("raycast", query));
  }

  sweep(query: structs.SweepQuery): Hit[] {
    return this.handle.list(structs.readHit, "query", structs.writeQuery("sweep", query));
  }

  overlap(query: structs.OverlapQuery): Hit[] {
    return this.handle.list(structs.readHit, "query", structs.writeQuery("overlap", query));
  }

  /** The `state` of actor.export, which the input "actor.import" takes. */
  export(actor: string): string {
    return toBase64(this.handle.bytes("export", checkName(actor)));
  }

  /** Gives a number for `restore`. It lasts until it is released, or the script is reloaded. */
  snapshot(): number {
    return this.handle.get("snapshot").i32();
  }

  restore(snapshot: number): void {
    this.handle.call("restore", structs.checkWhole("snapshot", snapshot, 1));
  }

  release(snapshot: number): void {
    this.handle.call("release", structs.checkWhole("snapshot", snapshot, 1));
  }

  private clock() {
    const clock = this.handle.get("clock");
    return { tick: clock.i64(), time: clock.f64(), tickRate: clock.f64() };
  }

  private find(names?: readonly string[]): UnposedActor[] {
    const read = (from: StructReader) =>
      structs.readActor(from, (address) => this.handle.rigAt(address));
    if (!names) return this.handle.list(read, "actors");
    return structs.checkNames("actors", names).map((name) => read(this.handle.get("actor", name)));
  }

  /** The joints, and then the scalars. */
  private pose(names: Argument, count: number, space: PoseSpace, joints: number, scalars: number) {
    if (!SPACES.includes(space))
      throw new SimulationError(`no space '${space}'; there are: ${SPACES.join(", ")}`);
    const { instance } = this.handle;
    const floats = joints * JOINT_STRIDE + scalars;
    if (floats > this.buffer.floats) {
      const address = instance.allocate(floats * 4);
      instance.free(this.buffer.address);
      this.buffer = { address, floats };
    }
    const { address } = this.buffer;
    const scalarsAt = scalars && address + joints * JOINT_STRIDE * 4;
    const where = [address, joints, scalarsAt, scalars];
    this.handle.call("poses", names, count, SPACES.indexOf(space), ...where);
    return instance.floats(address, floats);
  }
}
