/// <reference path="../cl.d.ts" />
import { elementOf } from "../compute/internal.ts";
import { cleanSource, ENABLE_FLOAT_TYPES, isStruct, lineDirective, NO_WARNINGS } from "../layout/index.ts";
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
  const { messages, counts, replies } = layoutOf(plan);
  const { grid, block, capacity, maxReplies } = plan;
  const numbers = { grid, block, capacity, maxReplies, messages, counts, replies, rowWords: ROW_WORDS };
  const eachState = (text: (index: number, name: string) => string): string =>
    plan.state.map(([name], index) => `, ${text(index, name)}`).join("");
  // A state array arrives as its whole buffer and an offset, since a slice may start anywhere.
  const all = {
    ...numbers,
    ...CONTROL,
    ...ROW,
    ptx: Number(plan.quirks.takesInlinePtx),
    stateParameters: eachState((index) => `global uchar* buffer_${index}, ulong offset_${index}`),
    stateArguments: eachState((index) => `buffer_${index}, offset_${index}`),
    handlerParameters: eachState((index, name) => `global ring_state_${index}* ${name}`),
    handlerArguments: eachState((index) => `(global ring_state_${index}*)(buffer_${index} + offset_${index})`),
  };
  return Object.entries(all)
    .map(([name, value]) => `#define RING_${name.replace(/[A-Z]/g, "_$&").toUpperCase()} ${value}`)
    .join("\n");
}

/** The user's text comes last and keeps its own lines, so its macros and its mistakes stay out of the loop. */
export function sourceOf(plan: Plan): string {
  const heading = "static void ring_handler(ring_message message, private ring_outbox* ring_replies";
  const noReplies = plan.maxReplies === 0 ? "#undef emit\n#define emit emit_needs_the_reply_option =\n" : "";
  const parts = {
    "<ring>": `${NO_WARNINGS}${declarations(plan)}\n${macros(plan)}`,
    "ring.cl": loop + noReplies,
    prelude: cleanSource(plan.prelude),
    "<heading>": `${heading} RING_HANDLER_PARAMETERS) {`,
    handler: `${cleanSource(plan.handler)}\n}`,
  };
  return Object.entries(parts)
    .map(([file, text]) => `${lineDirective(1, file)}${text}\n\n`)
    .join("");
}
