// Puts each module into a JavaScript file, which Node, browsers and every bundler load with no
// set-up. Usage: node embed.mjs MAX_GZIPPED_BYTES FROM_FOLDER TO_FOLDER NAME...
import { execFileSync } from "node:child_process";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { argv, exit } from "node:process";
import { gzipSync } from "node:zlib";

function fail(message) {
  console.error(message);
  exit(1);
}

/** For clients/js/src/wasm/lzma.ts. It is a fifth smaller than gzip would make it. */
function compress(input) {
  const flags = ["--format=lzma", "--lzma1=preset=6,dict=2MiB,lc=3,lp=0,pb=0"];
  const packed = execFileSync("xz", flags, { input, maxBuffer: Infinity });
  // xz leaves the size open.
  packed.writeBigUInt64LE(BigInt(input.length), 5);
  return packed;
}

const [most, from, to, ...names] = argv.slice(2);
for (const name of names) {
  const module = readFileSync(`${from}/animd-${name}.wasm`);
  const missing = WebAssembly.Module.imports(new WebAssembly.Module(module))
    .filter((item) => item.module === "env" && item.name !== "emscripten_notify_memory_growth")
    .map((item) => item.name);
  if (missing.length) fail(`animd-${name}.wasm has undefined symbols: ${missing.join(", ")}`);
  const text = `export default "${compress(module).toString("base64")}";\n`;
  // This is what a player downloads.
  const size = gzipSync(text).length;
  console.log(`${from}/animd-${name}.wasm: ${module.length} bytes; its file in the package is ${size} gzipped`);
  if (size > Number(most)) fail(`That is more than the ${most} that a module may have.`);
  writeFileSync(`${to}/${name}_binary.partial`, text);
  renameSync(`${to}/${name}_binary.partial`, `${to}/${name}_binary.js`);
}
