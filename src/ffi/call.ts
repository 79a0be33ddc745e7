import { cl } from "./loader.ts";
import { addressesIn, decodeWord } from "./marshal.ts";
import { check, statusError } from "./status.ts";
import type { Address, ParametersOf, SYMBOLS } from "./symbols.ts";

// The shapes of call that OpenCL repeats. Each checks the status, and throws an error that names the C function.

export type SymbolName = keyof typeof SYMBOLS;
export type Arguments<Name extends SymbolName> = ParametersOf<(typeof SYMBOLS)[Name]>;
type WithoutLast<List> = List extends [...infer Head, unknown] ? Head : never;
/** The arguments of a function, less the three that end a command or a listing. */
export type Leading<Name extends SymbolName> = WithoutLast<WithoutLast<WithoutLast<Arguments<Name>>>>;
export type QueryName = Exclude<Extract<SymbolName, `clGet${string}Info`>, "clGetKernelSubGroupInfo">;
/** The objects that a query is about. */
export type Subject<Name extends QueryName> = WithoutLast<Leading<Name>>;

/** Calls by name. A hot path calls `cl` itself, so that the JIT sees one callee. */
export function invoke(name: SymbolName, ...args: readonly unknown[]): number {
  return (cl[name] as CallableFunction)(...args);
}

/** Calls a function that returns its status. */
export function call<Name extends SymbolName>(name: Name, ...args: Arguments<Name>): void {
  check(invoke(name, ...args), name);
}

const status = new Int32Array(1);

/** Calls a function that returns an object, and leaves its status in the cell that `make` is given. */
export function created(name: string, make: (status: Int32Array) => Address | null): Address {
  status[0] = 0;
  const address = make(status);
  if (status[0] !== 0 || address === null) throw statusError(status[0], name);
  return address;
}

export function create<Name extends SymbolName>(name: Name, ...args: WithoutLast<Arguments<Name>>): Address {
  return created(name, (status) => invoke(name, ...args, status) as Address | null);
}

/** Calls a function that fills an array of 8-byte entries: once for their count, then for the entries. */
export function listEntries<Name extends SymbolName>(name: Name, ...args: Leading<Name>): Uint8Array {
  const count = new Uint32Array(1);
  check(invoke(name, ...args, 0, null, count), name);
  const entries = new Uint8Array(8 * (count[0] as number));
  if (entries.length > 0) check(invoke(name, ...args, count[0], entries, null), name);
  return entries;
}

export function listObjects<Name extends SymbolName>(name: Name, ...args: Leading<Name>): Address[] {
  return addressesIn(listEntries(name, ...args));
}

/** Calls a query: once for the answer's size, then for the answer. */
export function query<Name extends QueryName>(name: Name, subject: Subject<Name>, parameter: number): Uint8Array {
  const size = new Uint8Array(8);
  check(invoke(name, ...subject, parameter, 0, null, size), name);
  const answer = new Uint8Array(decodeWord(size));
  if (answer.length > 0) check(invoke(name, ...subject, parameter, answer.length, answer, null), name);
  return answer;
}
