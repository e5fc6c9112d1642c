// A handle of libanimd-sim, in an instance of its own.
import { SimulationError } from "../errors.js";
import { Instance, type Argument } from "../wasm/instance.js";
import binary from "../wasm/sim_binary.js";
import type { StructReader } from "../wasm/struct_reader.js";
import { FileCache, type Files } from "./files.js";
import { checkWhole, readRig, WIDE, type SimulationRig } from "./structs.js";

const LEVELS = ["debug", "info", "warning", "error"] as const;
export type LogLevel = (typeof LEVELS)[number];

export interface SimulationOptions {
  /** The script, its modules and its models. */
  files: Files;
  /** Gets `print`, warnings and script errors. By default they go to the console. */
  log?: (message: string, level: LogLevel) => void;
  /** As the daemon's `--limit`: `{ actors: 100, "lua-memory": "16MiB" }`. */
  limits?: Record<string, number | string>;
  /** The Lua instructions after which a callback is stopped: 100 million. `Infinity` is faster. */
  maxInstructions?: number;
  /** @internal Those of AnimdSimOptions. */
  flags?: number;
}

/** Holds any struct that a call fills in. */
const RESULT_SIZE = 256;

function logToConsole(message: string, level: LogLevel): void {
  console[level === "warning" ? "warn" : level](message);
}

/** @internal */
export class Handle {
  instance!: Instance;
  /** Where a call can be told to put its results. */
  result = 0;
  private address = 0;
  private limits = 0;
  private readonly rigs = new Map<number, SimulationRig>();
  private files?: FileCache;
  private lastFile = 0;
  private logged: [string, LogLevel][] = [];

  private constructor(private readonly options: SimulationOptions) {}

  static async create(options: SimulationOptions): Promise<Handle> {
    const handle = new Handle(options);
    const instance = await Instance.create(binary, {
      read_file: (path, size) => handle.readFile(path, size),
      log: (level, text) => void handle.logged.push([instance.text(text), LEVELS[level]]),
    });
    handle.instance = instance;
    handle.result = instance.allocate(RESULT_SIZE);
    const limits = Object.entries(options.limits ?? {}).map((limit) => limit.join("="));
    handle.limits = instance.copy(new TextEncoder().encode(limits.join(" ")), 1);
    return handle;
  }

  /** Calls animd_sim_NAME, and throws if it fails. */
  call(name: string, ...values: Argument[]): void {
    this.finish(this.attempt(this.address, name, values));
  }

  /** For a function whose last parameter points to its result. */
  get(name: string, ...values: Argument[]): StructReader {
    this.call(name, ...values, this.result);
    return this.instance.read(this.result);
  }

  /** For one whose last two point to an array and its length. */
  list<Item>(read: (item: StructReader) => Item, name: string, ...values: Argument[]): Item[] {
    const result = this.get(name, ...values, this.result + 4);
    const count = result.i32();
    return result.target().list(count, read, WIDE);
  }

  /** For one whose last two point to bytes and their number. Gives a copy. */
  bytes(name: string, ...values: Argument[]): Uint8Array {
    const result = this.get(name, ...values, this.result + 4);
    const size = result.i32();
    return this.instance.bytes(result.u32(), size).slice();
  }

  rigAt(address: number): SimulationRig {
    if (!this.rigs.has(address)) this.rigs.set(address, readRig(this.instance.read(address)));
    return this.rigs.get(address)!;
  }

  /** Loads, or reloads, with `loader`: "load" or another function that reads files. */
  async load(files: Files, loader: string, ...values: Argument[]): Promise<void> {
    if (this.files) throw new SimulationError("the last reload has not finished");
    const cache = (this.files = new FileCache(files));
    try {
      // A promised file seems absent at first, so new handles are tried until all have come.
      for (let isSettled = false; !isSettled; await cache.settle()) {
        const trial = this.newAddress();
        const error = this.attempt(trial, loader, values);
        isSettled = cache.isSettled;
        if (isSettled && !this.address) {
          this.address = trial;
          return this.finish(error);
        }
        this.instance.call("animd_sim_free", trial);
        this.logged = [];
      }
      this.rigs.clear();
      this.call(loader, ...values);
    } finally {
      this.files = undefined;
      this.instance.free(this.lastFile);
      this.lastFile = 0;
    }
  }

  /** The log waits until now, so that its listener can use the simulation, or throw. */
  private finish(error?: SimulationError): void {
    const { log = logToConsole } = this.options;
    for (const line of this.logged.splice(0)) log(...line);
    if (error) throw error;
  }

  private newAddress(): number {
    const { maxInstructions: most, flags } = this.options;
    const address = this.instance.call(
      "sim_new",
      this.limits,
      most === Infinity ? -1 : most === undefined ? 0 : checkWhole("maxInstructions", most, 1),
      flags,
    );
    if (!address) throw new SimulationError("there is no memory for a simulation");
    return address;
  }

  private attempt(address: number, name: string, values: Argument[]): SimulationError | undefined {
    const { instance } = this;
    if (!instance.call(`animd_sim_${name}`, address, ...values)) return undefined;
    return new SimulationError(instance.text(instance.call("animd_sim_error", address)));
  }

  private readFile(path: number, size: number): number {
    const { instance } = this;
    const contents = this.files?.read(instance.text(path));
    if (!contents) return 0;
    instance.free(this.lastFile);
    this.lastFile = instance.copy(contents, 1);
    instance.data.setUint32(size, contents.byteLength, true);
    return this.lastFile;
  }
}
