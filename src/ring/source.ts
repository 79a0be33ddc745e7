// Puts together a ring's program: its types and sizes, the loop in ring.cl, and the handler.

/// <reference path="../cl.d.ts" />
import { assemble, defineLines } from "../codegen/index.ts";
import { elementOf } from "../compute/internal.ts";
import { ENABLE_FLOAT_TYPES, isStruct, NO_WARNINGS } from "../layout/index.ts";
import { CONTROL, layoutOf, ROW, ROW_WORDS } from "./mailbox.ts";
import type { Plan } from "./options.ts";
import loop from "./ring.cl" with { type: "text" };

const WORD_TYPES = ["uint4", "uint2", "uint", "ushort", "uchar"].map(elementOf);

function declarations({ message, reply, state }: Plan): string {
  const structs = [message, reply, ...state.map(([, array]) => array)].map(({ type }) => type).filter(isStruct);
  return [
    ENABLE_FLOAT_TYPES,
    ...structs.map((type) => type.declaration),
    ...Object.entries({ message, reply }).map(([role, { name, byteSize }]) => {
      const word = WORD_TYPES.find((type) => byteSize % type.byteSize === 0);
      return `typedef ${name} ring_${role};\ntypedef ${word?.name} ring_${role}_word;`;
    }),
    ...state.map(([, { type }], index) => `typedef ${elementOf(type).name} ring_state_${index};`),
  ].join("\n");
}

function macros(plan: Plan): string {
  const { fault, messages, counts, replies } = layoutOf(plan);
  const { grid, block, capacity, maxReplies } = plan;
  const numbers = { grid, block, capacity, maxReplies, fault, messages, counts, replies, rowWords: ROW_WORDS };
  const eachState = (text: (index: number, name: string) => string): string =>
    plan.handler.stateNames.map((name, index) => `, ${text(index, name)}`).join("");
  const eachConstant = (text: (name: string, type: string) => string): string =>
    plan.handler.constants.map(({ type }, index) => `, ${text(`ring_constant_${index}`, type)}`).join("");
  const constants = eachConstant((name, type) => `${type} ${name}`);
  const constantNames = eachConstant((name) => name);
  // A state array arrives as its whole buffer and an offset, since a slice may start anywhere.
  const all = {
    ...numbers,
    ...CONTROL,
    ...ROW,
    ptx: plan.quirks.takesInlinePtx,
    stateParameters: eachState((index) => `global uchar* buffer_${index}, ulong offset_${index}`) + constants,
    stateArguments: eachState((index) => `buffer_${index}, offset_${index}`) + constantNames,
    handlerParameters: eachState((index, name) => `global ring_state_${index}* ${name}`) + constants,
    handlerArguments:
      eachState((index) => `(global ring_state_${index}*)(buffer_${index} + offset_${index})`) + constantNames,
  };
  const inCapitals = (name: string): string => `RING_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
  return defineLines(Object.fromEntries(Object.entries(all).map(([name, value]) => [inCapitals(name), value])));
}

/** The user's text comes last and keeps its own lines, so its macros and its mistakes stay out of the loop. */
export function sourceOf(plan: Plan): string {
  const parameters = "ring_message message, private ring_outbox* ring_replies, global uint* ring_faults";
  const noReplies = plan.maxReplies === 0 ? "#undef emit\n#define emit emit_needs_the_reply_option =\n" : "";
  return assemble({
    "<ring>": `${NO_WARNINGS}${declarations(plan)}\n${macros(plan)}`,
    "ring.cl": loop + noReplies,
    prelude: plan.handler.prelude,
    "<heading>": `static void ring_handler(${parameters} RING_HANDLER_PARAMETERS) {`,
    handler: `${plan.handler.body}\n}`,
  });
}
