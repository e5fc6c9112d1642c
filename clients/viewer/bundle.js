// Makes dist/index.html: one page that holds its script and styles.
import { createHash } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));

async function bundle(entry) {
  const { outputFiles } = await build({
    entryPoints: [path(entry)],
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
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
