import { remember } from "../../../memo.ts";
import type { Site } from "../../faults.ts";
import type { Reals } from "../analyze/holding.ts";
import type { Reach } from "../analyze/interior.ts";
import { DIGITS, STEP } from "../analyze/needs.ts";
import { isTruncated } from "../analyze/usage.ts";
import type { Captured } from "../capture.ts";
import type { Output, Request } from "../translate.ts";
import type {
  Expression,
  Findings,
  Memory,
  Operation,
  Precision,
  Range,
  Statement,
  Stored,
  Tree,
  Variable,
} from "../tree.ts";
import { PROBLEMS } from "./checks.ts";
import { type CType, integerType } from "./code.ts";
import { Helpers } from "./helpers.ts";
import { kernelName, Names } from "./names.ts";

const EXTENSIONS: Readonly<Record<string, string>> = { half: "cl_khr_fp16", double: "cl_khr_fp64" };

/** What there is to know of a tree, besides the findings in it. */
export interface Job {
  readonly outputs: readonly Output[];
  readonly captured: Captured;
  readonly request: Request;
  readonly reals: Reals;
  readonly hasBarriers: boolean;
  /** The checks of numbers that the ranges leave open. */
  readonly mayFail: ReadonlySet<Expression | Statement>;
  /** Set for a kernel whose launches may be proved right. No such proof covers these checks. */
  readonly unprovable: ReadonlySet<Expression | Statement> | undefined;
}

/** The last two arguments of a helper that checks: a `js_checks*`, and the site. */
export type CheckArguments = readonly [checks: string, site: string];

/** What the parts of the renderer share: names and types, and all that the C turns out to need. */
export class Writer {
  readonly job: Job;
  /** Of the C function. */
  readonly name: string;
  readonly names: Names;
  readonly helpers: Helpers;
  readonly extensions = new Set<string>();
  readonly sites: Site[] = [];
  /** The checks of numbers that a launch's proof drops. */
  readonly provable = new Set<Expression | Statement>();
  /** There are checks that such a proof drops, and checks that it does not. */
  skipsChecks = false;
  leavesChecks = false;
  /** It asks more about the grid than its own place in it. */
  asksForGroups = false;
  /** The indices that are within axes of these sizes throughout the function's interior. */
  readonly interior: (Reach & { readonly size: Variable })[] = [];
  /** Some loop ends only by what it calculates, and so must stop after a fault. */
  hasOpenLoops = false;
  multipliesDoubles = false;
  readonly #precision: Precision | undefined;
  readonly #siteNumbers = new Map<string, number>();

  constructor({ precision }: Tree, job: Job, typeNames: readonly string[]) {
    this.#precision = precision;
    this.job = job;
    this.helpers = new Helpers(job.request.usesOwnMath);
    this.name = job.request.isKernel ? kernelName(job.request.name, typeNames) : job.request.name;
    this.names = new Names([this.name, ...typeNames]);
  }

  needScalar(name: string): void {
    const extension = EXTENSIONS[name];
    if (extension) this.extensions.add(extension);
  }

  nameOf(owner: Variable | Memory): string {
    if (!("space" in owner)) return this.names.of(owner, owner.name);
    const name = this.names.of(owner, owner.name ?? "array");
    // A table lies outside the function, where another translation may have one too.
    return owner.space === "constant" ? `${this.name}_table_${name}` : name;
  }

  precisionOf({ precision = "float" }: Findings): Precision {
    const type = this.#precision ?? precision;
    this.needScalar(type);
    return type;
  }

  typeOf(variable: Variable): CType {
    const { type, declared, isArgument, need = 0 } = variable;
    if (declared) return declared;
    if (type.kind === "boolean") return "bool";
    if (type.kind !== "real")
      return isTruncated(variable) ? (type.kind === "whole" ? "uint" : "ulong") : integerType(variable.range as Range);
    if (isArgument && this.#precision === "float" && need & STEP) return "float3";
    return this.precisionOf({ precision: need & DIGITS ? (isArgument ? "double" : variable.precision) : "float" });
  }

  /** An array's is that of its innermost elements. */
  typeName(type: Stored): string {
    switch (type.is) {
      case "scalar":
        return type.name;
      case "inferred":
        // A table cannot hold a bool on every driver.
        return type.elements.type.kind === "boolean" ? "char" : this.typeOf(type.elements).replace("float3", "float");
      case "vector":
        return type.scalar + type.width;
      case "struct":
        return type.struct.name;
      case "array":
        return this.typeName(type.element);
    }
  }

  /** For the check of an index. Undefined if nothing is to be checked. */
  checkIndex(array: string): CheckArguments | undefined {
    return this.#check({ array: `${array} in ${this.job.captured.label}` }, this.job.unprovable !== undefined);
  }

  /** For the check of a number. `problem` is one of the usual ones, or the text of another. */
  check(
    subject: Expression | Statement,
    problem: keyof typeof PROBLEMS | { text: string },
  ): CheckArguments | undefined {
    const { captured, mayFail, unprovable } = this.job;
    const text = typeof problem === "string" ? PROBLEMS[problem](subject as Operation) : problem.text;
    const isProvable = unprovable !== undefined && mayFail.has(subject) && !unprovable.has(subject);
    if (isProvable) this.provable.add(subject);
    return this.#check({ message: `In ${captured.label}, ${text}` }, isProvable);
  }

  #check(site: Site, isProvable: boolean): CheckArguments | undefined {
    if (this.job.request.checked === false) return undefined;
    const number = remember(this.#siteNumbers, JSON.stringify(site), () => this.sites.push(site) - 1);
    this[isProvable ? "skipsChecks" : "leavesChecks"] = true;
    return [isProvable ? "unproved" : "checks", String(number)];
  }
}
