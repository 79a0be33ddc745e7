// The options of `launch`, and their checks.

import { checkKeys, choice, integer, isRecord } from "../check.ts";
import type { Elements, Storable } from "../codegen/index.ts";
import { DeviceArray } from "../compute/index.ts";
import {
  type ComputeDevice,
  checkDevice,
  type Element,
  elementOf,
  FUNCTION_KEYS,
  type FunctionOptions,
} from "../compute/internal.ts";
import { type Quirks, quirksOf } from "../core/internal.ts";
import { failure, invalid } from "../errors.ts";
import { type ElementType, isStruct, numericType, type ValueOf } from "../layout/index.ts";
import { type Handler, handlerOf } from "./handler.ts";

/** A persistent kernel stays running between messages. An event-driven one is launched, empties the queue and exits. */
export type RingMode = "persistent" | "eventDriven";

/** The arrays that a handler sees, by name. */
export type RingState = Readonly<Record<string, DeviceArray>>;

/** A handler written in TypeScript. Its second argument has the state arrays, and `emit` if there are replies. */
export type RingHandler<Message extends ElementType, Reply extends ElementType, State extends RingState> = {
  // A method's parameters are compared loosely, so the options of any ring remain `RingOptions`.
  handle(
    message: ValueOf<Message>,
    ring: { readonly [Name in keyof State]: Elements<State[Name]["type"]> } & ([Reply] extends [never]
      ? unknown
      : { emit(reply: Storable<Reply>): void }),
  ): void;
}["handle"];

/** Options of `launch`. */
export interface RingOptions<
  Message extends ElementType = ElementType,
  Reply extends ElementType = ElementType,
  State extends RingState = RingState,
> extends FunctionOptions {
  /** The type of what is sent. */
  readonly message: Message;
  /** The type of what the handler emits. Without one, it emits nothing. */
  readonly reply?: Reply;
  /**
   * Runs once for each message: a function, as in `(message, { totals, emit }) => …`, or OpenCL C statements, which see
   * `message` and the state, and may call `emit(reply)`. A function's `uses` is called once, at the launch.
   */
  readonly handler: string | RingHandler<NoInfer<Message>, NoInfer<Reply>, NoInfer<State>>;
  /** OpenCL C that goes before a handler in OpenCL C, such as functions and macros. */
  readonly prelude?: string;
  /** Contiguous arrays that the handler sees by these names, in OpenCL C as `global` pointers. They must outlive the ring. */
  readonly state?: State;
  /** The most replies that one message may have. Default: 1. */
  readonly maxReplies?: number;
  /** Work-groups. Default: 1. */
  readonly grid?: number;
  /** Work-items in a group. `grid * block` handlers run at once. Default: 1. */
  readonly block?: number;
  /** The messages that the queue holds, a power of two. Default: 65,536, or as many as fit in 16 MiB. */
  readonly capacity?: number;
  /** Default: persistent where that works and pays. Asking for it where it does not work is an `Unsupported` error. */
  readonly mode?: RingMode;
  /** How long the kernel may keep the device at a time, from 1 to 1,000. Default: 10. */
  readonly sliceMs?: number;
}

/** The options, checked and complete. */
export interface Plan {
  readonly gpu: ComputeDevice;
  readonly quirks: Quirks;
  readonly message: Element;
  readonly reply: Element;
  /** 0 for a ring without replies. */
  readonly maxReplies: number;
  readonly handler: Handler;
  readonly state: readonly (readonly [name: string, array: DeviceArray])[];
  readonly grid: number;
  readonly block: number;
  readonly capacity: number;
  readonly mode: RingMode | undefined;
  readonly sliceMs: number;
}

const KEYS = [
  "message",
  "reply",
  "handler",
  ...FUNCTION_KEYS,
  "prelude",
  "state",
  "maxReplies",
  "grid",
  "block",
  "capacity",
  "mode",
  "sliceMs",
] as const;
const MODES = { persistent: "persistent", eventDriven: "eventDriven" } as const;

const MAX_GRID = 1024;
const MAX_CAPACITY = 2 ** 26;
const MAX_ELEMENT_BYTES = 1024;
/** Each work-item holds a message and a reply. PoCL keeps those of a whole group on one stack, and overflows it. */
const MAX_GROUP_BYTES = 2 ** 19;
const MAX_QUEUE_BYTES = 2 ** 30;
const DEFAULT_CAPACITY = 2 ** 16;
const DEFAULT_QUEUE_BYTES = 2 ** 24;

function element(name: string, type: unknown): Element {
  if (!isStruct(type)) numericType(name, type);
  const found = elementOf(type);
  if (found.byteSize <= MAX_ELEMENT_BYTES) return found;
  throw invalid(name, type, `a type of at most ${MAX_ELEMENT_BYTES} bytes; keep the bulk in state, and send its index`);
}

function stateOf(gpu: ComputeDevice, state: RingOptions["state"] = {}): Plan["state"] {
  if (!isRecord(state)) {
    throw invalid("state", state, "device arrays by name, such as { totals }");
  }
  return Object.entries(state).map(([name, array]) => {
    if (!(array instanceof DeviceArray) || array.gpu !== gpu || array.disposed) {
      throw invalid(`state.${name}`, array, `a live DeviceArray of ${gpu}`);
    }
    if (!array.isContiguous) {
      throw invalid(
        `state.${name}`,
        array,
        "contiguous elements, which this view does not have; give the ring its copy(), and read the results there",
      );
    }
    return [name, array];
  });
}

function capacityOf({ info }: ComputeDevice, slotBytes: number, capacity: number | undefined): number {
  const fitting = (byteSize: number): number => 2 ** Math.floor(Math.log2(byteSize / slotBytes));
  // Half, because the control block shares the allocation.
  const most = fitting(Math.min(MAX_QUEUE_BYTES, info.maxMemAllocSize / 2));
  if (capacity === undefined) return Math.max(1, Math.min(DEFAULT_CAPACITY, fitting(DEFAULT_QUEUE_BYTES)));
  if ((integer("capacity", capacity, 1, MAX_CAPACITY) & (capacity - 1)) !== 0) {
    throw invalid("capacity", capacity, "a power of two");
  }
  if (capacity <= most) return capacity;
  throw invalid("capacity", capacity, `at most ${most}, since a message and its replies take ${slotBytes} bytes`);
}

export function planOf(gpu: ComputeDevice, options: RingOptions): Plan {
  checkDevice(gpu);
  const { grid = 1, block = 1, sliceMs = 10, mode } = checkKeys("options", options, KEYS);
  const hasReplies = options.reply !== undefined;
  if (!hasReplies && options.maxReplies !== undefined) {
    throw failure("InvalidArgument", "maxReplies is given, but reply is not. Give the type of the replies too.");
  }
  const message = element("message", options.message);
  const reply = element("reply", hasReplies ? options.reply : "uchar");
  const maxReplies = hasReplies ? integer("maxReplies", options.maxReplies ?? 1, 1, 2 ** 16) : 0;
  const slotBytes = message.byteSize + Uint32Array.BYTES_PER_ELEMENT + maxReplies * reply.byteSize;
  const maxBlock = Math.min(
    gpu.info.maxWorkGroupSize,
    Math.floor(MAX_GROUP_BYTES / (message.byteSize + reply.byteSize)),
  );
  const ring = {
    gpu,
    quirks: quirksOf(gpu.device),
    message,
    reply,
    maxReplies,
    state: stateOf(gpu, options.state),
    grid: integer("grid", grid, 1, MAX_GRID),
    block: integer("block", block, 1, maxBlock),
    capacity: capacityOf(gpu, slotBytes, options.capacity),
    mode: mode === undefined ? mode : choice("mode", mode, MODES),
    sliceMs: integer("sliceMs", sliceMs, 1, 1000),
  };
  return { ...ring, handler: handlerOf(ring, options) };
}
