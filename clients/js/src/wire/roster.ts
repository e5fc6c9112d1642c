import type { Actor, Pose, Rig } from "../frame.js";
import { BitReader } from "./bits.js";
import { check, type ByteReader } from "./bytes.js";
import { Channels } from "./channels.js";
import { unpackPose } from "./packed.js";
import { readRawPose } from "./raw.js";
import { channelCount, readRest, readRig } from "./rig.js";

/** A few bytes can announce a large actor. This is some 27,000 actors of 67 joints. */
const MAX_CHANNELS = 2 ** 24;
const MAX_PERIOD = 65536;

/** Of a frame with mixed rates. */
interface Timing {
  tick: number;
  interval: number;
}

interface KnownRig {
  rig: Rig;
  /** Only in a packed stream. */
  rest?: Float32Array;
}

interface Member extends KnownRig {
  id: number;
  name: string;
  teleports: number;
  /** From its first packed record on. */
  channels?: Channels;
  /** With mixed rates, as its last record left it. */
  last?: Actor;
}

function readPose(reader: ByteReader, member: Member): Pose {
  if (!member.rest) return readRawPose(reader, member.rig);
  const bits = new BitReader(reader);
  const hasJustArrived = !member.channels;
  member.channels ??= new Channels(member.rest);
  member.channels.readSettings(bits);
  if (!hasJustArrived) member.channels.advance(bits);
  return unpackPose(member.channels.values, member.rig);
}

function readActor(reader: ByteReader, member: Member): Actor {
  const { id, name, rig, teleports } = member;
  return { id, name, rig, teleports, ...readPose(reader, member) };
}

function readMixedActor(reader: ByteReader, member: Member, { tick, interval }: Timing): Actor {
  const prefix = reader.varint();
  const [period, isWhole] = [prefix >>> 1, (prefix & 1) === 1];
  check(isWhole || member.last !== undefined, "an actor arrives without a whole record");
  if (prefix === 0 && member.last) return { ...member.last, teleports: member.teleports };
  check(period >= 1 && period <= MAX_PERIOD, "an actor's period is out of range");
  if (isWhole) member.channels = undefined;
  return (member.last = { ...readActor(reader, member), tick, interval: period * interval });
}

/** The rigs and actors that a stream has announced since its key frame. */
export class Roster {
  private readonly rigs: KnownRig[] = [];
  private readonly members = new Map<number, Member>();
  private channelTotal = 0;

  constructor(readonly isPacked: boolean) {}

  readChanges(reader: ByteReader): void {
    reader.list(() => this.addRig(reader));
    reader.list(() => this.depart(this.readMember(reader)));
    reader.list(() => this.arrive(reader));
    reader.list(() => (this.readMember(reader).teleports = reader.varint()));
  }

  readActors(reader: ByteReader, mixed?: Timing): Actor[] {
    const members = [...this.members.values()].sort((a, b) => a.id - b.id);
    return reader.repeat(members.length, (index) =>
      mixed ? readMixedActor(reader, members[index], mixed) : readActor(reader, members[index]),
    );
  }

  private addRig(reader: ByteReader): void {
    const rig = readRig(reader);
    this.rigs.push({ rig, rest: this.isPacked ? readRest(reader, rig) : undefined });
  }

  private readMember(reader: ByteReader): Member {
    const member = this.members.get(reader.varint());
    check(member !== undefined, "the roster names an actor that is not present");
    return member;
  }

  private depart(member: Member): void {
    this.members.delete(member.id);
    this.channelTotal -= channelCount(member.rig);
  }

  private arrive(reader: ByteReader): void {
    const id = reader.varint();
    const known = this.rigs.at(reader.varint());
    check(!this.members.has(id), "an actor arrives twice");
    check(known !== undefined, "an actor has an unknown rig");
    this.channelTotal += channelCount(known.rig);
    check(this.channelTotal <= MAX_CHANNELS, "the actors are too many to decode");
    this.members.set(id, { ...known, id, teleports: reader.varint(), name: reader.text() });
  }
}
