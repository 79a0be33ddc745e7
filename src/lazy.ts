/**
 * Stands in for a module's functions, and loads the module when one of them is first called. Parsing the whole API
 * takes about 20 ms, which a program should pay only for the parts that it uses, and only if it gets that far.
 */
export function lazy<Module>(load: () => Module): Module {
  let module: Record<string, CallableFunction> | undefined;
  const standIn = (name: string): CallableFunction => {
    const forward = (...args: unknown[]): unknown => {
      module ??= load() as Record<string, CallableFunction>;
      return (module[name] as CallableFunction)(...args);
    };
    return Object.defineProperty(forward, "name", { value: name });
  };
  return new Proxy({}, { get: (_, name) => standIn(String(name)) }) as Module;
}
