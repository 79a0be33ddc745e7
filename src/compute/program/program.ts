import { noMore, text } from "../../check.ts";
import { builtProgram, type Steps } from "../../core/internal.ts";
import { choices, invalid } from "../../errors.ts";
import { createKernel, getProgramBinaries, type Program, type ProgramBinary, unwrap } from "../../index.ts";
import { type ParameterDeclaration, parseSignatures, type Struct } from "../../layout/index.ts";
import { type Kernel, typedKernel } from "../kernel/kernel.ts";
import type { Declarations } from "../kernel/parameters.ts";
import type { Kernels } from "../kernel/types.ts";
import type { Runtime } from "../runtime.ts";
import type { Built } from "./build.ts";
import type { SourceOptions } from "./source.ts";

/** Options of `compile` and `compileAsync`. */
export interface CompileOptions<
  Structs extends readonly Struct[] = readonly Struct[],
  Signature extends string = string,
> extends SourceOptions<Structs> {
  /** Prototypes of the kernels, such as `"kernel void f(int n);"`. The types then follow these, and not the source. */
  readonly signature?: Signature;
}

/** Options of `load`. */
export type LoadOptions<
  Structs extends readonly Struct[] = readonly Struct[],
  Signature extends string = string,
> = Pick<CompileOptions<Structs, Signature>, "signature" | "structs" | "options">;

/** The kernels that the option `signature` declares. */
export function checkedSignatures(signature = ""): Map<string, ParameterDeclaration[]> {
  const signatures = parseSignatures(text("signature", signature));
  if (signatures.size > 0 || signature.trim() === "") return signatures;
  throw invalid("signature", signature, 'a prototype of each kernel, such as "kernel void f(int n);"');
}

/** Names that the language and test runners look up on any object. */
const PROBED_NAMES = /^(then|toJSON|asymmetricMatch|\W.*)$/;

/** Calling a kernel that is not there then gives an error that lists those that are. */
function orHelpfulError(kernels: readonly Kernel[]): object {
  const names = kernels.map((kernel) => kernel.name);
  const missing = new Proxy(
    {},
    {
      get(target, name) {
        if (typeof name === "symbol" || name in target || PROBED_NAMES.test(name)) return Reflect.get(target, name);
        return (): never => {
          throw invalid("The kernel's name", name, `one of the program's kernels: ${choices(names)}`);
        };
      },
    },
  );
  return Object.setPrototypeOf(Object.fromEntries(kernels.map((kernel) => [kernel.name, kernel])), missing);
}

/** The kernels of one source. They last until it, or its device, is disposed. */
export class CompiledProgram<Source extends string = string, Structs extends readonly Struct[] = []>
  implements Disposable
{
  readonly kernels: Kernels<Source, Structs>;
  /** The core program. */
  readonly program: Program;
  /** The compiler's warnings. */
  readonly log: string;
  /** It came from the disk cache. */
  readonly cached: boolean;
  readonly #handles: DisposableStack;

  constructor({ program, log, cached }: Built, kernels: readonly Kernel[], handles: DisposableStack) {
    this.program = program;
    this.log = log;
    this.cached = cached;
    this.kernels = orHelpfulError(kernels) as Kernels<Source, Structs>;
    this.#handles = handles;
  }

  /** The built program, for `load` on the same kind of device and driver. */
  binary(): Uint8Array;
  binary(...extra: unknown[]): Uint8Array {
    noMore("binary", extra, "For the driver's own bytes, use getProgramBinaries(program.program, { raw: true })");
    return (unwrap(getProgramBinaries(this.program))[0] as ProgramBinary).bytes;
  }

  dispose(): void {
    this.#handles.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** Makes the typed kernels of a built program. If that fails, the program is released. */
export function* withKernels(runtime: Runtime, built: Built, declarations: Declarations): Steps<CompiledProgram> {
  using handles = new DisposableStack();
  const names = builtProgram(handles.use(built.program)).kernelNames();
  const stray = [...declarations.signatures.keys()].find((name) => !names.includes(name));
  if (stray) throw invalid("A kernel in signature", stray, `one of the program's kernels: ${choices(names)}`);
  const kernels: Kernel[] = [];
  for (const name of names) {
    const kernel = handles.use(runtime.own(createKernel(built.program, name)));
    kernels.push(typedKernel(runtime, kernel, name, declarations, built.key));
    yield;
    runtime.live();
  }
  return new CompiledProgram(built, kernels, handles.move());
}
