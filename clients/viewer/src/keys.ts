function isTyping(target: EventTarget | null): boolean {
  const takesText = "select, input[type=search], input[type=number]";
  return target instanceof Element && target.matches(takesText);
}

/** Presses the button whose `aria-keyshortcuts` names the key. */
export function listenForShortcuts(): void {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event.target)) return;
    for (const button of document.querySelectorAll<HTMLElement>("[aria-keyshortcuts]")) {
      if (button.getAttribute("aria-keyshortcuts") === event.key.toUpperCase()) button.click();
    }
  });
}
