// Loading a module takes about 0.1 ms, and there are hundreds. So what few programs need is loaded on its first call.

type Callable = (...args: unknown[]) => unknown;

/**
 * Stands for the function `name` of a module. `load` is a `require` of a literal path, which a bundler can follow. It
 * leaves out the module of an unused function only if the call of this is marked as pure.
 */
export function lazy<Module, Name extends keyof Module & string>(load: () => Module, name: Name): Module[Name] {
  let loaded: Callable | undefined;
  const standIn: Callable = (...args) => {
    loaded ??= load()[name] as Callable;
    return loaded(...args);
  };
  return Object.defineProperty(standIn, "name", { value: name }) as Module[Name];
}
