import { cString } from "../../ffi/index.ts";
import { NO_WARNINGS } from "../../layout/index.ts";
import { attempt } from "../../result.ts";
import { parametersOf } from "../program/parameters.ts";
import { deviceArguments, type ProgramState, programFromSource } from "../program/program.ts";
import type { Steps } from "../program/steps.ts";

// Under -cl-kernel-arg-info, NVIDIA cannot assemble a program that has a kernel without parameters. Such a program is
// built without the option, and learns its other kernels' parameters from a twin in which every kernel has one.

const EMPTY_LIST = /(\b(?:__)?kernel\b(?:[^(){};]|\(\([^{};]{0,200}?\)\)){1,200}?\w\s*\()\s*(?:void\s*)?\)/g;

export function hasParameterlessKernel(source = ""): boolean {
  return source.search(EMPTY_LIST) >= 0;
}

/** If the twin cannot be built, the parameters stay unknown, as they are in SPIR-V. */
export function* learnFromTwin(program: ProgramState): Steps<void> {
  const source = (program.source ?? "").replace(EMPTY_LIST, "$1int unused_)");
  const twin = programFromSource(program.context, NO_WARNINGS + source);
  using _handle = twin.handle;
  const options = cString(`${program.options} -cl-kernel-arg-info`);
  if ((yield ["clBuildProgram", twin.address, ...deviceArguments(program.builtFor), options, null, null]) !== 0) return;
  attempt(() => {
    for (const name of program.kernelNames()) {
      if (parametersOf(program, name).length > 0)
        program.parameters.set(program.driverName(name), parametersOf(twin, name));
    }
  });
}
