// Sparks, beams, numbers and sounds, which last a moment and decide nothing.
import * as THREE from "three";
import { CSS2DObject } from "three/addons/renderers/CSS2DRenderer.js";

import { element } from "./dom";

const SPARK = new THREE.OctahedronGeometry(0.045);
const BEAM = new THREE.CylinderGeometry(0.04, 0.09, 1, 6).translate(0, 0.5, 0).rotateX(Math.PI / 2);

/** The wave, the pitch in hertz at the start and at the end, and the seconds. */
const SOUNDS = {
  swing: ["triangle", 520, 130, 0.14],
  roll: ["sine", 180, 70, 0.25],
  shot: ["sawtooth", 1300, 160, 0.18],
  hit: ["square", 190, 45, 0.13],
  kill: ["triangle", 440, 1320, 0.3],
} as const;

interface Effect {
  object: THREE.Object3D;
  age: number;
  seconds: number;
  /** Is given the part of its life that is left. */
  animate?: (left: number, dt: number) => void;
}

export class Effects {
  private readonly running = new Set<Effect>();
  private readonly paints = new Map<string, THREE.Material>();
  private readonly audio = new AudioContext();

  constructor(private readonly scene: THREE.Scene) {}

  update(dt: number): void {
    for (const effect of this.running) {
      effect.age += dt;
      effect.animate?.(1 - effect.age / effect.seconds, dt);
      if (effect.age < effect.seconds) continue;
      effect.object.removeFromParent();
      this.running.delete(effect);
    }
  }

  sparks(at: THREE.Vector3, colour: string, count: number): void {
    for (let i = 0; i < count; i++) {
      const spark = new THREE.Mesh(SPARK, this.paint(colour));
      const velocity = new THREE.Vector3().randomDirection().multiplyScalar(2 + 3 * Math.random());
      this.start(spark, at, 0.5, (left, dt) => {
        velocity.y -= 9 * dt;
        spark.position.addScaledVector(velocity, dt);
        spark.scale.setScalar(left);
      });
    }
  }

  beam(source: THREE.Object3D, to: THREE.Vector3, colour: string): void {
    const beam = new THREE.Mesh(BEAM, this.paint(colour));
    this.start(beam, to, 0.3, (left) => {
      const from = source.getWorldPosition(new THREE.Vector3());
      beam.scale.set(left, left, from.distanceTo(to));
      beam.lookAt(from);
    });
    this.sparks(to, colour, 6);
  }

  number(at: THREE.Vector3, ...content: (Node | string)[]): void {
    this.start(new CSS2DObject(element("div", "number", element("b", "", ...content))), at, 1.1);
  }

  sound(name: keyof typeof SOUNDS, distance: number): void {
    const [type, from, to, seconds] = SOUNDS[name];
    const tone = new OscillatorNode(this.audio, { type, frequency: from });
    const volume = new GainNode(this.audio, { gain: 0.4 / Math.max(distance, 4) });
    const end = this.audio.currentTime + seconds;
    tone.frequency.exponentialRampToValueAtTime(to, end);
    volume.gain.linearRampToValueAtTime(0, end);
    tone.connect(volume).connect(this.audio.destination);
    tone.start();
    tone.stop(end);
  }

  private start(
    object: THREE.Object3D,
    at: THREE.Vector3,
    seconds: number,
    animate?: Effect["animate"],
  ) {
    object.position.copy(at);
    this.scene.add(object);
    this.running.add({ object, age: 0, seconds, animate });
  }

  private paint(color: string): THREE.Material {
    if (!this.paints.has(color)) this.paints.set(color, new THREE.MeshBasicMaterial({ color }));
    return this.paints.get(color)!;
  }
}
