// What the page adds to a figure that animd poses: colours, a sword with its trail, and a name tag.
import type { Figure } from "animd/three";
import * as THREE from "three";
import { CSS2DObject } from "three/addons/renderers/CSS2DRenderer.js";

import { element } from "./dom";
import type { Fighter } from "./messages";

const TRAIL_POINTS = 9;
const TRAIL_STEP = 0.012; // Seconds.
const STEEL = new THREE.MeshLambertMaterial({
  color: "#dfe9ff",
  emissive: "#46557a",
  flatShading: true,
});
const GOLD = new THREE.MeshLambertMaterial({ color: "#edbb55" });
const SWORD = new THREE.Group().add(
  new THREE.Mesh(new THREE.CylinderGeometry(0.03, 0.05, 0.85, 4).translate(0, 0.52, 0), STEEL),
  new THREE.Mesh(new THREE.ConeGeometry(0.03, 0.14, 4).translate(0, 1.015, 0), STEEL),
  new THREE.Mesh(new THREE.BoxGeometry(0.26, 0.035, 0.05).translate(0, 0.09, 0), GOLD),
  new THREE.Mesh(new THREE.CylinderGeometry(0.018, 0.026, 0.24, 6).translate(0, -0.03, 0), GOLD),
);

/** White, and fainter towards the hilt and with age. */
const FADING = new THREE.Float32BufferAttribute(
  Array.from({ length: 2 * TRAIL_POINTS }, (_, i) => [
    1,
    1,
    1,
    (i % 2) * (1 - i / (2 * TRAIL_POINTS)),
  ]).flat(),
  4,
);

export class Outfit {
  /** From 1 just after a hit, to 0. */
  flash = 0;
  readonly trail = new THREE.Mesh(
    new THREE.PlaneGeometry(0, 0, 1, TRAIL_POINTS - 1).setAttribute("color", FADING.clone()),
    new THREE.MeshBasicMaterial({
      vertexColors: true,
      transparent: true,
      depthWrite: false,
      side: THREE.DoubleSide,
    }),
  );
  private trailAge = 0;
  private readonly label = element("div", "name");
  private readonly tag = new CSS2DObject(
    element("div", "tag", this.label, element("div", "bar", element("i", ""))),
  );

  constructor(readonly figure: Figure) {
    this.joint("grip").add(SWORD.clone());
    this.joint("root").add(this.tag.translateY(2.2));
    for (const mesh of figure.meshes) mesh.castShadow = true;
    this.trail.frustumCulled = false;
  }

  joint(name: string): THREE.Object3D {
    return this.figure.joints.get(name)!;
  }

  update(fighter: Fighter, isMe: boolean, dt: number): void {
    this.flash = Math.max(this.flash - 5 * dt, 0);
    const glow = fighter.shielded ? 0.2 + 0.15 * Math.sin(performance.now() / 60) : this.flash;
    this.figure.material("cape").color.set(fighter.colour);
    this.figure.hairColor("crest").set(fighter.colour);
    this.figure.material("tunic").color.set(fighter.colour).multiplyScalar(0.16);
    for (const name of ["cape", "tunic", "trousers", "skin"]) {
      this.figure.material(name).emissive.setScalar(glow);
    }
    this.tag.visible = !isMe && fighter.health > 0;
    this.tag.element.style.color = fighter.colour;
    this.tag.element.style.setProperty("--health", `${fighter.health}%`);
    this.label.textContent = fighter.name;
    this.drawTrail(dt);
  }

  dispose(): void {
    this.tag.removeFromParent();
    this.trail.removeFromParent().geometry.dispose();
    this.trail.material.dispose();
  }

  /** A ribbon through the blade's last places, shown while the clip's curve says so. */
  private drawTrail(dt: number): void {
    const points = this.trail.geometry.attributes.position;
    this.trailAge += dt;
    if (this.trailAge > TRAIL_STEP) {
      points.array.copyWithin(6, 0);
      this.trailAge = 0;
    }
    [0.3, 1.1].forEach((along, i) =>
      this.joint("grip")
        .localToWorld(new THREE.Vector3(0, along, 0))
        .toArray(points.array, 3 * i),
    );
    points.needsUpdate = true;
    this.trail.material.opacity = this.figure.curve("trail");
  }
}
