// Decodes and evaluates recipes, with the C client's decoder as WebAssembly. It is imported only
// for that format. The structs are those of clients/c/animd.h and src/playback/playback.h.
import { recipesOf, type Played, type Recipes } from "./blend.js";
import { DecodeError } from "./errors.js";
import { JOINT_STRIDE, type Actor, type Frame, type Pose, type Rig } from "./frame.js";
import type { Hair } from "./hair.js";
import type { Quaternion, Vector } from "./protocol.js";
import { Instance } from "./wasm/instance.js";
import binary from "./wasm/recipes_binary.js";
import type { StructReader } from "./wasm/struct_reader.js";

const PLACEMENT_FLOATS = 7;
const [FLAGS_AT, MIXED_RATES] = [3, 4];

function readVector(from: StructReader): Vector {
  return [from.f32(), from.f32(), from.f32()];
}

function readRotation(from: StructReader): Quaternion {
  return [from.f32(), from.f32(), from.f32(), from.f32()];
}

function readPlace(from: StructReader): Played["heads"][number] {
  return { position: readVector(from), rotation: readRotation(from), scale: from.f32() };
}

function readRig(from: StructReader): Rig {
  const character = from.text();
  const [joints, morphs, curves, parents] = from.list(4, () => from.target());
  const [jointCount, morphCount, curveCount] = from.list(3, () => from.i32());
  return {
    character,
    hasRootMotion: from.i32() !== 0,
    scale: from.f32(),
    jointNames: joints.list(jointCount, () => joints.text()),
    morphNames: morphs.list(morphCount, () => morphs.text()),
    curveNames: curves.list(curveCount, () => curves.text()),
    parents: parents.list(jointCount, () => parents.i32()),
  };
}

function floatsOf({ jointNames, morphNames, curveNames }: Rig): number {
  return JOINT_STRIDE * jointNames.length + morphNames.length + curveNames.length;
}

/** Decodes the frames of one subscription whose format is "recipe". */
export class RecipeDecoder {
  /** By the address of the character's name, since the last key frame. */
  private readonly rigs = new Map<number, Rig>();
  /** Of the last frame's actors, by id. */
  private names = new Map<number, string>();
  private isMixed = false;

  private constructor(private readonly module: Instance) {}

  static async create(): Promise<RecipeDecoder> {
    return new RecipeDecoder(await Instance.create(binary));
  }

  /** The next compiled character that the last frame lacks. Its actors were left out. */
  get missing(): { hash: string; character: string } | undefined {
    const from = this.module.read(this.module.call("recipes_missing"));
    const hash = from.textOrNull();
    return hash === null ? undefined : { hash, character: from.text() };
  }

  /** @throws DecodeError, after which only a key frame will decode. */
  decode(message: Uint8Array): Frame {
    const address = this.module.call("recipes_decode", message, message.length);
    if (!address) throw new DecodeError(this.error());
    this.isMixed = (message[FLAGS_AT] & MIXED_RATES) !== 0;
    return this.readFrame(this.module.read(address));
  }

  /** Takes the bytes of the one that is missing, and gives the last frame again. */
  define(bytes: Uint8Array): { frame: Frame; error?: DecodeError } {
    const address = this.module.call("recipes_define", bytes, bytes.length);
    const [frame, problem] = [this.readFrame(this.module.read(address)), this.error()];
    return problem ? { frame, error: new DecodeError(problem) } : { frame };
  }

  private error(): string {
    return this.module.text(this.module.call("recipes_error"));
  }

  private readFrame(from: StructReader): Frame {
    const [world, actorList] = [from.text(), from.target()];
    const [tick, time, tickRate] = [from.i64(), from.f64(), from.f64()];
    const [count, subscription, epoch, sequence, interval, size, key, heads] = from.list(8, () =>
      from.u32(),
    );
    const [hairList, recipes] = [from.target(), from.target()];
    if (!recipes.address) throw new DecodeError("the frame is not one of recipes");
    if (key) {
      this.rigs.clear();
      this.names.clear();
    }
    const actors = actorList.list(count, () => this.readActor(actorList, tick), 8);
    this.names = new Map(actors.map(({ id, name }) => [id, name]));
    const hair = hairList.list(heads, () => this.readHair(hairList));
    const header = { world, subscription, epoch, sequence, tick, time, tickRate, interval, size };
    const frame = { ...header, isKey: key !== 0, actors, ...(heads > 0 && { hair }) };
    recipesOf.set(frame, this.recipesAt(recipes.u32(), recipes.u32()));
    return frame;
  }

  private readActor(from: StructReader, tick: number): Actor {
    const [nameAt, rigAt, jointsAt] = from.list(5, () => from.u32());
    const rootMotion = {
      position: [from.f64(), from.f64(), from.f64()] as Vector,
      yaw: from.f64(),
    };
    const [id, teleports] = [from.u32(), from.u32()];
    const [position, rotation, timing] = [readVector(from), readRotation(from), from.u32()];
    const name = this.names.get(id) ?? this.module.text(nameAt);
    const rig = this.rigAt(rigAt);
    const pose = { position, rotation, ...this.readJoints(jointsAt, rig), rootMotion };
    const actor = { id, name, rig, teleports, ...pose };
    return this.isMixed
      ? { ...actor, tick: tick - (timing & 0xffff), interval: timing >>> 16 }
      : actor;
  }

  private rigAt(address: number): Rig {
    const key = this.module.data.getUint32(address, true);
    const rig = this.rigs.get(key) ?? readRig(this.module.read(address));
    this.rigs.set(key, rig);
    return rig;
  }

  private readJoints(address: number, rig: Rig): Pick<Pose, "joints" | "morphs" | "curves"> {
    const floats = this.module.floats(address, floatsOf(rig));
    const morphs = JOINT_STRIDE * rig.jointNames.length;
    const curves = morphs + rig.morphNames.length;
    return {
      joints: floats.slice(0, morphs),
      morphs: floats.slice(morphs, curves),
      curves: floats.slice(curves),
    };
  }

  private readHair(from: StructReader): Hair {
    const [actor, part, joint] = from.list(3, () => from.text());
    const [positions, counts, neighbours, strandCount, points, id, teleports] = from.list(7, () =>
      from.u32(),
    );
    return {
      ...{ actor, id, teleports, part, joint, strandCount, points },
      ...readPlace(from),
      counts: this.module.bytes(counts, strandCount).slice(),
      neighbours: new Int32Array(this.module.bytes(neighbours, 8 * strandCount).slice().buffer),
      positions: this.module.floats(positions, 3 * strandCount * points).slice(),
    };
  }

  private recipesAt(playback: number, generation: number): Recipes {
    return {
      keep: (seconds) => void this.module.call("recipes_keep", playback, seconds),
      sample: (actor, tick) => {
        const address = this.module.call("recipes_sample", playback, generation, actor.id, tick);
        return address ? this.readPlayed(this.module.read(address), actor) : undefined;
      },
    };
  }

  private readPlayed(from: StructReader, actor: Actor): Played | undefined {
    const [pose, places, floats, heads] = [from.target(), from.target(), from.i32(), from.i32()];
    if (floats !== PLACEMENT_FLOATS + floatsOf(actor.rig)) return undefined;
    const rootMotion = { position: [from.f64(), 0, from.f64()] as Vector, yaw: from.f64() };
    const [position, rotation] = [readVector(pose), readRotation(pose)];
    const joints = this.readJoints(pose.address, actor.rig);
    return {
      actor: { ...actor, position, rotation, ...joints, rootMotion },
      heads: places.list(heads, readPlace),
    };
  }
}
