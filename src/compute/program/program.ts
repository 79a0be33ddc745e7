import { text } from "../../check.ts";
import { choices, invalid } from "../../errors.ts";
import { createKernels, getProgramBinaries, ok, type Program, type ProgramBinary, unwrap } from "../../index.ts";
import { parseSignatures, type Struct, structsDeclaredIn } from "../../layout/index.ts";
import { type Kernel, typedKernel } from "../kernel/kernel.ts";
import type { Declarations } from "../kernel/parameters.ts";
import type { Kernels } from "../kernel/types.ts";
import type { Runtime } from "../runtime.ts";
import type { Built } from "./build.ts";
import { checkedStructs, type SourceOptions } from "./source.ts";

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

export function declarationsOf({ signature = "", structs }: LoadOptions, source: string): Declarations {
  return {
    signatures: parseSignatures(text("signature", signature)),
    structs: [...checkedStructs(structs), ...structsDeclaredIn(source)],
  };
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

  constructor(runtime: Runtime, { program, log, key, cached }: Built, declarations: Declarations) {
    this.program = program;
    this.log = log;
    this.cached = cached;
    using handles = new DisposableStack();
    handles.use(program);
    const created = unwrap(createKernels(program));
    for (const kernel of created.values()) handles.use(runtime.own(ok(kernel)));
    const stray = [...declarations.signatures.keys()].find((name) => !created.has(name));
    if (stray) {
      throw invalid("A kernel in signature", stray, `one of the program's kernels: ${choices(created.keys())}`);
    }
    const kernels = Array.from(created, ([name, kernel]) => typedKernel(runtime, kernel, name, declarations, key));
    this.kernels = orHelpfulError(kernels) as Kernels<Source, Structs>;
    this.#handles = handles.move();
  }

  /** The built program, for `load` on the same kind of device and driver. */
  binary(): Uint8Array {
    return (unwrap(getProgramBinaries(this.program))[0] as ProgramBinary).bytes;
  }

  dispose(): void {
    this.#handles.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
