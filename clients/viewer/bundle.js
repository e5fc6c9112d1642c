// Makes dist/index.html: one page that holds its script and styles.
import { createHash } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));

async function dracoFile(name) {
  const folder = "../node_modules/three/examples/jsm/libs/draco/gltf/";
  return `data:application/octet-stream;base64,${await readFile(path(folder + name), "base64")}`;
}

const draco = {
  js: await dracoFile("draco_wasm_wrapper.js"),
  wasm: await dracoFile("draco_decoder.wasm"),
};

async function bundle(entry) {
  const { outputFiles } = await build({
    entryPoints: [path(entry)],
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    define: { DRACO_DECODER: JSON.stringify(draco) },
    write: false,
  });
  return outputFiles[0].text;
}

function hashSource(text) {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

const [script, style] = await Promise.all([bundle("src/main.ts"), bundle("src/style.css")]);

// A model may name an image on any host, and the browser must not ask for it.
const policy = [
  "default-src 'none'",
  `script-src ${hashSource(script)} 'wasm-unsafe-eval'`,
  `style-src ${hashSource(style)}`,
  "connect-src 'self' blob: data:",
  "worker-src blob:",
  "img-src 'self' blob: data:",
].join("; ");

const parts = {
  policy: `<meta http-equiv="Content-Security-Policy" content="${policy}">`,
  style: `<style>${style}</style>`,
  script: `<script type="module">${script}</script>`,
};
const template = await readFile(path("src/index.html"), "utf8");
const page = template.replace(/<!-- (policy|style|script) -->/g, (_, name) => parts[name]);

// Renamed into place, so that no build embeds half a page.
await mkdir(path("dist"), { recursive: true });
await writeFile(path("dist/index.partial"), page);
await rename(path("dist/index.partial"), path("dist/index.html"));
