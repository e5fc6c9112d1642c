// Full hair from guides: splines, followers and ribbons. clients/c/hair.c does the same.
import type { Quaternion, Vector } from "./frame.js";

/** The guide strands of one `hair` part of one actor. */
export interface Hair {
  /** The actor's name and id. */
  readonly actor: string;
  readonly id: number;
  readonly teleports: number;
  readonly part: string;
  /** Empty if it is on the actor itself. */
  readonly joint: string;
  /** These three take `positions` into the world. */
  readonly position: Vector;
  readonly rotation: Quaternion;
  readonly scale: number;
  readonly strandCount: number;
  /** Kept for each strand. One that has fewer, as `counts` says, repeats its tip. */
  readonly points: number;
  readonly counts: Uint8Array;
  /** The two strands that are nearest to each. */
  readonly neighbours: Int32Array;
  /** Three numbers for each point, in metres along the joint's axes. */
  readonly positions: Float32Array;
}

export interface HairLook {
  /** Strands for each guide, besides itself. */
  followers: number;
  /** Points along each strand, 2 at least. */
  samples: number;
  /** From 0 to 1: how far toward a guide's neighbours its followers go. */
  spread: number;
  /** Metres by which they stray besides. */
  scatter: number;
  /** Metres, at the root. */
  width: number;
  /** The part of the width that is lost by the tip. */
  taper: number;
}

export const DEFAULT_HAIR_LOOK: Readonly<HairLook> = {
  followers: 4,
  samples: 24,
  spread: 1,
  scatter: 0.002,
  width: 0.001,
  taper: 0.8,
};

/** Numbers to a vertex: its position (3), tangent (3), 0 to 1 along, and -1 or 1 across. */
export const RIBBON_STRIDE = 8;

/** The shortest follower, as a part of its guides' length. */
const MIN_FOLLOWER_LENGTH = 0.8;

/** How one drawn strand is made from a guide and its two neighbours. */
export interface Follower {
  guides: Vector;
  weights: Vector;
  offset: Vector;
  length: number;
}

/** Gives numbers from 0 to 1. */
export function randomFrom(state: number): () => number {
  return () => {
    let x = (state = (state + 0x9e3779b9) | 0);
    x = Math.imul(x ^ (x >>> 16), 0x21f0aaad);
    x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
    return ((x ^ (x >>> 15)) >>> 8) / 2 ** 24;
  };
}

/** The guides come first, and then one follower of each in turn, so any start covers the head. */
export function followerOf(hair: Hair, look: HairLook, strand: number): Follower {
  const guide = strand % hair.strandCount;
  const guides: Vector = [guide, hair.neighbours[2 * guide], hair.neighbours[2 * guide + 1]];
  if (strand === guide) return { guides, weights: [1, 0, 0], offset: [0, 0, 0], length: 1 };
  const random = randomFrom(strand);
  const pair = [random(), random()];
  const [u, v] = pair.map((each) => look.spread * (pair[0] + pair[1] > 1 ? 1 - each : each));
  const offset = guides.map(() => look.scatter * (2 * random() - 1)) as Vector;
  const length = MIN_FOLLOWER_LENGTH + (1 - MIN_FOLLOWER_LENGTH) * random();
  return { guides, weights: [1 - u - v, u, v], offset, length };
}

/** Adds `weight` times the Catmull-Rom spline of a guide, `along` the way from root to tip. */
function addSpline(hair: Hair, guide: number, along: number, weight: number, sum: Vector): void {
  const p = hair.positions;
  const last = hair.counts[guide] - 1;
  const span = Math.min(Math.floor(along * last), last - 1);
  const t = along * last - span;
  for (let axis = 0, i = 3 * (guide * hair.points + span); axis < 3; axis++, i++) {
    const chord = p[i + 3] - p[i];
    const leaving = span > 0 ? (p[i + 3] - p[i - 3]) / 2 : chord;
    const arriving = span + 1 < last ? (p[i + 6] - p[i]) / 2 : chord;
    const cubic = leaving + arriving - 2 * chord;
    sum[axis] += weight * (p[i] + t * (leaving + t * (chord - leaving - cubic + t * cubic)));
  }
}

function cross(a: Vector | Quaternion, b: Vector, out: Vector): Vector {
  out[0] = a[1] * b[2] - a[2] * b[1];
  out[1] = a[2] * b[0] - a[0] * b[2];
  out[2] = a[0] * b[1] - a[1] * b[0];
  return out;
}

function dot(a: Vector, b: Vector): number {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

function vectors(count: number): Vector[] {
  return Array.from({ length: count }, () => [0, 0, 0]);
}

/** The guides and their followers as smooth curves in the world, `samples` points to each. */
export function growHair(
  hair: Hair,
  look: HairLook,
  out = new Float32Array(3 * hair.strandCount * (1 + look.followers) * look.samples),
): Float32Array {
  const { position, rotation, scale } = hair;
  const [point, once, twice] = vectors(3);
  for (let strand = 0, at = 0; strand < hair.strandCount * (1 + look.followers); strand++) {
    const { guides, weights, offset, length } = followerOf(hair, look, strand);
    for (let i = 0; i < look.samples; i++) {
      const along = (length * i) / (look.samples - 1);
      for (let axis = 0; axis < 3; axis++) point[axis] = offset[axis];
      for (let source = 0; source < 3; source++) {
        if (weights[source]) addSpline(hair, guides[source], along, weights[source], point);
      }
      cross(rotation, cross(rotation, point, once), twice);
      for (let axis = 0; axis < 3; axis++) {
        const turned = point[axis] + 2 * (rotation[3] * once[axis] + twice[axis]);
        out[at++] = position[axis] + scale * turned;
      }
    }
  }
  return out;
}

/** Returns false, and leaves `out` as it was, if it is too short to have a direction. */
function normalize(v: Vector, leastSquare: number, out: Vector): boolean {
  const square = dot(v, v);
  if (!(square > leastSquare)) return false;
  for (let axis = 0; axis < 3; axis++) out[axis] = v[axis] / Math.sqrt(square);
  return true;
}

/** Across both the strand and the line of sight. Where those are one, it keeps the last `side`. */
function turnToFace(tangent: Vector, toEye: Vector, side: Vector, spare: Vector): void {
  if (normalize(cross(tangent, toEye, spare), 1e-8 * dot(toEye, toEye), side)) return;
  const depth = dot(side, toEye) / Math.max(dot(toEye, toEye), 1e-30);
  for (let axis = 0; axis < 3; axis++) spare[axis] = side[axis] - depth * toEye[axis];
  normalize(spare, 1e-8, side);
}

/** Two vertices for each point of `growHair`, which make tapering ribbons that face `eye`. */
export function hairRibbons(
  points: Float32Array,
  look: HairLook,
  eye: Vector,
  out = new Float32Array((2 * RIBBON_STRIDE * points.length) / 3),
): Float32Array {
  const last = look.samples - 1;
  const [tangent, side, toEye, spare] = vectors(4);
  for (let at = 0, next = 0; at < points.length; at += 3) {
    const i = (at / 3) % look.samples;
    if (i === 0)
      [tangent[0], tangent[1], tangent[2], side[0], side[1], side[2]] = [0, 1, 0, 0.8, 0.36, 0.48];
    for (let axis = 0, p = at; axis < 3; axis++, p++) {
      spare[axis] = points[i < last ? p + 3 : p] - points[i > 0 ? p - 3 : p];
      toEye[axis] = eye[axis] - points[p];
    }
    normalize(spare, 1e-30, tangent);
    turnToFace(tangent, toEye, side, spare);
    const halfWidth = (look.width / 2) * (1 - look.taper * (i / last) ** 2);
    for (let edge = -1; edge <= 1; edge += 2, next += RIBBON_STRIDE) {
      for (let axis = 0; axis < 3; axis++) {
        out[next + axis] = points[at + axis] + edge * halfWidth * side[axis];
        out[next + 3 + axis] = tangent[axis];
      }
      out[next + 6] = i / last;
      out[next + 7] = edge;
    }
  }
  return out;
}

/** The triangles of those ribbons, anticlockwise as the eye sees them. They never change. */
export function hairIndices(strandCount: number, { samples }: HairLook): Uint32Array {
  const corners = [0, 1, 2, 2, 1, 3];
  return new Uint32Array(6 * strandCount * (samples - 1)).map((_, i) => {
    const quad = Math.floor(i / 6);
    return 2 * (quad + Math.floor(quad / (samples - 1))) + corners[i % 6];
  });
}
