import { failure, invalid, type OpenCLError } from "../../errors.ts";
import type { Address } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import type { Native } from "./native.ts";
import { WeakResource } from "./weak-resource.ts";
import { IN_WORKER, releaseAtWorkerExit } from "./worker-end.ts";

// An OpenCL object has three parts: the Handle that callers see, the Resource behind it with all that the checks
// need, and the Native that the driver knows. Drivers reuse addresses at once, so liveness is kept here, not by value.

const forgotten = new FinalizationRegistry<Native>((native) => native.drop());

export abstract class Resource {
  abstract readonly handle: Handle;
  readonly address: Address;
  released = false;
  readonly native: Native;
  /** Memory has one, so that a collection can free it at once. In a Worker everything does, for the Worker's end. */
  readonly weak: WeakResource | undefined;

  /** Memory gives the `byteSize` that it takes of its own, which for a part of other memory is 0. */
  constructor(native: Native, byteSize?: number) {
    this.native = native;
    this.address = native.address;
    if (IN_WORKER) releaseAtWorkerExit();
    if (IN_WORKER || byteSize !== undefined) this.weak = new WeakResource(this, byteSize ?? 0);
    else forgotten.register(this, native, this);
  }

  /** Facts that tell this object from its like, for printing. */
  describe(): string {
    return "";
  }

  /** Adds a reference that the caller of `retainHandle` owns. */
  retain(): void {
    throw invalid("handle", this.handle, "an object that OpenCL counts references to");
  }

  release(): void {
    this.released = true;
    if (this.weak) this.weak.end(false);
    else forgotten.unregister(this);
    this.native.drop();
  }
}

const SERIAL = Symbol("serial");
let handlesMade = 0;

/** An OpenCL object. `using` releases it, and releasing it twice is harmless. */
export class Handle<Kind extends string = string> implements Disposable {
  readonly #resource: Resource;

  /** Users get the handle classes as types only, so static methods are the package's own. */
  static resourceOf(value: unknown): Resource | undefined {
    return typeof value === "object" && value !== null && #resource in value ? value.#resource : undefined;
  }
  /** The name of this handle's type. */
  readonly kind: Kind;

  constructor(kind: Kind, resource: Resource) {
    this.kind = kind;
    this.#resource = resource;
    // A test's `toEqual` cannot see private fields, and would find any two handles of one kind equal.
    (this as { [SERIAL]?: number })[SERIAL] = ++handlesMade;
  }

  /** The raw OpenCL handle, for other native libraries. It is 0 once released. */
  get handle(): number {
    return this.#resource.released ? 0 : this.#resource.address;
  }

  get released(): boolean {
    return this.#resource.released;
  }

  [Symbol.dispose](): void {
    if (!this.#resource.released) this.#resource.release();
  }

  toString(): string {
    const resource = this.#resource;
    const facts = [resource.describe(), resource.released ? "released" : `0x${resource.address.toString(16)}`];
    return `${this.kind}(${facts.filter(Boolean).join(", ")})`;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}

/** The Resource behind a value, or undefined if it is no handle. A copy of a handle is none. */
export const resourceOf = Handle.resourceOf;

/** A class of Resource. `expected` names its handle in messages. */
export type ResourceClass<R extends Resource> = (abstract new (...args: never[]) => R) & { readonly expected: string };

function unusable(type: ResourceClass<Resource>, name: string, value: unknown): OpenCLError {
  if (!(resourceOf(value) instanceof type)) return invalid(name, value, type.expected);
  return failure("InvalidArgument", `${name} is ${value}. Release it only after its last use, or create a new one.`);
}

/** The Resource behind the argument `name`, which must be an unreleased handle of this type. */
export function live<R extends Resource>(type: ResourceClass<R>, name: string, value: unknown): R {
  const resource = resourceOf(value);
  if (resource instanceof type && !resource.released) return resource;
  throw unusable(type, name, value);
}

/** The body of a public `release…` function. `args` are its `arguments`. */
export function release(
  type: ResourceClass<Resource>,
  name: string,
  value: unknown,
  args: ArrayLike<unknown> = [],
): Result<void> {
  return apiCall(args, 1, () => {
    const resource = resourceOf(value);
    if (!(resource instanceof type)) throw unusable(type, name, value);
    if (!resource.released) resource.release();
  });
}

/**
 * Adds a driver reference to an object and gives its raw handle, for a native library that takes ownership.
 * That library must release the reference; the handle itself is released as usual.
 */
export function retainHandle(handle: Handle): Result<number> {
  return apiCall(arguments, 1, () => {
    const resource = resourceOf(handle);
    if (!(resource instanceof Resource) || resource.released)
      throw invalid("handle", handle, "an unreleased OpenCL handle");
    resource.retain();
    return resource.address;
  });
}
