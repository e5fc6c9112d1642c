import type { Quaternion, Vector } from "./frame.js";
import type { ParamValue } from "./results.js";
import { ByteWriter } from "./wire/writer.js";

export interface BulkChange {
  /** `true` fires a trigger. */
  params?: Record<string, ParamValue>;
  position?: Vector;
  rotation?: Quaternion;
  /** A displacement in world space, from `position` if there is one. */
  move?: Vector;
  teleport?: boolean;
}

const [F32, F64, BOOL, VECTOR] = [0, 1, 2, 3];
const MAX_PARAMS = 255;

/** A param that the message names, and its value in each entry that has one. */
interface Column {
  name: string;
  type: number;
  values: ParamValue[];
}

interface Entry extends Omit<BulkChange, "params"> {
  id: number;
}

function typeOf(value: ParamValue): number {
  if (typeof value === "number") return Math.fround(value) === value ? F32 : F64;
  return typeof value === "boolean" ? BOOL : VECTOR;
}

function checkLength(what: string, numbers: unknown, length: number): void {
  if (numbers !== undefined && !(Array.isArray(numbers) && numbers.length === length)) {
    throw new TypeError(`${what} must be an array of ${length} numbers`);
  }
}

function checkChange(id: number, change: BulkChange): void {
  if (id !== id >>> 0) throw new TypeError("an actor's id is the number that actor.spawn gave");
  checkLength("position", change.position, 3);
  checkLength("rotation", change.rotation, 4);
  checkLength("move", change.move, 3);
  for (const [name, value] of Object.entries(change.params ?? {})) {
    if (typeOf(value) === VECTOR)
      checkLength(`param '${name}', if no number or boolean,`, value, 3);
  }
}

function writeValue(out: ByteWriter, type: number, value: ParamValue): void {
  if (Array.isArray(value)) value.forEach((number) => out.f32(number));
  else if (typeof value === "boolean") out.u8(Number(value));
  else if (type === F32) out.f32(value);
  else out.f64(value);
}

function writeEntry(out: ByteWriter, entry: Entry, row: number, columns: Column[]): void {
  out.u32(entry.id);
  const { position, rotation, teleport, move } = entry;
  out.u8((position ? 1 : 0) | (rotation ? 2 : 0) | (teleport ? 4 : 0) | (move ? 8 : 0));
  for (const numbers of [position, rotation, move]) numbers?.forEach((number) => out.f32(number));
  const present = new Array<number>((columns.length + 7) >> 3).fill(0);
  columns.forEach(({ values }, i) => (present[i >> 3] |= Number(row in values) << (i & 7)));
  out.raw(present);
  for (const { type, values } of columns) {
    if (row in values) writeValue(out, type, values[row]);
  }
}

/** Changes to many actors of one world, for `Client.callBulk`. A mistake refuses them all. */
export class Bulk {
  private readonly columns = new Map<string, Column>();
  private readonly entries: Entry[] = [];

  /** With a `tick` it waits for that, or rolls the world back, as `actor.set` does. */
  constructor(
    readonly world = "main",
    readonly tick?: number,
  ) {
    if (tick !== undefined && !(Number.isSafeInteger(tick) && tick >= 0)) {
      throw new TypeError("a tick is a whole number from 0");
    }
  }

  /** As `actor.set`, for the actor with this id. Vectors are copied. */
  set(id: number, change: BulkChange): this {
    checkChange(id, change);
    const { params = {}, position, rotation, move, teleport } = change;
    for (const [name, value] of Object.entries(params)) {
      const { values } = this.columnFor(name, typeOf(value));
      values[this.entries.length] = Array.isArray(value) ? [...value] : value;
    }
    this.entries.push({
      id,
      position: position && [...position],
      rotation: rotation && [...rotation],
      move: move && [...move],
      teleport,
    });
    return this;
  }

  /** The message, for a transport of your own. With `request` 0, only a failure is answered. */
  encode(request = 0): Uint8Array {
    const columns = [...this.columns.values()];
    if (columns.length > MAX_PARAMS) {
      throw new RangeError(`a bulk message can name ${MAX_PARAMS} params at most`);
    }
    const out = new ByteWriter();
    out.raw([2, 1, Number(this.tick !== undefined), 0]);
    out.u32(request);
    out.text(this.world);
    if (this.tick !== undefined) {
      out.u32(this.tick % 2 ** 32);
      out.u32(Math.floor(this.tick / 2 ** 32));
    }
    out.u8(columns.length);
    for (const { name, type } of columns) {
      out.text(name);
      out.u8(type);
    }
    out.varint(this.entries.length);
    this.entries.forEach((entry, row) => writeEntry(out, entry, row, columns));
    return out.finish();
  }

  /** Two characters may give one name two kinds. Numbers share a column, as wide as they need. */
  private columnFor(name: string, type: number): Column {
    const key = `${type === F64 ? F32 : type} ${name}`;
    const column = this.columns.get(key) ?? { name, type, values: [] };
    if (type === F64) column.type = F64;
    this.columns.set(key, column);
    return column;
  }
}
