// Compiles every program that the package generates as strict OpenCL C 1.2, with clang, for SPIR and for AMD's GPUs.
// That stands in for the compilers of Apple, AMD and others, which CI cannot run and which forgive less than PoCL's.
//
// The programs come from the real code: strict-c-workload.ts runs on Oclgrind, with the sources recorded as they are
// for `bun-opencl debug`.
//
// Usage: bun scripts/strict-c.ts [CHECK...], with names of the doctor's checks to compile only their programs.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { oclgrindEnvironment } from "../src/cli/debug/oclgrind.ts";
import { scratchFolder } from "../src/cli/scratch-folder.ts";
import type { SourceRecord } from "../src/debugging.ts";
import { NO_WARNINGS } from "../src/layout/index.ts";

/** Warnings are errors, but for these on style, which a macro's value often sets off. */
const STYLE = ["parentheses", "tautological-compare", "constant-logical-operand", "unused"];
const WARNINGS = ["-pedantic-errors", "-Werror", ...STYLE.map((name) => `-Wno-${name}`)];
const STRICT = ["-x", "cl", "-cl-std=CL1.2", "-cl-no-stdinc", ...WARNINGS, "-O0", "-c"];
const MACHINES = {
  SPIR: ["--target=spir64", "-emit-llvm"],
  AMD: ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-nogpulib"],
};
/** Only the programs for arrays of doubles may use any extension. */
const EXTENSIONS = {
  single: "-all",
  double: "-all,+cl_khr_fp64,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics",
};

type Precision = keyof typeof EXTENSIONS;

const checks = process.argv.slice(2);
const failures: string[] = [];
let passed = 0;

/** The programs that the workload builds, each once. */
async function collect(precision: Precision): Promise<SourceRecord[]> {
  using folder = scratchFolder();
  // Optimized, the workload runs three times as fast.
  const env = { ...oclgrindEnvironment(folder.path, false), OCLGRIND_BUILD_OPTIONS: undefined };
  const runs = ["serial", "portable"].map(async (target) => {
    const command = [process.execPath, join(import.meta.dir, "strict-c-workload.ts"), target, precision, ...checks];
    const code = await Bun.spawn(command, { env, stdout: "inherit" }).exited;
    if (code !== 0) failures.push(`The ${precision}-precision workload failed on the ${target} target.`);
  });
  await Promise.all(runs);
  const names = readdirSync(folder.path).filter((name) => name.endsWith(".json"));
  return await Promise.all(names.map((name) => Bun.file(join(folder.path, name)).json()));
}

async function compileAll(records: readonly SourceRecord[], precision: Precision, machine: keyof typeof MACHINES) {
  using folder = scratchFolder();
  const flags = [...STRICT, ...MACHINES[machine], "-Xclang", `-cl-ext=${EXTENSIONS[precision]}`];
  // Clang's quicker table of built-in functions lacks vload_half without cl_khr_fp16, so the header is precompiled.
  const header = join(folder.path, "built-ins.pch");
  await Bun.write(`${header}.cl`, "#include <opencl-c.h>\n");
  await Bun.$`clang ${flags} -Xclang -emit-pch -o ${header} ${header}.cl`;
  const complaintsAbout = async (source: string): Promise<string | undefined> => {
    const command = Bun.$`clang ${flags} -include-pch ${header} -o /dev/null - < ${new Response(source)}`;
    const { exitCode, stderr } = await command.quiet().nothrow();
    return exitCode === 0 ? undefined : stderr.toString();
  };

  const waiting = records.values();
  const worker = async (): Promise<void> => {
    for (const { source, stack } of waiting) {
      // That pragma would also silence the complaints about what OpenCL C 1.2 lacks.
      const text = source.replaceAll(NO_WARNINGS, "\n");
      const complaints = await complaintsAbout(text);
      if (complaints === undefined) passed++;
      else
        failures.push(`A program is refused for ${machine}:\n${complaints}${stack.replace("Error", "It was built")}`);
    }
  };
  await Promise.all(Array.from({ length: navigator.hardwareConcurrency }, worker));

  // Were the flags too lax, every program would pass.
  const beyond = precision === "single" ? "double y = *x; *x = y;" : "*x = work_group_reduce_add(*x);";
  const control = `kernel void beyond(global float* x) { ${beyond} }\n`;
  if ((await complaintsAbout(control)) === undefined) {
    failures.push(`For ${machine}, clang takes ${control}`);
  }
}

for (const precision of ["single", "double"] as const) {
  const records = await collect(precision);
  if (records.length === 0 && checks.length === 0) failures.push("No source was recorded.");
  console.log(`${records.length} programs in ${precision} precision`);
  for (const machine of ["SPIR", "AMD"] as const) await compileAll(records, precision, machine);
}

// One mistake in a kernel shows in the program for each type.
for (const [failure, ...others] of Map.groupBy(failures, (text) => /error: .*/.exec(text)?.[0] ?? text).values()) {
  console.log(`\n${failure}${others.length > 0 ? `\n${others.length} more fail in the same way.` : ""}`);
}
// As `bun test` gives them, for the totals of scripts/dev.
console.log(`\n ${passed} pass\n ${failures.length} fail`);
process.exitCode = failures.length > 0 ? 1 : 0;
