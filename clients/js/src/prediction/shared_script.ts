import { fromBase64 } from "../base64.js";
import type { Client } from "../client.js";
import type { SimulationOptions } from "../sim/handle.js";
import { Simulation } from "../sim/simulation.js";

/** ANIMD_SIM_PREDICTING. */
export const PREDICTING = 1;

/** Loads the files that a world's script shares, and keeps them for its next version. */
export class SharedScript {
  /** By their hashes. */
  private files = new Map<string, Uint8Array>();

  constructor(
    private readonly client: Client,
    private readonly world: string,
    private readonly log: SimulationOptions["log"],
  ) {}

  /** `hash` is that of the version which was loaded. */
  async load(): Promise<{ simulation: Simulation; hash: string }> {
    const { script, files } = await this.client.call("prediction.script", { world: this.world });
    const kept = new Map<string, Uint8Array>();
    for (const { hash } of files) kept.set(hash, this.files.get(hash) ?? (await this.fetch(hash)));
    this.files = kept;
    const simulation = await Simulation.load(files[0].name, {
      files: Object.fromEntries(files.map(({ name, hash }) => [name, kept.get(hash)!])),
      flags: PREDICTING,
      log: this.log,
    });
    return { simulation, hash: script };
  }

  private async fetch(hash: string): Promise<Uint8Array> {
    const ask = (offset: number) =>
      this.client.call("prediction.file", { world: this.world, hash, offset });
    const { size, data } = await ask(0);
    const first = fromBase64(data);
    const contents = new Uint8Array(size);
    contents.set(first);
    // One at a time, so that frames and replies do not wait behind the whole file.
    for (let offset = first.length; offset < size; offset += first.length)
      contents.set(fromBase64((await ask(offset)).data), offset);
    return contents;
  }
}
