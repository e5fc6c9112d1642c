import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";

const NAME = process.env.CHROMIUM ?? "chromium";
const PROGRAM = process.env.PATH.split(delimiter)
  .map((folder) => resolve(folder, NAME))
  .find((path) => existsSync(path));

/** For the `skip` option of a test. */
export const NO_BROWSER =
  !PROGRAM && !process.env.ANIMD_TEST_STRICT && "needs chromium on PATH, or its path in CHROMIUM";

export async function launchBrowser() {
  const { chromium } = await import("playwright-core");
  const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"];
  return chromium.launch({ executablePath: PROGRAM, args });
}
