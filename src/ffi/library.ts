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

/** Never closed: a call after `close()` segfaults. */
export function bindSymbol(path: string, name: string, [returns, ...args]: Signature): CallableFunction {
  return dlopen(path, { [name]: { returns, args } }).symbols[name] as CallableFunction;
}

export function bindAddress(address: Address, [returns, ...args]: Signature): CallableFunction {
  return CFunction({ ptr: BigInt(address), returns, args });
}
