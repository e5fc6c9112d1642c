// Simulations of the checkout's own scripts.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT } from "./daemon.js";

export const EXAMPLES = join(ROOT, "examples");

/** For the option `files`. The first folder that has a file supplies it. */
export function filesIn(...folders) {
  return (path) => {
    const found = folders.map((folder) => join(folder, path)).find(existsSync);
    return found && readFileSync(found);
  };
}
