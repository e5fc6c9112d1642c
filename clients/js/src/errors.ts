export class AnimdError extends Error {
  override name = "AnimdError";
}

/** The daemon refused a request. `code` is JSON-RPC's. */
export class RpcError extends AnimdError {
  override name = "RpcError";

  constructor(
    message: string,
    readonly code: number,
  ) {
    super(message);
  }
}

/** There is no connection, or it ended first. The request may or may not have taken effect. */
export class ConnectionError extends AnimdError {
  override name = "ConnectionError";
}

/** No reply came in time. The request may still run, and its reply is dropped. */
export class TimeoutError extends AnimdError {
  override name = "TimeoutError";
}

/** A frame is truncated, malformed or out of sequence. */
export class DecodeError extends AnimdError {
  override name = "DecodeError";
}

/** A simulation refused a call or a script, and has not changed. */
export class SimulationError extends AnimdError {
  override name = "SimulationError";
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new AnimdError(String(thrown));
}

export function unknownName(kind: string, name: string, known: Iterable<string>): AnimdError {
  return new AnimdError(`no ${kind} '${name}'; there are: ${[...known].join(", ") || "none"}`);
}
