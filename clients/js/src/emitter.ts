type Listener<Values extends unknown[]> = (...values: Values) => void;

/** `Events` maps each name to its listeners' arguments. */
export class Emitter<Events extends Record<keyof Events, unknown[]>> {
  private readonly listeners: { [Name in keyof Events]?: Set<Listener<Events[Name]>> } = {};

  /** Returns a function that removes the listener. */
  on<Name extends keyof Events>(name: Name, listener: Listener<Events[Name]>): () => void {
    const listeners = (this.listeners[name] ??= new Set());
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  /** Resolves with the first argument of the next such event. */
  next<Name extends keyof Events>(name: Name): Promise<Events[Name][0]> {
    return new Promise((resolve) => {
      const stop = this.on(name, (...values) => {
        stop();
        resolve(values[0]);
      });
    });
  }

  protected emit<Name extends keyof Events>(name: Name, ...values: Events[Name]): void {
    // Or a model that fails to load would only ever show as an empty scene.
    if (name === "error" && !this.listeners[name]?.size) console.error(...values);
    for (const listener of [...(this.listeners[name] ?? [])]) {
      try {
        listener(...values);
      } catch (error) {
        // It stays an uncaught error, but leaves no message half handled.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
