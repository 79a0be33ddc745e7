import { integer } from "../../check.ts";
import { type Address, CL, create } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import { leastOf } from "../device/device.ts";
import { Handle, live, release } from "../object/handle.ts";
import { type Info, number, numbers, readInfo } from "../object/info.ts";
import { allocationSize } from "./buffer.ts";
import { type MemoryInfo, MemoryState, nativeMemoryObject } from "./memory.ts";

/** A queue of packets from one kernel to another. OpenCL 2.0. */
export class Pipe extends Handle<"Pipe"> {}

const PIPE_INFO = {
  packetByteSize: [CL.PIPE_PACKET_SIZE, number],
  maxPackets: [CL.PIPE_MAX_PACKETS, number],
  pipeProperties: [CL.PIPE_PROPERTIES, numbers, 3],
} as const;

/** What `pipeInfo` gives. */
export interface PipeInfo extends MemoryInfo, Info<typeof PIPE_INFO> {}

const PIPE_BITS = CL.MEM_READ_WRITE | CL.MEM_HOST_NO_ACCESS;

export class PipeState extends MemoryState {
  static override readonly expected = "a Pipe from createPipe";
  readonly handle: Pipe = new Pipe("Pipe", this);
  readonly packetByteSize: number;

  constructor(address: Address, context: ContextState, packetByteSize: number) {
    super(nativeMemoryObject(address, context), context, PIPE_BITS, 0);
    this.packetByteSize = packetByteSize;
  }

  override describe(): string {
    return `${this.packetByteSize}-byte packets`;
  }
}

/** A pipe that holds up to `maxPackets` packets. */
export function createPipe(context: Context, packetByteSize: number, maxPackets: number): Result<Pipe> {
  return apiCall(arguments, 3, () => {
    const owner = live(ContextState, "context", context);
    owner.require(({ facts }) => facts.pipeSupport ?? facts.maxPipeArgs, "pipes (OpenCL 2.0)");
    integer("packetByteSize", packetByteSize, 1, leastOf(owner.devices, "pipeMaxPacketSize"));
    allocationSize(
      owner,
      "The pipe's size in bytes",
      packetByteSize * integer("maxPackets", maxPackets, 1, 2 ** 31 - 1),
    );
    const address = create("clCreatePipe", owner.address, PIPE_BITS, packetByteSize, maxPackets, null);
    return new PipeState(address, owner, packetByteSize).handle;
  });
}

/** A pipe's packet size and capacity. */
export function pipeInfo(pipe: Pipe): Result<PipeInfo> {
  return apiCall(arguments, 1, () => {
    const state = live(PipeState, "pipe", pipe);
    return { ...state.info(), ...readInfo("clGetPipeInfo", [state.address], PIPE_INFO, state.context.version) };
  });
}

/** Releases a pipe. */
export function releasePipe(pipe: Pipe): Result<void> {
  return release(PipeState, "pipe", pipe, arguments);
}
