import { isRecord, listOf, text } from "../../check.ts";
import { failure, invalid, type OpenCLError } from "../../errors.ts";
import {
  CL,
  cl,
  cString,
  keepingSignalHandlers,
  pointersTo,
  query,
  STATUS,
  statusError,
  statusName,
  words,
} from "../../ffi/index.ts";
import { attempt, type Result } from "../../result.ts";
import { apiCall, apiCallAsync } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import type { Device, DeviceState } from "../device/device.ts";
import { hasParameterlessKernel, learnFromTwin } from "../drivers/nvidia-parameterless-kernel.ts";
import { live } from "../object/handle.ts";
import { string } from "../object/info.ts";
import {
  deviceArguments,
  deviceList,
  idleProgram,
  notLinked,
  type Program,
  ProgramState,
  programFromSource,
} from "./program.ts";
import { runSteps, runStepsAsync, type Steps } from "./steps.ts";

const BUILD_FAILURES: readonly number[] = [
  STATUS.BUILD_PROGRAM_FAILURE,
  STATUS.COMPILE_PROGRAM_FAILURE,
  STATUS.LINK_PROGRAM_FAILURE,
  STATUS.INVALID_BUILD_OPTIONS,
  STATUS.INVALID_COMPILER_OPTIONS,
  STATUS.INVALID_LINKER_OPTIONS,
];

function checkedOptions(options: string): string {
  // Apple fails a build that has two spaces between options. Spaces inside quotes belong to a value.
  const line = text("options", options)
    .replace(/\s/g, " ")
    .replace(/("[^"]*")| +/g, (_, quoted) => quoted ?? " ")
    .trim();
  // PoCL segfaults on either.
  if (/(^| )-[DI]($| +-)/.test(line)) throw invalid("options", options, "a name after -D, and a folder after -I");
  if (line.split('"').length % 2 === 0) throw invalid("options", options, "every quote to be closed");
  return line;
}

/** Argument checks need the driver's argument info. PoCL drops it if there are options and this is not among them. */
function withArgumentInfo(options: string): Uint8Array {
  return cString(`${options} -cl-kernel-arg-info`.trim());
}

function buildFailure(
  status: number,
  name: string,
  options: string,
  devices: readonly DeviceState[],
  program?: ProgramState,
): OpenCLError {
  if (!BUILD_FAILURES.includes(status)) return statusError(status, name);
  const logs = devices.map((device) => {
    const log = attempt(() =>
      program ? string(query("clGetProgramBuildInfo", [program.address, device.address], CL.PROGRAM_BUILD_LOG)) : "",
    );
    return log.ok ? log.value : "";
  });
  const log = [...new Set(logs)].join("\n").trim();
  const withOptions = options ? ` under the options ${JSON.stringify(options)}` : "";
  return failure("BuildError", `${name} failed with ${statusName(status)}${withOptions}.\n${log}`.trim(), { log });
}

/** A build's checked arguments, and what to do with its status. */
function prepare(program: Program, devices: readonly Device[], options: string, product: "executable" | "object") {
  const state = idleProgram(program);
  const targets = deviceList(state, devices);
  const line = checkedOptions(options);
  const origins = product === "object" ? ["source", "il"] : ["source", "il", "binary"];
  if (!origins.includes(state.origin)) throw invalid("program", program, `one created from ${origins.join(" or ")}`);
  // Releasing its kernels would not help a binary, which `reset` refuses.
  if (state.createAgain && [...state.kernels].some((kernel) => !kernel.destroyed)) {
    throw failure(
      "InvalidArgument",
      `program is ${program}, which has kernels. Release them first, or create another program. ` +
        "A command buffer keeps its kernels, as does a launch behind an unset user event.",
    );
  }
  if (state.isSealed && (state.product === "object" || state.product === "library")) {
    throw notLinked(state);
  }
  for (const device of targets) {
    device.require(state.origin === "binary" || device.facts.compilerAvailable, "a compiler");
  }
  state.reset();
  const needsTwin = state.context.quirks.needsKernelParameters && hasParameterlessKernel(state.source);
  const conclude = (status: number, name: string): void => {
    if (status !== 0) throw buildFailure(status, name, line, targets, state);
    Object.assign(state, { product, builtFor: targets, options: line });
  };
  // A binary must be built under the options that made it, and null stands for those.
  const keepsOptions = state.origin === "binary" && line === "";
  const flags = keepsOptions ? null : needsTwin ? cString(line) : withArgumentInfo(line);
  return { state, head: [state.address, ...deviceArguments(targets), flags] as const, conclude, needsTwin };
}

export function* buildSteps(program: Program, devices: readonly Device[], options: string): Steps<void> {
  const { state, head, conclude, needsTwin } = prepare(program, devices, options, "executable");
  using _held = state.native.hold();
  state.building = true;
  try {
    conclude(yield ["clBuildProgram", ...head, null, null], "clBuildProgram");
    if (needsTwin) yield* learnFromTwin(state);
  } finally {
    state.building = false;
  }
}

/** Compiles and links a program for these devices. It blocks, for up to seconds; `buildProgramAsync` does not. */
export function buildProgram(program: Program, devices: readonly Device[], options = ""): Result<void> {
  return apiCall(arguments, 3, () => runSteps(buildSteps(program, devices, options)));
}

/** `buildProgram` on a thread of its own. It never rejects. */
export function buildProgramAsync(program: Program, devices: readonly Device[], options = ""): Promise<Result<void>> {
  return apiCallAsync(arguments, 3, () =>
    runStepsAsync(buildSteps(program, devices, options), idleProgram(program).context.quirks),
  );
}

/** Compiles a program for `linkProgram`. `headers` gives the text for each name that it includes. */
export function compileProgram(
  program: Program,
  devices: readonly Device[],
  options = "",
  headers: Readonly<Record<string, string>> = {},
): Result<void> {
  return apiCall(arguments, 4, () => {
    if (!isRecord(headers)) throw invalid("headers", headers, "an object of names and texts");
    const entries = Object.entries(headers).map(
      ([name, source]) => [text("A header's name", name), text(`headers["${name}"]`, source)] as const,
    );
    // PoCL writes each header to a file of that name.
    const stray = entries.find(([name]) => !/^[^/\\]/.test(name) || name.split(/[/\\]/).includes(".."));
    if (stray) throw invalid("A header's name", stray[0], 'a relative path without ".."');
    const { state, head, conclude } = prepare(program, devices, options, "object");
    using owned = new DisposableStack();
    const programs = entries.map(([, source]) => owned.use(programFromSource(state.context, source).handle).handle);
    const names = pointersTo(entries.map(([name]) => cString(name)));
    conclude(
      keepingSignalHandlers(() => cl.clCompileProgram(...head, programs.length, words(programs), names, null, null)),
      "clCompileProgram",
    );
  });
}

/** Links compiled programs into an executable one, or with `-create-library` into a library. */
export function linkProgram(
  context: Context,
  devices: readonly Device[],
  programs: readonly Program[],
  options = "",
): Result<Program> {
  return apiCall(arguments, 4, () => {
    const owner = live(ContextState, "context", context);
    const targets = deviceList(owner, devices);
    const line = checkedOptions(options);
    const linkable = (program: Program, name: string): number => {
      const { address, product, builtFor } = idleProgram(owner.member(ProgramState, name, program).handle, name);
      if ((product === "object" || product === "library") && targets.every((device) => builtFor.includes(device))) {
        return address;
      }
      throw invalid(name, program, "a library, or a program that compileProgram has compiled for these devices");
    };
    const inputs = [...new Set(listOf("programs", programs, linkable, 1))];
    for (const device of targets) device.require(device.facts.linkerAvailable, "a linker");
    const status = new Int32Array(1);
    const address = cl.clLinkProgram(
      owner.address,
      ...deviceArguments(targets),
      // The others refuse that option here.
      owner.quirks.linksWithoutArgumentInfo ? withArgumentInfo(line) : cString(line),
      inputs.length,
      words(inputs),
      null,
      null,
      status,
    );
    const linked = address === null ? undefined : new ProgramState(address, owner, "link", targets);
    if (linked === undefined || status[0] !== 0) {
      using _failed = linked?.handle;
      throw buildFailure(status[0] as number, "clLinkProgram", line, targets, linked);
    }
    linked.product = line.split(" ").includes("-create-library") ? "library" : "executable";
    linked.builtFor = targets;
    return linked.handle;
  });
}
