// TypeScript that compiles only if the package's types have the names that openrpc.json has.
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT } from "./daemon.js";

const DOCUMENT = JSON.parse(readFileSync(join(ROOT, "protocol/openrpc.json"), "utf8"));

const PRELUDE = `import type { Method, Notifications, Params, Result } from "animd";
type Keys<T> = T extends unknown ? (string extends keyof T ? never : keyof T) : never;
type Difference<A, B> = Exclude<A, B> | Exclude<B, A>;
declare function none<_ extends never>(): void;`;

function resolve(value) {
  const [, , kind, name] = value.$ref?.split("/") ?? [];
  return name ? DOCUMENT.components[kind][name] : value;
}

const membersOf = (schema) => Object.keys(resolve(schema).properties ?? {});

function same(type, names) {
  return `none<Difference<${type}, ${names.map((name) => `"${name}"`).join(" | ") || "never"}>>();`;
}

export function agreementWithDocument() {
  const namesOf = (list) => list.map((each) => resolve(each).name);
  const notifications = DOCUMENT["x-notifications"].filter(({ name }) => name.includes("."));
  return [
    PRELUDE,
    same("Method", namesOf(DOCUMENT.methods)),
    same("keyof Notifications", namesOf(notifications)),
    ...DOCUMENT.methods.flatMap(({ name, params, result }) => [
      same(`Keys<Params<"${name}">>`, namesOf(params)),
      same(`Keys<Result<"${name}">>`, membersOf(result.schema)),
    ]),
    ...notifications.map(({ name, params }) =>
      same(`keyof Notifications["${name}"]`, membersOf(params)),
    ),
  ].join("\n");
}
