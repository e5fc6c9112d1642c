import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT } from "./daemon.js";

const FOLDER = join(ROOT, "protocol/vectors");

function readSteps(name) {
  const { steps } = JSON.parse(readFileSync(join(FOLDER, name), "utf8"));
  return steps.map((step) => ({ ...step, message: Buffer.from(step.message, "hex") }));
}

/** The steps of each file, by its name. */
export const VECTORS = new Map(
  [...readdirSync(FOLDER), ...readdirSync(join(FOLDER, "mixed")).map((name) => `mixed/${name}`)]
    .filter((name) => name.endsWith(".json"))
    .map((name) => [name, readSteps(name)]),
);
