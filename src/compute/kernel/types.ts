import type { Buffer, Image, Pipe, Queue, Sampler, Svm } from "../../index.ts";
import type {
  ElementType,
  InputOf,
  NumericName,
  ParameterType,
  Signatures,
  SignatureType,
  Struct,
} from "../../layout/index.ts";
import type { DeviceArray } from "../memory/array.ts";
import type { DeviceImage } from "../memory/image.ts";
import type { Kernel } from "./kernel.ts";

/** The arguments of a kernel whose parameters the types do not know. They are checked at run time. */
export type KernelArguments = { readonly [name: string]: unknown };

/** The size of a `local` pointer's memory for each work-group: in elements, in elements for each work-item, or in bytes. */
export type LocalMemory =
  { readonly local: number } | { readonly localPerItem: number } | { readonly localBytes: number };

/**
 * The kernels of a source by name, each typed by its parameters. What the types cannot follow is loose: a kernel with
 * a macro among its parameters takes any arguments, and a source that may hold unseen kernels allows any name.
 */
export type Kernels<Source extends string, Structs extends readonly Struct[] = []> = KernelsOf<
  Signatures<Source>,
  Structs[number]
>;

/** Only `any` lets `const { f } = kernels` be called under noUncheckedIndexedAccess, which `bun init` turns on. */
// biome-ignore lint/suspicious/noExplicitAny: see above
type UnseenKernels = { readonly [name: string]: any };

type KernelsOf<Found, Structs> = {
  readonly [Name in Extract<Found, SignatureType>["name"]]: Kernel<
    ArgumentsOf<Extract<Found, { name: Name }>, Structs>
  >;
} & ("more" extends Found ? UnseenKernels : unknown);

/** A kernel with several definitions takes the names of any one of them, each with any of the types that it has. */
type ArgumentsOf<Signature, Structs, Every = ParametersOf<Signature>> = Signature extends SignatureType
  ? [Signature["parameters"]] extends [never]
    ? Record<string, never>
    : [Signature["parameters"]] extends [infer Parameter extends ParameterType]
      ? { [P in Parameter as P["name"]]: Argument<TypeOf<Extract<Every, { name: P["name"] }>>, Structs>[P["kind"]] }
      : KernelArguments
  : never;

type ParametersOf<Signature> = Signature extends SignatureType ? Signature["parameters"] : never;
type TypeOf<Parameter> = Parameter extends ParameterType ? Parameter["type"] : never;

/** What each kind of parameter takes. */
interface Argument<Type, Structs> {
  global: DeviceArray<Pointee<Type, Structs>> | Buffer | Svm | null;
  constant: this["global"];
  local: LocalMemory;
  value: Value<Type, Structs>;
  pipe: Pipe;
  unknown: unknown;
}

type Named<Structs, Name> = Extract<Structs, { name: Name }>;

type Pointee<Type, Structs> = Type extends NumericName
  ? Type
  : [Named<Structs, Type>] extends [never]
    ? ElementType
    : Extract<Named<Structs, Type>, Struct>;

interface Opaque {
  sampler_t: Sampler;
  queue_t: Queue;
}

type Value<Type, Structs> = Type extends NumericName
  ? InputOf<Type>
  : Type extends keyof Opaque
    ? Opaque[Type]
    : Type extends `image${1 | 2 | 3}d${string}_t`
      ? DeviceImage | Image
      : [Named<Structs, Type>] extends [never]
        ? unknown
        : InputOf<Named<Structs, Type>> | Uint8Array;
