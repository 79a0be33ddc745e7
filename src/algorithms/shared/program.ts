/// <reference path="../../cl.d.ts" />

import common from "../../codegen/common.cl" with { type: "text" };
import type { CompiledProgram, ComputeDevice } from "../../compute/index.ts";
import { failure } from "../../errors.ts";
import { kernelWorkGroupInfo, unwrap } from "../../index.ts";
import { ENABLE_FLOAT_TYPES, NO_WARNINGS } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import { targetOf } from "./target.ts";

/** A C function that returns an expression. */
export type CFunction = readonly [type: string, name: string, parameters: string, expression: string];
export type Defines = Readonly<Record<string, string | number | boolean>>;
/** Sources by file name, in order. */
export type Files = Readonly<Record<string, string>>;

/** What comes before the files in a program's source. It is plain data, because its JSON is the program's key. */
export interface Recipe {
  /** These come before any macro of ours, so none can capture a caller's name. */
  readonly functions?: readonly CFunction[];
  readonly defines: readonly Defines[];
  /** The work-group size, if it is not that of the device's target. */
  readonly group?: number;
}

/** Enqueues one of a program's kernels on `groups` work-groups, times `slices` in the second dimension. */
export type Dispatch = (kernel: string, groups: number, args: Record<string, unknown>, slices?: number) => void;

interface Entry {
  readonly compiled: CompiledProgram<string>;
  readonly launch: Dispatch;
  lastUse: number;
}

const MOST_PROGRAMS = 256;

const memos = new WeakMap<ComputeDevice, Map<string, Entry>>();
let uses = 0;

export function keyOf(files: Files, recipe: Recipe): string {
  return JSON.stringify([Object.keys(files), recipe]);
}

/** Compiles a program once for each device, and keeps the most recently used. */
export function program(
  gpu: ComputeDevice,
  files: Files,
  recipe: Recipe,
  key: string = keyOf(files, recipe),
): Dispatch {
  const memo = remember(memos, gpu, () => new Map<string, Entry>());
  let entry = memo.get(key);
  if (entry === undefined) {
    entry = build(gpu, files, recipe);
    if (memo.size >= MOST_PROGRAMS) dropOldest(memo);
    memo.set(key, entry);
  }
  entry.lastUse = uses++;
  return entry.launch;
}

function dropOldest(memo: Map<string, Entry>): void {
  const [key, { compiled }] = memo.entries().reduce((a, b) => (a[1].lastUse < b[1].lastUse ? a : b));
  memo.delete(key);
  compiled.dispose();
}

function build(gpu: ComputeDevice, files: Files, { functions = [], defines, ...recipe }: Recipe): Entry {
  const { ptx, group: usualGroup } = targetOf(gpu);
  const group = recipe.group ?? usualGroup;
  const source = [
    ENABLE_FLOAT_TYPES,
    ...functions.map(functionSource),
    '#line 1 "defines"',
    ...Object.entries<Defines[string]>(Object.assign({ GROUP: group, PTX: ptx }, ...defines)).map(
      ([name, value]) => `#define ${name} ${typeof value === "boolean" ? Number(value) : value}`,
    ),
    ...Object.entries({ common, ...files }).map(([name, text]) => `#line 1 "${name}.cl"\n${text}`),
  ].join("\n");
  const compiled = gpu.compile(NO_WARNINGS + source);
  requireGroup(gpu, compiled, group);
  const launch: Dispatch = (kernel, groups, args, slices = 1) =>
    compiled.kernels[kernel](
      args,
      slices === 1 ? { global: groups * group, local: group } : { global: [groups * group, slices], local: [group, 1] },
    );
  return { compiled, launch, lastUse: 0 };
}

/** A kernel that needs many registers may run in smaller groups than its device's largest. */
function requireGroup(gpu: ComputeDevice, compiled: CompiledProgram<string>, group: number): void {
  for (const { kernel, name } of Object.values(compiled.kernels)) {
    const { maxWorkGroupSize } = unwrap(kernelWorkGroupInfo(kernel, gpu.device));
    if (maxWorkGroupSize >= group) continue;
    compiled.dispose();
    const problem = `${gpu.info.name} runs the kernel ${name} in groups of at most ${maxWorkGroupSize}`;
    throw failure("Unsupported", `${problem}, and it needs ${group}. Use a narrower type, or another device.`);
  }
}

/** The expression keeps lines of its own, so that a build error points into it. */
function functionSource([type, name, parameters, expression]: CFunction): string {
  const heading = `static inline ${type} ${name}(${parameters}) { return (`;
  return `#line 1 "parameters"\n${heading}\n#line 1 "expression"\n${expression}\n); }`;
}
