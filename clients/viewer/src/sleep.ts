export function sleep(seconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
}

/** Runs `task` for ever, never twice at once, and not while the page is hidden. */
export async function repeat(seconds: number, task: () => Promise<void>): Promise<never> {
  for (;;) {
    if (!document.hidden) await task();
    await sleep(seconds);
  }
}
