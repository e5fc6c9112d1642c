// The level as it looks: a small colosseum at dusk.
import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

import type { Level } from "./messages";

const TAU = 2 * Math.PI;
const GOLD = "#e0a93f";
type Shape = THREE.BufferGeometry;

function paint(size: number, draw: (pen: CanvasRenderingContext2D) => void): THREE.Texture {
  const canvas = Object.assign(document.createElement("canvas"), { width: size, height: size });
  draw(canvas.getContext("2d", { willReadFrequently: true })!);
  const texture = new THREE.CanvasTexture(canvas);
  return Object.assign(texture, { colorSpace: THREE.SRGBColorSpace, anisotropy: 4 });
}

function paintSky(pen: CanvasRenderingContext2D): void {
  const fade = pen.createLinearGradient(0, 0, 0, 128);
  ["#14143c", "#14143c", "#1c1a50", "#2e2670", "#56388e", "#c05c8c", "#ffb070"].forEach(
    (colour, i, all) => fade.addColorStop(i / (all.length - 1), colour),
  );
  pen.fillStyle = fade;
  pen.fillRect(0, 0, 256, 256);
}

/** Rings of flagstones. */
function paintFloor(pen: CanvasRenderingContext2D): void {
  pen.translate(1024, 1024);
  pen.strokeStyle = "#6b5450";
  pen.lineWidth = 3;
  for (let ring = 13; ring > 0; ring--) {
    for (let stone = 0, count = 5 * ring; stone < count; stone++) {
      const tone = ring === 5 || ring === 12 ? "8 32% 47%" : "30 26% 60%";
      pen.fillStyle = `color-mix(in srgb, hsl(${tone}), black ${Math.random() * 14}%)`;
      pen.beginPath();
      pen.moveTo(0, 0);
      pen.arc(0, 0, 79 * ring, ring + (TAU * stone) / count, ring + (TAU * (stone + 1)) / count);
      pen.fill();
      pen.stroke();
    }
  }
}

function drum(radius: number, bottom: number, top: number, sides = 32): Shape {
  const shape = new THREE.CylinderGeometry(radius, radius, top - bottom, sides);
  return shape.translate(0, (bottom + top) / 2, 0);
}

function slab(width: number, bottom: number, top: number, depth: number): Shape {
  return new THREE.BoxGeometry(width, top - bottom, depth).translate(0, (bottom + top) / 2, 0);
}

function around(count: number, radius: number, shape: Shape, offset = 0): Shape[] {
  return Array.from({ length: count }, (_, i) =>
    shape
      .clone()
      .translate(0, 0, radius)
      .rotateY((TAU * (i + offset)) / count),
  );
}

function addLights(scene: THREE.Scene, radius: number): void {
  const sun = new THREE.DirectionalLight("#ffd2a1", 2.5);
  sun.position.set(-16, 19, -9);
  sun.castShadow = true;
  sun.shadow.mapSize.setScalar(2048);
  sun.shadow.normalBias = 0.04;
  Object.assign(sun.shadow.camera, { left: -radius, right: radius, top: radius, bottom: -radius });
  scene.add(sun, new THREE.HemisphereLight("#c3c6ff", "#d9a08a", 2.1));
}

/** So that a pillar never hides the player, and the camera need not dodge it. */
function fadeNearCamera(mesh: THREE.Mesh): void {
  const material = Object.assign(mesh.material as THREE.Material, { transparent: true });
  mesh.onBeforeRender = (_renderer, _scene, camera) => {
    const distance = camera.position.clone().setY(0).distanceTo(mesh.position);
    material.opacity = 0.15 + 0.85 * THREE.MathUtils.smoothstep(distance, 3, 5.5);
  };
}

export function buildScenery(scene: THREE.Scene, { radius, blocks }: Level): void {
  function add(look: THREE.MeshLambertMaterialParameters, ...shapes: Shape[]): THREE.Mesh {
    const material = new THREE.MeshLambertMaterial({ flatShading: true, ...look });
    const mesh = new THREE.Mesh(mergeGeometries(shapes), material);
    mesh.castShadow = mesh.receiveShadow = true;
    scene.add(mesh);
    return mesh;
  }

  const sky = new THREE.MeshBasicMaterial({
    map: paint(256, paintSky),
    side: THREE.BackSide,
    fog: false,
  });
  scene.add(new THREE.Mesh(new THREE.SphereGeometry(120), sky));
  scene.fog = new THREE.Fog("#a5568a", 16, 95);
  addLights(scene, radius + 3);

  // The outer ring stands far enough back that the camera never meets it.
  const outer = radius + 4.5;
  const floor = new THREE.CircleGeometry(radius + 0.5, 48).rotateX(-Math.PI / 2);
  add({ map: paint(2048, paintFloor) }, floor);
  add({ color: "#3c3560" }, drum(outer + 1, -1, -0.05), drum(120, -3, -2));
  add(
    { color: "#8f86a8" },
    ...around(48, radius + 0.3, slab(1.72, 0, 0.6, 0.6)),
    ...around(24, outer, slab(1.1, 0, 4.6, 1.1)),
    ...around(24, outer, slab(4.6, 4.6, 5.5, 1.4), 0.5),
    ...around(72, outer, slab(0.8, 5.5, 6, 1.2)),
    ...around(12, radius + 0.4, drum(0.32, 0, 1.2, 6)),
  );
  add({ color: "#b8323f" }, ...around(12, outer - 0.6, slab(1.5, 1.7, 4.6, 0.05), 0.25));
  const flame = new THREE.ConeGeometry(0.24, 0.7, 5).translate(0, 1.6, 0);
  add({ color: "#ff5a00", emissive: "#ff9a2e" }, ...around(12, radius + 0.4, flame));
  const hills = around(15, 70, new THREE.ConeGeometry(20, 1, 5).translate(0, 0.5, 0));
  add(
    { color: "#3b2d66" },
    ...hills.map((hill, i) => hill.scale(1, 9 + ((i * 7) % 11), 1).translate(0, -2, 0)),
  );
  add({ color: GOLD }, ...around(12, outer - 0.6, slab(1.7, 1.55, 1.7, 0.1), 0.25));

  for (const { centre, radius, height } of blocks) {
    const stone = add({ color: "#b5a8b4" }, drum(radius, 0, height, 16));
    const band = add({ color: GOLD }, drum(radius + 0.05, height - 0.2, height - 0.06, 16));
    for (const mesh of [stone, band]) {
      mesh.position.set(centre.x, 0, centre.z);
      if (height > 1.5) fadeNearCamera(mesh);
    }
  }
}
