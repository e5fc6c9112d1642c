// A small model with all that makes binding by name go wrong.

// A triangle; an offset for each corner; times; weights over time; joints; skin weights.
const ARRAYS = [
  { type: "VEC3", data: [0, 0, 0, 1, 0, 0, 0, 1, 0], count: 3, min: [0, 0, 0], max: [1, 1, 0] },
  { type: "VEC3", data: [0, 0, 1, 0, 0, 1, 0, 0, 1], count: 3, min: [0, 0, 1], max: [0, 0, 1] },
  { type: "SCALAR", data: [0, 1], count: 2, min: [0], max: [1] },
  { type: "SCALAR", data: [0, 0, 1, 0.5], count: 4 },
  { type: "VEC3", data: [0, 0, 0, 4, 0, 0], count: 2 },
  { type: "VEC4", data: [0, 0, 0], count: 3, componentType: 5121 },
  { type: "VEC4", data: [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0], count: 3 },
];

const MORPHED = { attributes: { POSITION: 0 }, targets: [{ POSITION: 1 }, { POSITION: 1 }] };
const SKINNED = { attributes: { POSITION: 0, JOINTS_0: 5, WEIGHTS_0: 6 } };

/** Over one second, node 1 moves 4 along x, and the weights of node 4 go to 1 and 0.5. */
const SCENE = {
  scenes: [{ nodes: [0, 1, 2, 3, 4, 5] }],
  nodes: [
    { name: "a.b [c]", translation: [0, 2, 0] },
    { name: "a.b [c]" },
    { name: "a.b [c]", mesh: 0, skin: 0 },
    { name: "second skin", mesh: 0, skin: 1 },
    { name: "face", mesh: 1, children: [6] },
    { name: "face", mesh: 1, weights: [0.25, 0.75] },
    { name: "face", mesh: 1 },
  ],
  skins: [{ joints: [0] }, { joints: [1] }],
  meshes: [
    { primitives: [SKINNED] },
    { primitives: [MORPHED, MORPHED], extras: { targetNames: ["open", "open"] } },
  ],
  animations: [
    {
      name: "go",
      samplers: [3, 4].map((output) => ({ input: 2, output })),
      channels: [
        { sampler: 0, target: { node: 4, path: "weights" } },
        { sampler: 1, target: { node: 1, path: "translation" } },
      ],
    },
  ],
};

function chunk(type, bytes) {
  return Buffer.concat([
    Buffer.from(Uint32Array.of(bytes.length).buffer),
    Buffer.from(type),
    bytes,
  ]);
}

/** `change` may edit the JSON first. */
export function awkwardModel(change = () => {}) {
  const json = { asset: { version: "2.0" }, ...structuredClone(SCENE) };
  const data = Buffer.from(Float32Array.from(ARRAYS.flatMap((array) => array.data)).buffer);
  Object.assign(json, { buffers: [{ byteLength: data.length }], bufferViews: [], accessors: [] });
  let byteOffset = 0;
  for (const [bufferView, { data: numbers, ...accessor }] of ARRAYS.entries()) {
    json.bufferViews.push({ buffer: 0, byteOffset, byteLength: 4 * numbers.length });
    json.accessors.push({ bufferView, componentType: 5126, ...accessor });
    byteOffset += 4 * numbers.length;
  }
  change(json);
  const text = JSON.stringify(json);
  const padded = Buffer.from(text + " ".repeat(-Buffer.byteLength(text) & 3));
  const body = Buffer.concat([chunk("JSON", padded), chunk("BIN\0", data)]);
  const sizes = Buffer.from(Uint32Array.of(2, 12 + body.length).buffer);
  return Buffer.concat([Buffer.from("glTF"), sizes, body]);
}
