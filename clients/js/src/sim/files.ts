// Where a simulation's script, modules and models come from.
import { SimulationError } from "../errors.js";

export type FileContents = string | ArrayBuffer | ArrayBufferView;
type Found = FileContents | null | undefined;

/** By path. A function gives `undefined` for a file that there is not. */
export type Files =
  | Readonly<Record<string, FileContents>>
  | ReadonlyMap<string, FileContents>
  | ((path: string) => Found | PromiseLike<Found>);

function toBytes(path: string, found: Found): ArrayBufferView | undefined {
  if (found === undefined || found === null) return undefined;
  if (typeof found === "string") return new TextEncoder().encode(found);
  if (ArrayBuffer.isView(found)) return found;
  if (typeof found.byteLength === "number") return new Uint8Array(found);
  throw new SimulationError(`files: '${path}' must be a string, an ArrayBuffer or a typed array`);
}

function isPromise(found: unknown): found is PromiseLike<Found> {
  return typeof (found as PromiseLike<Found> | undefined)?.then === "function";
}

/** Asks for each file once. WebAssembly cannot wait, so a promised file is absent until `settle`. */
export class FileCache {
  private readonly known = new Map<string, ArrayBufferView | undefined>();
  private waiting: Promise<unknown>[] = [];

  constructor(private readonly files: Files) {}

  /** Never throws; `settle` does. */
  read(path: string): ArrayBufferView | undefined {
    if (!this.known.has(path)) {
      this.known.set(path, undefined);
      const keep = (found: Found) => void this.known.set(path, toBytes(path, found));
      try {
        const found = this.find(path);
        if (isPromise(found)) this.waiting.push(Promise.resolve(found).then(keep));
        else keep(found);
      } catch (error) {
        this.waiting.push(Promise.reject(error as Error));
      }
    }
    return this.known.get(path);
  }

  /** Whether every `read` since the last `settle` has had its true answer. */
  get isSettled(): boolean {
    return !this.waiting.length;
  }

  async settle(): Promise<void> {
    await Promise.all(this.waiting.splice(0));
  }

  private find(path: string): Found | PromiseLike<Found> {
    const { files } = this;
    if (typeof files === "function") return files(path);
    if (files instanceof Map) return files.get(path) as Found;
    return Object.hasOwn(files, path) ? (files as Record<string, Found>)[path] : undefined;
  }
}
