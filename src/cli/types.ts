import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { inlineIncludes, moduleDefines, readSource, type SourceOptions } from "../compute/internal.ts";
import { baseName } from "../core/internal.ts";
import { failure } from "../errors.ts";
import { createKernels, type KernelParameter, kernelParameters, type Program, selectDevice, unwrap } from "../index.ts";
import { lineDirective } from "../layout/index.ts";
import { buildFile, describeFiles, sourceOptions } from "./build-file.ts";
import type { Command } from "./command.ts";

const HEADER = "// Written by `bun-opencl types`. Edit the .cl file and run that again.\n";

/** The parameter as the type checker is to read it: with its typedef resolved, or as "..." where the driver is silent. */
function declare({ name, kind, type, typeName, addressSpace }: KernelParameter): string {
  if (name === undefined || typeName === undefined) return "...";
  const base = type ?? baseName(typeName);
  if (kind === "pointer" || kind === "local") {
    return `${addressSpace} ${/^[\w ]+$/.test(base) ? base : "void"}* ${name}`;
  }
  return `${kind === "pipe" ? "pipe " : ""}${kind === "sampler" ? "sampler_t" : base} ${name}`;
}

function prototypes(program: Program): string[] {
  return Array.from(unwrap(createKernels(program)), ([name, created]) => {
    using kernel = created;
    return `kernel void ${name}(${unwrap(kernelParameters(kernel)).map(declare).join(", ")});`;
  }).sort();
}

function templateLiteral(text: string): string {
  return `\`${text.replace(/\\|`|\$\{/g, "\\$&")}\``;
}

function moduleText(source: string, kernels: readonly string[]): string {
  return `${HEADER}
/** What the type checker reads in place of the source: its kernels, with macros and typedefs resolved. */
type Signatures = ${templateLiteral(`\n${kernels.join("\n")}\n`)};

const source: string = ${templateLiteral(source)};

/** The OpenCL C source with its includes in place, for \`gpu.compile\`. */
export default source as Signatures;
`;
}

function writeModule(file: string, program: Program, { defines = {}, includes }: SourceOptions, onlyCheck = false) {
  const module = `${file}.ts`;
  // With names relative to the file, the module is the same wherever the command runs.
  const { text, complete } = inlineIncludes(readSource(file), {
    file,
    includes,
    label: (path) => relative(dirname(file), path),
  });
  const wanted = moduleText(moduleDefines(defines) + lineDirective(1, "<source>") + text, prototypes(program));
  const present = existsSync(module) ? readSource(module) : undefined;
  const result = { module, written: present !== wanted, complete };
  if (present === wanted) return result;
  if (present && !present.includes(HEADER)) {
    throw failure("InvalidArgument", `${module} was not written by this command, so it stays. Move it away first.`);
  }
  if (onlyCheck) throw failure("InvalidArgument", `${module} is out of date. Run this again without --check.`);
  try {
    writeFileSync(module, wanted);
  } catch (cause) {
    throw failure("InvalidArgument", `${module} could not be written: ${(cause as Error).message}`, { cause });
  }
  return result;
}

export const types: Command = {
  summary: "Write FILE.cl.ts, a module that holds the source and gives its kernels their types",
  takesFiles: true,
  flags: ["include", "define", "options", "check", "json"],
  run(paths, flags) {
    const settings = sourceOptions(flags);
    const device = unwrap(selectDevice());
    const files = paths.map((path) =>
      buildFile(device, path, settings, (program) => writeModule(path, program, settings, flags.check)),
    );
    const text = describeFiles(files, ({ module, written, complete }) => {
      const outcome = written ? `wrote ${basename(module)}` : `${basename(module)} is up to date`;
      return complete ? outcome : `${outcome}; an #include that is missing or named by a macro remains in it`;
    });
    return { ok: files.every(({ ok }) => ok), text, json: { files } };
  },
};
