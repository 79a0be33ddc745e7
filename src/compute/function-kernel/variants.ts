// The programs behind a kernel that was written as a function. There is nearly always one. Another is built when a
// launch needs other code: its indices pass 31 bits, a view has gaps, or something in `uses` has changed, other than numbers.

import { checkKeys, text } from "../../check.ts";
import {
  argumentFor,
  type Captured,
  capture,
  FAULTS_SOURCE,
  type Input,
  loadCompiler,
  NARROW_SIZES,
  type Parameter,
  partOfArray,
  type Request,
  type SeedOptions,
  TableArgument,
  type Translation,
  translate,
} from "../../codegen/index.ts";
import { builtProgram, quirksOf, type Sizes } from "../../core/internal.ts";
import { failure, invalid } from "../../errors.ts";
import { NO_WARNINGS, repeatsElements, sameView } from "../../layout/index.ts";
import { compile, compileAsync } from "../compile.ts";
import { bufferOf } from "../execute/executable.ts";
import { type Kernel, launcherOf, withHiddenArguments } from "../kernel/kernel.ts";
import type { ArgumentSource, Launch } from "../kernel/launcher.ts";
import type { KernelArguments } from "../kernel/types.ts";
import { DeviceArray, notAnArray, overlap, viewOf } from "../memory/array.ts";
import type { CompiledProgram } from "../program/program.ts";
import type { Runtime } from "../runtime.ts";
import {
  FUNCTION_KEYS,
  isWide,
  largestGroupFor,
  requireElements,
  requireExtensions,
  settingsOf,
  stridedRankOf,
} from "./device-limits.ts";
import { inputsOf } from "./parameters.ts";
import { RangeProofs } from "./range-proofs.ts";
import type { FunctionKernelOptions } from "./types.ts";

export interface Variant {
  readonly source: string;
  readonly program: CompiledProgram;
  readonly kernel: Kernel;
  /** The names of the arrays that it writes. */
  readonly written: readonly string[];
  /** The most work-items that a group has room for. */
  readonly largestGroup: number;
}

/** A size in `uses` that changes at every launch would otherwise keep a program for each. */
const MOST_VARIANTS = 32;

/** The number of axes of each argument that is not contiguous. */
type Views = Readonly<Record<string, number>>;

const NO_VIEWS: Views = {};

function largest(sizes: unknown): number {
  if (typeof sizes === "number") return sizes;
  return Array.isArray(sizes) ? Math.max(sizes[0] ?? 0, sizes[1] ?? 0, sizes[2] ?? 0) : 0;
}

export class Variants {
  /** That of the last launch. */
  current!: Variant;
  /** For the launch that is being made. */
  seeds: SeedOptions;
  readonly #runtime: Runtime;
  readonly #options: FunctionKernelOptions;
  readonly #fn: unknown;
  readonly #name: string;
  readonly #uses: FunctionKernelOptions["uses"];
  readonly #settings: Partial<Request>;
  readonly #inputs: Record<string, Input>;
  readonly #arrays: readonly string[];
  readonly #byKey = new Map<string, Variant>();
  #captured: Captured;
  #key = "";
  #isDisposed = false;

  constructor(runtime: Runtime, parameters: unknown, fn: unknown, options: FunctionKernelOptions) {
    this.#runtime = runtime.live();
    this.#inputs = inputsOf(parameters, runtime.info);
    this.#arrays = Object.keys(this.#inputs).filter((name) => this.#inputs[name]?.kind === "array");
    const { name, uses } = checkKeys("options", options, ["name", "seed", "stream", ...FUNCTION_KEYS]);
    if (typeof fn !== "function") throw invalid("The second argument", fn, "a function. For OpenCL C, use compile");
    this.#fn = fn;
    this.#name = text("name", name ?? fn.name) || "anonymous";
    this.#uses = uses;
    this.#options = this.seeds = { ...options };
    this.#settings = settingsOf(runtime, options);
    this.#captured = capture(`the kernel ${this.#name}`, fn, uses);
  }

  buildFirst(): this {
    this.#select(false, NO_VIEWS);
    return this;
  }

  async buildFirstAsync(): Promise<this> {
    await loadCompiler();
    const translation = this.#translate(false, NO_VIEWS);
    const program = await compileAsync(this.#runtime, NO_WARNINGS + sourceOf(translation));
    this.#byKey.set(this.#captured.key, this.#variantOf(translation, program));
    return this.buildFirst();
  }

  /** The kernel for a launch that is about to be made. It checks the arguments itself, so junk passes here. */
  kernelFor(args: KernelArguments, launch: Launch): Kernel {
    if (this.#captured.function.uses.length > 0) this.#captured = capture(this.#captured.label, this.#fn, this.#uses);
    let wide = largest(launch?.global) + largest(launch?.offset) >= NARROW_SIZES;
    let views = NO_VIEWS;
    for (const name of this.#arrays) {
      const array = args?.[name];
      if (!(array instanceof DeviceArray)) continue;
      wide ||= isWide(array);
      if (!array.isContiguous) views = { ...views, [name]: stridedRankOf(array) as number };
      if (array.length === 0 && ![launch?.global].flat().includes(0)) requireElements(name, array, this.#options);
    }
    if ((wide || views !== NO_VIEWS || this.#key !== this.#captured.key) && !this.#isDisposed)
      this.#select(wide, views);
    if (launch?.local !== undefined) this.checkGroup(launch.local);
    for (const name of this.current.written) this.#checkWritten(args, name);
    return this.current.kernel;
  }

  /** A launch's own seed and stream come before the kernel's. It gives the rest of the launch. */
  withoutSeeds<Sizes extends object>(launch: Sizes & SeedOptions): Sizes {
    this.seeds = this.#options;
    if (typeof launch !== "object" || launch === null || !("seed" in launch || "stream" in launch)) return launch;
    const { seed = this.#options.seed, stream = this.#options.stream, ...sizes } = launch;
    this.seeds = { seed, stream };
    return sizes as Sizes;
  }

  /** Work-items run in no order, so with two names for an element the result would depend on the device. */
  #checkWritten(args: KernelArguments, name: string): void {
    const array = args?.[name];
    if (!(array instanceof DeviceArray)) return;
    if (!array.isContiguous && repeatsElements(viewOf(array))) {
      throw failure("InvalidArgument", `${this.#name} writes ${name}, which repeats elements. Pass a copy() of it.`);
    }
    for (const otherName of this.#arrays) {
      const other = args[otherName];
      if (!(other instanceof DeviceArray) || !overlap(array, other) || coincide(array, other)) continue;
      const problem = `${this.#name} writes ${name}, which partly overlaps ${otherName}`;
      // What it wrote to a copy would be lost.
      const fix = this.current.written.includes(otherName)
        ? `It writes ${otherName} too, so pass`
        : `Pass a copy() as ${otherName}, or`;
      throw failure("InvalidArgument", `${problem}. ${fix} views that are apart.`);
    }
  }

  checkGroup(sizes: Sizes): void {
    const { largestGroup, kernel } = this.current;
    const items = typeof sizes === "number" ? sizes : (sizes?.[0] ?? 1) * (sizes?.[1] ?? 1) * (sizes?.[2] ?? 1);
    if (items > largestGroup)
      throw invalid("local", sizes, `at most ${largestGroup} work-items, since each has the arrays of ${kernel.name}`);
  }

  dispose(): void {
    this.#isDisposed = true;
    for (const { program } of this.#byKey.values()) program.dispose();
  }

  #forgetOldest(): void {
    const [key, { program }] = this.#byKey.entries().find(([, each]) => each !== this.current) as [string, Variant];
    this.#byKey.delete(key);
    if (!this.#byKey.values().some((each) => each.program === program)) program.dispose();
  }

  #select(wide: boolean, views: Views): void {
    const key =
      wide || views !== NO_VIEWS ? `${wide} ${JSON.stringify(views)} ${this.#captured.key}` : this.#captured.key;
    let variant = this.#byKey.get(key);
    if (variant === undefined) {
      const translation = this.#translate(wide, views);
      const source = sourceOf(translation);
      if (this.#byKey.size >= MOST_VARIANTS) this.#forgetOldest();
      // A number that turns from whole to real seldom changes the C.
      const built = this.#byKey.values().find((each) => each.source === source)?.program;
      variant = this.#variantOf(translation, built ?? compile(this.#runtime, NO_WARNINGS + source));
      this.#byKey.set(key, variant);
    }
    this.current = variant;
    this.#key = key;
  }

  #translate(wide: boolean, views: Views): Translation {
    const fields = Object.entries(this.#inputs).map(([name, input]) => [
      name,
      Object.hasOwn(views, name) ? { ...input, stridedRank: views[name] } : input,
    ]);
    const { info, device } = this.#runtime;
    const translation = translate(this.#captured, {
      name: this.#name,
      inputs: [{ kind: "record", fields: Object.fromEntries(fields) }, { kind: "item" }],
      result: { kind: "nothing" },
      isKernel: true,
      ...this.#settings,
      ptx: quirksOf(device).takesInlinePtx,
      wide,
    });
    requireExtensions(info, `The kernel ${this.#name}`, translation.extensions);
    if (translation.localBytes > info.localMemSize) {
      const problem = `The local arrays of ${this.#name} take ${translation.localBytes} bytes, and ${info.name} has ${info.localMemSize}`;
      throw failure("Unsupported", `${problem}. Make them shorter.`);
    }
    return translation;
  }

  #hiddenArgument(parameter: Parameter): unknown {
    const value = argumentFor(parameter, [], { captured: this.#captured, options: this.seeds });
    if (!(value instanceof TableArgument)) return value;
    // It comes first, and drops only tables far older than the launch's others.
    this.#runtime.tables.trim();
    return bufferOf(this.#runtime, value);
  }

  #variantOf(translation: Translation, program: CompiledProgram): Variant {
    const { faults, device } = this.#runtime;
    builtProgram(program.program).splittable = translation.isSplittable ? [translation.name] : [];
    const names = Object.keys(this.#inputs);
    const sources = translation.parameters.map((parameter): ArgumentSource => {
      const { source } = parameter;
      if (!("input" in source)) return () => this.#hiddenArgument(parameter);
      const name = names[source.input] as string;
      if (source.is === "value" || source.is === "axis" || source.is === "buffer") return name;
      return (args) => {
        if (args[name] instanceof DeviceArray) return partOfArray(args[name], source);
        throw notAnArray(
          `The argument ${name} of ${translation.name}`,
          args[name],
          (this.#inputs[name] as { type: unknown }).type,
        );
      };
    });
    const { sites, proof } = translation;
    if (sites.length > 0) {
      const proofs = proof && new RangeProofs(proof, sources);
      // Hidden arguments are worked out in order.
      let [isProved, isChecked] = [false, true];
      const record: ArgumentSource = (args, launch) => {
        isProved = proofs?.covers(args, launch) === true;
        isChecked = !isProved || proof?.leavesChecks === true;
        return isChecked ? faults.record : null;
      };
      const firstSite = () => (isChecked ? launcherOf(kernel).firstSite(sites) : 0);
      sources.push(record, firstSite, ...(proofs ? [() => Number(isProved)] : []));
    }
    const more = translation.parameters.map(({ source, isRead }) =>
      source.is === "buffer" ? { takesOffset: true, isWriteOnly: !isRead } : {},
    );
    const kernel = withHiddenArguments(program.kernels[translation.name], sources, more);
    const written = translation.parameters.flatMap(({ isWritten }, at) => (isWritten ? (sources[at] as string) : []));
    return {
      source: sourceOf(translation),
      program,
      kernel,
      written,
      largestGroup: largestGroupFor(device, translation),
    };
  }
}

function sourceOf({ source, sites }: Translation): string {
  return sites.length > 0 ? `${FAULTS_SOURCE}\n${source}` : source;
}

/** Whether two views of one buffer have the same elements in the same order. */
function coincide(a: DeviceArray, b: DeviceArray): boolean {
  if (a.isContiguous && b.isContiguous) return a.byteOffset === b.byteOffset && a.byteSize === b.byteSize;
  return sameView(viewOf(a), viewOf(b));
}
