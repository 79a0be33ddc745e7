// The programs behind a kernel that was written as a function. There is nearly always one. Another is built when a
// launch needs other code: its indices pass 31 bits, or something in `uses` has changed, other than a number's value.

import { checkKeys, text } from "../../check.ts";
import {
  argumentFor,
  type Captured,
  capture,
  FAULTS_SOURCE,
  type Input,
  loadCompiler,
  partOfArray,
  type Request,
  type Translation,
  translate,
} from "../../codegen/index.ts";
import { quirksOf, type Sizes } from "../../core/internal.ts";
import { failure, invalid } from "../../errors.ts";
import { NO_WARNINGS } from "../../layout/index.ts";
import { compile, compileAsync } from "../compile.ts";
import { type Kernel, launcherOf, withHiddenArguments } from "../kernel/kernel.ts";
import type { ArgumentSource, Launch } from "../kernel/launcher.ts";
import type { KernelArguments } from "../kernel/types.ts";
import { DeviceArray, overlap } from "../memory/array.ts";
import type { CompiledProgram } from "../program/program.ts";
import type { Runtime } from "../runtime.ts";
import { FUNCTION_KEYS, largestGroupFor, requireExtensions, settingsOf } from "./device-limits.ts";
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

/** Sizes below this stay below 2^31 when they are rounded up to whole work-groups. */
const NARROW_SIZES = 2 ** 31 - 2 ** 16;
/** A table that changes at every launch would otherwise keep a program for each. */
const MOST_VARIANTS = 32;

function largest(sizes: unknown): number {
  if (typeof sizes === "number") return sizes;
  return Array.isArray(sizes) ? Math.max(sizes[0] ?? 0, sizes[1] ?? 0, sizes[2] ?? 0) : 0;
}

export class Variants {
  /** That of the last launch. */
  current!: Variant;
  readonly #runtime: Runtime;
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
    this.#inputs = inputsOf(parameters);
    this.#arrays = Object.keys(this.#inputs).filter((name) => this.#inputs[name]?.kind === "array");
    const { name, uses } = checkKeys("options", options, ["name", ...FUNCTION_KEYS]);
    if (typeof fn !== "function") throw invalid("The second argument", fn, "a function. For OpenCL C, use compile");
    this.#fn = fn;
    this.#name = text("name", name ?? fn.name) || "anonymous";
    this.#uses = uses;
    this.#settings = settingsOf(runtime.info, options);
    this.#captured = capture(`the kernel ${this.#name}`, fn, uses);
  }

  buildFirst(): this {
    this.#select(false);
    return this;
  }

  async buildFirstAsync(): Promise<this> {
    await loadCompiler();
    const translation = this.#translate(false);
    const program = await compileAsync(this.#runtime, NO_WARNINGS + sourceOf(translation));
    this.#byKey.set(this.#captured.key, this.#variantOf(translation, program));
    return this.buildFirst();
  }

  /** The kernel for a launch that is about to be made. It checks the arguments itself, so junk passes here. */
  kernelFor(args: KernelArguments, launch: Launch): Kernel {
    if (this.#captured.function.uses.length > 0) this.#captured = capture(this.#captured.label, this.#fn, this.#uses);
    let isWide = largest(launch?.global) + largest(launch?.offset) >= NARROW_SIZES;
    for (const name of this.#arrays) isWide ||= (args?.[name] as DeviceArray)?.length >= NARROW_SIZES;
    if ((isWide || this.#key !== this.#captured.key) && !this.#isDisposed) this.#select(isWide);
    if (launch?.local !== undefined) this.checkGroup(launch.local);
    for (const name of this.current.written)
      for (const other of this.#arrays) if (other !== name) this.#checkApart(args, name, other);
    return this.current.kernel;
  }

  /** Work-items run in no order, so the result would depend on the device. */
  #checkApart(args: KernelArguments, written: string, other: string): void {
    const [a, b] = [args?.[written], args?.[other]];
    if (!(a instanceof DeviceArray && b instanceof DeviceArray && overlap(a, b))) return;
    if (a.byteOffset === b.byteOffset && a.byteSize === b.byteSize) return;
    const problem = `${this.#name} writes ${written}, which partly overlaps ${other}`;
    throw failure("InvalidArgument", `${problem}. Pass a copy() as ${other}, or views that are apart.`);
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

  #select(isWide: boolean): void {
    const key = isWide ? `wide ${this.#captured.key}` : this.#captured.key;
    let variant = this.#byKey.get(key);
    if (variant === undefined) {
      const translation = this.#translate(isWide);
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

  #translate(wide: boolean): Translation {
    const { info, device } = this.#runtime;
    const translation = translate(this.#captured, {
      name: this.#name,
      inputs: [{ kind: "record", fields: this.#inputs }, { kind: "item" }],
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

  #variantOf(translation: Translation, program: CompiledProgram): Variant {
    const { faults, device } = this.#runtime;
    const names = Object.keys(this.#inputs);
    const sources = translation.parameters.map((parameter): ArgumentSource => {
      const { source } = parameter;
      if (source.is === "used") return () => argumentFor(parameter, [], this.#captured.numbers);
      const name = names[source.input] as string;
      if (source.is === "value" || source.is === "buffer") return name;
      return (args) => {
        if (args[name] instanceof DeviceArray) return partOfArray(args[name], source);
        throw invalid(
          `The argument ${name} of ${translation.name}`,
          args[name],
          "a DeviceArray, such as gpu.array(data) makes",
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
