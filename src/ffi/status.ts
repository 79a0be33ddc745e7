import { failure, isOpenCLError, type OpenCLError } from "../errors.ts";

/** Status codes, without their `CL_` prefix. */
export const STATUS = {
  SUCCESS: 0,
  DEVICE_NOT_FOUND: -1,
  DEVICE_NOT_AVAILABLE: -2,
  COMPILER_NOT_AVAILABLE: -3,
  MEM_OBJECT_ALLOCATION_FAILURE: -4,
  OUT_OF_RESOURCES: -5,
  OUT_OF_HOST_MEMORY: -6,
  PROFILING_INFO_NOT_AVAILABLE: -7,
  MEM_COPY_OVERLAP: -8,
  IMAGE_FORMAT_MISMATCH: -9,
  IMAGE_FORMAT_NOT_SUPPORTED: -10,
  BUILD_PROGRAM_FAILURE: -11,
  MAP_FAILURE: -12,
  MISALIGNED_SUB_BUFFER_OFFSET: -13,
  EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: -14,
  COMPILE_PROGRAM_FAILURE: -15,
  LINKER_NOT_AVAILABLE: -16,
  LINK_PROGRAM_FAILURE: -17,
  DEVICE_PARTITION_FAILED: -18,
  KERNEL_ARG_INFO_NOT_AVAILABLE: -19,
  INVALID_VALUE: -30,
  INVALID_DEVICE_TYPE: -31,
  INVALID_PLATFORM: -32,
  INVALID_DEVICE: -33,
  INVALID_CONTEXT: -34,
  INVALID_QUEUE_PROPERTIES: -35,
  INVALID_COMMAND_QUEUE: -36,
  INVALID_HOST_PTR: -37,
  INVALID_MEM_OBJECT: -38,
  INVALID_IMAGE_FORMAT_DESCRIPTOR: -39,
  INVALID_IMAGE_SIZE: -40,
  INVALID_SAMPLER: -41,
  INVALID_BINARY: -42,
  INVALID_BUILD_OPTIONS: -43,
  INVALID_PROGRAM: -44,
  INVALID_PROGRAM_EXECUTABLE: -45,
  INVALID_KERNEL_NAME: -46,
  INVALID_KERNEL_DEFINITION: -47,
  INVALID_KERNEL: -48,
  INVALID_ARG_INDEX: -49,
  INVALID_ARG_VALUE: -50,
  INVALID_ARG_SIZE: -51,
  INVALID_KERNEL_ARGS: -52,
  INVALID_WORK_DIMENSION: -53,
  INVALID_WORK_GROUP_SIZE: -54,
  INVALID_WORK_ITEM_SIZE: -55,
  INVALID_GLOBAL_OFFSET: -56,
  INVALID_EVENT_WAIT_LIST: -57,
  INVALID_EVENT: -58,
  INVALID_OPERATION: -59,
  INVALID_GL_OBJECT: -60,
  INVALID_BUFFER_SIZE: -61,
  INVALID_MIP_LEVEL: -62,
  INVALID_GLOBAL_WORK_SIZE: -63,
  INVALID_PROPERTY: -64,
  INVALID_IMAGE_DESCRIPTOR: -65,
  INVALID_COMPILER_OPTIONS: -66,
  INVALID_LINKER_OPTIONS: -67,
  INVALID_DEVICE_PARTITION_COUNT: -68,
  INVALID_PIPE_SIZE: -69,
  INVALID_DEVICE_QUEUE: -70,
  INVALID_SPEC_ID: -71,
  MAX_SIZE_RESTRICTION_EXCEEDED: -72,
  PLATFORM_NOT_FOUND_KHR: -1001,
  INVALID_COMMAND_BUFFER_KHR: -1138,
  INVALID_SYNC_POINT_WAIT_LIST_KHR: -1139,
  INCOMPATIBLE_COMMAND_QUEUE_KHR: -1140,
} as const;

export function statusName(code: number): string {
  const known = Object.entries(STATUS).find(([, value]) => value === code);
  return known ? `CL_${known[0]}` : `UNKNOWN_STATUS_${-code}`;
}

const ADVICE: Record<number, string> = {
  [STATUS.OUT_OF_RESOURCES]: "A kernel may have gone out of bounds, or needs a smaller local size.",
  [STATUS.PROFILING_INFO_NOT_AVAILABLE]: "Create the queue with { profiling: true }, and wait for the event first.",
  [STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST]: "The command failed, or an event that it waited for did.",
};

/** The error for a status that the C function `call` returned. */
export function statusError(code: number, call: string, advice: string | undefined = ADVICE[code]): OpenCLError {
  const codeName = statusName(code);
  const failed = `${call} failed with ${codeName} (${code}).`;
  if (code === STATUS.MEM_OBJECT_ALLOCATION_FAILURE || code === STATUS.OUT_OF_HOST_MEMORY) {
    return failure("OutOfMemory", `${failed} Release memory, or work in smaller pieces.`);
  }
  return failure("OpenCLError", advice ? `${failed} ${advice}` : failed, { code, codeName, call });
}

export function check(code: number, call: string): void {
  if (code !== 0) throw statusError(code, call);
}

/** An empty list where the driver answers with one of the statuses `none`. */
export function orNone<T>(none: readonly number[], list: () => T[]): T[] {
  try {
    return list();
  } catch (thrown) {
    if (isOpenCLError(thrown) && thrown.kind === "OpenCLError" && none.includes(thrown.code)) return [];
    throw thrown;
  }
}
