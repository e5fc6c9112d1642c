// Runs one of animd's WebAssembly modules. They need none of Emscripten's JavaScript.
import { fromBase64 } from "../base64.js";
import { AnimdError } from "../errors.js";
import { decompress } from "./lzma.js";
import { readText, StructReader } from "./struct_reader.js";

/** A text or a typed array is passed as a pointer to a copy, and a list as one to 32-bit words. */
export type Argument =
  number | bigint | string | ArrayBufferView | null | undefined | readonly Argument[];

export type Imports = Record<string, (...values: number[]) => number | void>;

type Export = (...values: (number | bigint)[]) => number;

const encoder = new TextEncoder();
const compiled = new Map<string, Promise<WebAssembly.Module>>();

const NOT_IMPLEMENTED = 52;
const refuse = () => NOT_IMPLEMENTED;

function exit(): never {
  throw new Error("it ran out of memory, or an assertion failed");
}

async function compile(binary: string): Promise<WebAssembly.Module> {
  if (!binary)
    throw new AnimdError("this package was built without its WebAssembly; build it with make wasm");
  return WebAssembly.compile(decompress(fromBase64(binary)));
}

/** Each has its own memory, which is collected with it. */
export class Instance {
  private readonly memory: { readonly buffer: ArrayBuffer };
  private readonly functions: Record<string, Export>;
  private view = new DataView(new ArrayBuffer(0));
  private failure?: AnimdError;

  private constructor(exports: object) {
    this.memory = (exports as { memory: WebAssembly.Memory }).memory;
    this.functions = exports as Record<string, Export>;
    this.call("_initialize");
  }

  /** `binary` is the default export of a *_binary.js. `imports` are its module "host". */
  static async create(binary: string, imports: Imports = {}): Promise<Instance> {
    if (!compiled.has(binary)) compiled.set(binary, compile(binary));
    const module = await compiled.get(binary)!;
    // The C library is linked to files and clocks, which nothing here has a use for.
    const system = new Proxy({}, { get: (_, name) => (name === "proc_exit" ? exit : refuse) });
    const { exports } = await WebAssembly.instantiate(module, {
      host: imports,
      env: { emscripten_notify_memory_growth: () => undefined },
      wasi_snapshot_preview1: system,
    });
    return new Instance(exports);
  }

  /** The copies of its arguments last until it returns. */
  call(name: string, ...values: Argument[]): number {
    const copies: number[] = [];
    try {
      return this.run(name, ...values.map((value) => this.pass(value, copies)));
    } finally {
      for (const copy of copies) this.free(copy);
    }
  }

  /** Zeroed, and aligned for any type. */
  allocate(size: number): number {
    const address = size < 2 ** 31 && this.run("module_allocate", size);
    if (!address) throw new AnimdError(`WebAssembly has no memory for ${size} more bytes`);
    return address;
  }

  free(address: number): void {
    if (!this.failure) this.run("module_free", address);
  }

  /** Free it when it is no longer needed. */
  copy(data: ArrayBufferView, spare = 0): number {
    const address = this.allocate(data.byteLength + spare);
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    this.bytes(address, bytes.length).set(bytes);
    return address;
  }

  // Memory moves as it grows, so any call can make the following views empty.

  get data(): DataView {
    if (this.view.buffer !== this.memory.buffer) this.view = new DataView(this.memory.buffer);
    return this.view;
  }

  bytes(address: number, size: number): Uint8Array {
    return new Uint8Array(this.memory.buffer, address, size);
  }

  floats(address: number, count: number): Float32Array {
    return new Float32Array(this.memory.buffer, address, count);
  }

  read(address: number): StructReader {
    return new StructReader(this.data, address);
  }

  text(address: number): string {
    return readText(this.memory.buffer, address);
  }

  private run(name: string, ...values: (number | bigint)[]): number {
    if (this.failure) throw this.failure;
    try {
      return this.functions[name](...values);
    } catch (cause) {
      // A trap leaves its memory half changed.
      throw (this.failure = new AnimdError(`WebAssembly has stopped: ${String(cause)}`, { cause }));
    }
  }

  private pass(value: Argument, copies: number[]): number | bigint {
    if (typeof value === "number" || typeof value === "bigint") return value;
    if (value === undefined || value === null) return 0;
    if (typeof value === "string" && value.includes("\0"))
      throw new AnimdError(`a text cannot have a NUL in it: ${JSON.stringify(value)}`);
    const data =
      typeof value === "string"
        ? encoder.encode(value)
        : ArrayBuffer.isView(value)
          ? value
          : Uint32Array.from(value, (item) => Number(this.pass(item, copies)));
    copies.push(this.copy(data, 1));
    return copies[copies.length - 1];
  }
}
