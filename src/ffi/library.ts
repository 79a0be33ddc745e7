import { CFunction, dlopen } from "bun:ffi";
import type { Address, NativeFunction, Signature } from "./symbols.ts";

export type Library<Table extends Record<string, Signature>> = {
  readonly [Name in keyof Table]: NativeFunction<Table[Name]>;
};

/**
 * An object of native functions, each bound on its first use. One missing symbol would fail a whole `dlopen`,
 * and binding them all would cost more than most programs' whole use of them.
 */
export function lazyLibrary<Table extends Record<string, Signature>>(
  table: Table,
  bind: (name: string, signature: Signature) => CallableFunction,
): Library<Table> {
  // The getters are on the prototype: redefining a property in place would make every later lookup slow.
  const unbound = {};
  const library = Object.create(unbound);
  for (const [name, signature] of Object.entries(table)) {
    Object.defineProperty(unbound, name, {
      get(): CallableFunction {
        const value = bind(name, signature);
        Object.defineProperty(library, name, { value });
        return value;
      },
    });
  }
  return library as Library<Table>;
}

/** A `size_t` is as wide as a pointer, and bun:ffi converts a pointer in a fraction of the time. */
function declared([returns, ...parameters]: Signature) {
  return { returns, args: parameters.map((type) => (type === "usize" ? "ptr" : type)) };
}

/** Never closed: a call after `close()` segfaults. */
export function bindSymbol(path: string, name: string, signature: Signature): CallableFunction {
  return dlopen(path, { [name]: declared(signature) }).symbols[name] as CallableFunction;
}

export function bindAddress(address: Address, signature: Signature): CallableFunction {
  return CFunction({ ptr: BigInt(address), ...declared(signature) });
}
