// What the page and the game server say to each other.

export type Point = [x: number, y: number, z: number];

export interface Level {
  radius: number;
  blocks: { centre: { x: number; z: number }; radius: number; height: number }[];
}

/** The server's first message. */
export interface Welcome {
  actor: string;
  /** Where animd's stream is relayed to this player. */
  stream: string;
  shoulder: Point;
}

export interface Fighter {
  actor: string;
  name: string;
  colour: string;
  kills: number;
  health: number;
  shielded: boolean;
  loaded: boolean;
}

/** Every later one. */
export interface Scoreboard {
  goal: number;
  seconds: number;
  winner: string | null;
  fighters: Fighter[];
}

export type Weapon = "sword" | "whirl" | "shot" | "head shot";

export interface Hurt {
  by: string;
  damage: number;
  weapon: Weapon;
  position: Point;
  /** Seconds, if the shot would have missed without going back by them. */
  rewound?: number;
}

/** The world's events, which come with the poses. */
export type Happening = { actor: string } & (
  | { name: "spawned" | "cut" | "spin" | "dodge" }
  | { name: "shot"; data: { to: Point } }
  | { name: "hurt"; data: Hurt }
  | { name: "killed"; data: { by: string; weapon: Weapon; taunt: string } }
);

export type Command =
  | { type: "steer"; left: number; ahead: number; yaw: number }
  | { type: "press"; action: "jump" | "slash" | "roll" }
  | { type: "shoot"; yaw: number; pitch: number; seen: number }
  | { type: "network"; latency: number; rewind: boolean };
