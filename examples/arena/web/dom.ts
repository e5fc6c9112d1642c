export function byId<Kind = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** Strings become text and never markup, which matters because players choose their names. */
export function element(tag: string, className: string, ...children: (Node | string)[]) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}
