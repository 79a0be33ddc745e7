// A ring's handler in the form that source.ts needs, whether it was given as OpenCL C or as a TypeScript function.

import { text } from "../check.ts";
import {
  argumentFor,
  capture,
  FAULTS_SOURCE,
  type Input,
  NARROW_SIZES,
  type numberArgument,
  type Site,
  translate,
} from "../codegen/index.ts";
import { FUNCTION_KEYS, largestGroupFor, requireElements, requireExtensions, settingsOf } from "../compute/internal.ts";
import { failure, invalid } from "../errors.ts";
import { checkIdentifier, cleanSource, NUMERIC_TYPES, type NumericName } from "../layout/index.ts";
import type { Plan, RingOptions } from "./options.ts";

export interface Handler {
  /** OpenCL C that goes before it. */
  readonly prelude: string;
  /** OpenCL C statements. */
  readonly body: string;
  /** What the statements call each state array. */
  readonly stateNames: readonly string[];
  /** Arguments of the kernel, which the statements see as `ring_constant_0` and so on. */
  readonly constants: readonly { readonly type: NumericName; readonly value: ReturnType<typeof numberArgument> }[];
  /** What it checks. It reports a fault to `ring_faults`. */
  readonly faultSites: readonly Site[];
}

/** All of a plan but the handler, which is made from it. */
type Settings = Omit<Plan, "handler">;

function refuseOptions(options: RingOptions, names: readonly (keyof RingOptions)[], reason: string): void {
  const name = names.find((each) => options[each] !== undefined);
  if (name) throw failure("InvalidArgument", `${name} is given, but ${reason}.`);
}

/** A translated function takes and gives halves as floats, and C converts no vector by itself. */
function converted(value: string, from: string, to: string): string {
  return from !== to && NUMERIC_TYPES.has(to) ? `convert_${to}(${value})` : value;
}

function fromFunction({ gpu, message, reply, maxReplies, state, block }: Settings, options: RingOptions): Handler {
  const captured = capture("the ring's handler", options.handler, options.uses);
  const fields: Record<string, Input> = Object.fromEntries(
    state.map(([name, { type }]) => [name, { kind: "array", type, writable: true }]),
  );
  for (const [name, array] of state) requireElements(name, array, options);
  if (Object.hasOwn(fields, "emit")) throw invalid("A name in state", "emit", "another, since emit adds a reply");
  if (maxReplies > 0) fields.emit = { kind: "macro", name: "emit", argument: reply.type };
  const translation = translate(captured, {
    name: "ring_function",
    inputs: [
      { kind: "value", type: message.type },
      { kind: "record", fields },
    ],
    result: { kind: "nothing" },
    wide: state.some(([, { length }]) => length >= NARROW_SIZES),
    ...settingsOf(gpu, options),
    hasFixedUses: true,
    extraParameters: "private ring_outbox* ring_replies",
  });
  const { source, parameters, sites, extensions } = translation;
  requireExtensions(gpu.info, "The handler", extensions);
  const most = largestGroupFor(gpu.device, translation);
  if (block > most) throw invalid("block", block, `at most ${most} work-items, since each has the handler's arrays`);
  const stateNames = state.map((_, index) => `ring_array_${index}`);
  // The ring moves each array's pointer itself.
  const inputs = [
    undefined,
    ...state.map(([, { length, shape, strides }], at) => ({
      buffer: stateNames[at],
      byteOffset: 0,
      length,
      shape,
      strides,
    })),
  ];
  const constants: Handler["constants"][number][] = [];
  const args = parameters.map((parameter) => {
    const { type, source } = parameter;
    if (source.is === "value") return converted("message", message.name, type);
    const value = argumentFor(parameter, inputs, { captured, options: {} });
    if (source.is === "buffer" || source.is === "offset") return value;
    return `ring_constant_${constants.push({ type, value } as Handler["constants"][number]) - 1}`;
  });
  args.push(...(sites.length > 0 ? ["&ring_checks"] : []), "ring_replies");
  const call = `ring_function(${args.join(", ")});`;
  return {
    prelude: sites.length > 0 ? `${FAULTS_SOURCE}\n${source}` : source,
    body: sites.length > 0 ? `js_checks ring_checks = {ring_faults, 0, 0};\n${call}\njs_report(ring_checks);` : call,
    stateNames,
    constants,
    faultSites: sites,
  };
}

function checkedName(name: string): string {
  checkIdentifier("A name in state", name);
  if (!/^(message$|emit$|ring_)/i.test(name)) return name;
  throw invalid("A name in state", name, "one other than message, emit and those that start with ring_");
}

export function handlerOf(ring: Settings, options: RingOptions): Handler {
  const { handler, prelude = "" } = options;
  if (typeof handler === "function") {
    refuseOptions(options, ["prelude"], "the handler is a function. Name its helper functions in uses");
    return fromFunction(ring, options);
  }
  if (typeof handler !== "string") throw invalid("handler", handler, "a function, or statements of OpenCL C");
  refuseOptions(options, FUNCTION_KEYS, "the handler is OpenCL C. Leave it out, or write the handler as a function");
  const stateNames = ring.state.map(([name]) => checkedName(name));
  const [before, body] = [text("prelude", prelude), text("handler", handler)];
  return { prelude: cleanSource(before), body: cleanSource(body), stateNames, constants: [], faultSites: [] };
}
