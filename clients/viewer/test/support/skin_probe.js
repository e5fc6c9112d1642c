// Runs in a page: reads back where the crowd's own vertex shader puts each vertex, and compares that
// with three.js's skinning of the same actor's exact joints.
import { FloatType, OrthographicCamera, Vector3, WebGLRenderer, WebGLRenderTarget } from "three";

import { connect } from "../../../js/dist/index.js";
import { watch, watchCrowd } from "../../../js/dist/three/index.js";

const SIDE = 256;

const TO_OWN_PIXEL = `
place = (instanceMatrix * vec4(transformed, 1.0)).xyz;
gl_Position = vec4((vec2(gl_VertexID % ${SIDE}, gl_VertexID / ${SIDE}) + 0.5) * 2.0 / ${SIDE}.0 - 1.0, 0, 1);
gl_PointSize = 1.0;`;

/** Makes it draw each vertex as a point, whose colour is its place in the world. */
function drawPlaces(mesh) {
  const skin = mesh.material.onBeforeCompile;
  mesh.material.onBeforeCompile = (shader) => {
    skin(shader);
    const vertex = shader.vertexShader.replace("#include <project_vertex>", `$&${TO_OWN_PIXEL}`);
    shader.vertexShader = `varying vec3 place;\n${vertex}`;
    shader.fragmentShader = "varying vec3 place; void main() { gl_FragColor = vec4(place, 1); }";
  };
  mesh.geometry.setIndex(null);
  Object.assign(mesh, { isMesh: false, isPoints: true });
}

function readPlaces(renderer, mesh) {
  const pixels = new Float32Array(4 * SIDE * SIDE);
  renderer.render(mesh, new OrthographicCamera());
  renderer.readRenderTargetPixels(renderer.getRenderTarget(), 0, 0, SIDE, SIDE, pixels);
  return pixels;
}

async function settle(isReady, ...groups) {
  for (
    groups.forEach((each) => each.update());
    !isReady();
    groups.forEach((each) => each.update())
  ) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

function compareMesh(places, live, result) {
  const { position } = live.geometry.attributes;
  const [wanted, got] = [new Vector3(), new Vector3()];
  for (let i = 0; i < position.count; i++) {
    const own = live.getVertexPosition(i, wanted).distanceTo(got.fromBufferAttribute(position, i));
    const gap = live.localToWorld(wanted).distanceTo(got.fromArray(places, 4 * i));
    result.worst = Math.max(result.worst, gap);
    result.moved = Math.max(result.moved, own);
    result.vertices++;
  }
}

export async function compare(states) {
  const client = await connect(location.origin);
  const cast = await watch(client, { format: "raw", morphs: false, delay: 0 });
  const crowd = await watchCrowd(client, { delay: 0, precision: 0.0001 });
  crowd.on("error", reportError);
  await settle(() => cast.figures.size && crowd.instances.size, cast, crowd);
  const [[figure], [instances]] = [cast.figures.values(), crowd.instances.values()];
  instances.meshes.forEach(drawPlaces);
  const renderer = new WebGLRenderer();
  renderer.setRenderTarget(new WebGLRenderTarget(SIDE, SIDE, { type: FloatType }));

  const result = { worst: 0, moved: 0, vertices: 0 };
  const actor = figure.name;
  await client.call("actor.set", { actor, position: [3, 0, 1], rotation: [0, 0.6, 0, 0.8] });
  for (const state of states) {
    await client.call("actor.go", { actor, state, fade: 0, time: 0.0037 });
    for (const ticks of [3, 11, 12]) {
      await client.call("world.step", { ticks });
      figure.pose(cast.subscription.latest.actors[0]);
      figure.updateMatrixWorld(true);
      instances.pose(crowd.subscription.latest.actors);
      for (const mesh of instances.meshes) {
        const live = figure.meshes.find(({ name }) => name === mesh.name);
        compareMesh(readPlaces(renderer, mesh), live, result);
      }
    }
  }
  return result;
}
