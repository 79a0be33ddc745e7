/** A native address. The brand keeps sizes and addresses apart. */
export type Address = number & { readonly address: unique symbol };

/** A null pointer that bun:ffi converts faster than `null`, for hot paths. */
export const NULL = 0 as Address;

/** What each C type takes from JavaScript. FFI coerces anything in silence, so callers check first. */
interface Values {
  i32: number;
  u32: number;
  u64: number;
  usize: number;
  ptr: Address | ArrayBufferView | null;
  void: undefined;
}

type CType = keyof Values;
export type Signature = readonly [returns: CType, ...parameters: CType[]];

/** The JavaScript parameters of a C signature. */
export type ParametersOf<S extends Signature> = S extends readonly [CType, ...infer Types extends readonly CType[]]
  ? { -readonly [I in keyof Types]: Values[Types[I]] }
  : never;

export type NativeFunction<S extends Signature> = (
  ...args: ParametersOf<S>
) => S[0] extends "ptr" ? Address | null : Values[S[0]];

const [int, uint, flags, size, ptr] = ["i32", "u32", "u64", "usize", "ptr"] as const;
/** A count, and the array that it counts. */
const list = [uint, ptr] as const;
/** How every query ends: what to ask, the room for the answer, the answer, and its size. */
const query = [uint, size, ptr, ptr] as const;
/** How every command ends: its wait list and its own event. */
const events = [...list, ptr] as const;
/** A function pointer and its user data. */
const callback = [ptr, ptr] as const;
const pitches = [size, size, size, size] as const;
const reference = [int, ptr] as const;

/**
 * The entry points that the package calls, as [result, ...parameters]. The ten deprecated ones that it leaves out
 * are listed in docs/api.md. https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_API.html
 */
export const SYMBOLS = {
  clGetPlatformIDs: [int, ...list, ptr],
  clGetPlatformInfo: [int, ptr, ...query],
  clUnloadPlatformCompiler: [int, ptr],
  clGetExtensionFunctionAddressForPlatform: [ptr, ptr, ptr],

  clGetDeviceIDs: [int, ptr, flags, ...list, ptr],
  clGetDeviceInfo: [int, ptr, ...query],
  clCreateSubDevices: [int, ptr, ptr, ...list, ptr],
  clRetainDevice: reference,
  clReleaseDevice: reference,
  clGetDeviceAndHostTimer: [int, ptr, ptr, ptr],
  clGetHostTimer: [int, ptr, ptr],

  clCreateContext: [ptr, ptr, ...list, ...callback, ptr],
  clCreateContextFromType: [ptr, ptr, flags, ...callback, ptr],
  clRetainContext: reference,
  clReleaseContext: reference,
  clGetContextInfo: [int, ptr, ...query],
  clSetContextDestructorCallback: [int, ptr, ...callback],

  clCreateCommandQueue: [ptr, ptr, ptr, flags, ptr],
  clCreateCommandQueueWithProperties: [ptr, ptr, ptr, ptr, ptr],
  clSetDefaultDeviceCommandQueue: [int, ptr, ptr, ptr],
  clRetainCommandQueue: reference,
  clReleaseCommandQueue: reference,
  clGetCommandQueueInfo: [int, ptr, ...query],
  clFlush: [int, ptr],
  clFinish: [int, ptr],

  clCreateBuffer: [ptr, ptr, flags, size, ptr, ptr],
  clCreateBufferWithProperties: [ptr, ptr, ptr, flags, size, ptr, ptr],
  clCreateSubBuffer: [ptr, ptr, flags, uint, ptr, ptr],
  clCreateImage: [ptr, ptr, flags, ptr, ptr, ptr, ptr],
  clCreateImageWithProperties: [ptr, ptr, ptr, flags, ptr, ptr, ptr, ptr],
  clCreatePipe: [ptr, ptr, flags, uint, uint, ptr, ptr],
  clRetainMemObject: reference,
  clReleaseMemObject: reference,
  clGetSupportedImageFormats: [int, ptr, flags, uint, ...list, ptr],
  clGetMemObjectInfo: [int, ptr, ...query],
  clGetImageInfo: [int, ptr, ...query],
  clGetPipeInfo: [int, ptr, ...query],
  clSetMemObjectDestructorCallback: [int, ptr, ...callback],
  clSVMAlloc: [ptr, ptr, flags, size, uint],
  clSVMFree: ["void", ptr, ptr],

  clCreateSampler: [ptr, ptr, uint, uint, uint, ptr],
  clCreateSamplerWithProperties: [ptr, ptr, ptr, ptr],
  clRetainSampler: reference,
  clReleaseSampler: reference,
  clGetSamplerInfo: [int, ptr, ...query],

  clCreateProgramWithSource: [ptr, ptr, ...list, ptr, ptr],
  clCreateProgramWithBinary: [ptr, ptr, ...list, ptr, ptr, ptr, ptr],
  clCreateProgramWithBuiltInKernels: [ptr, ptr, ...list, ptr, ptr],
  clCreateProgramWithIL: [ptr, ptr, ptr, size, ptr],
  clRetainProgram: reference,
  clReleaseProgram: reference,
  clBuildProgram: [int, ptr, ...list, ptr, ...callback],
  clCompileProgram: [int, ptr, ...list, ptr, ...list, ptr, ...callback],
  clLinkProgram: [ptr, ptr, ...list, ptr, ...list, ...callback, ptr],
  clSetProgramSpecializationConstant: [int, ptr, uint, size, ptr],
  clGetProgramInfo: [int, ptr, ...query],
  clGetProgramBuildInfo: [int, ptr, ptr, ...query],

  clCreateKernel: [ptr, ptr, ptr, ptr],
  clCreateKernelsInProgram: [int, ptr, ...list, ptr],
  clCloneKernel: [ptr, ptr, ptr],
  clRetainKernel: reference,
  clReleaseKernel: reference,
  clSetKernelArg: [int, ptr, uint, size, ptr],
  clSetKernelArgSVMPointer: [int, ptr, uint, ptr],
  clSetKernelExecInfo: [int, ptr, uint, size, ptr],
  clGetKernelInfo: [int, ptr, ...query],
  clGetKernelArgInfo: [int, ptr, uint, ...query],
  clGetKernelWorkGroupInfo: [int, ptr, ptr, ...query],
  clGetKernelSubGroupInfo: [int, ptr, ptr, uint, size, ptr, size, ptr, ptr],

  clWaitForEvents: [int, ...list],
  clGetEventInfo: [int, ptr, ...query],
  clCreateUserEvent: [ptr, ptr, ptr],
  clRetainEvent: reference,
  clReleaseEvent: reference,
  clSetUserEventStatus: [int, ptr, int],
  clSetEventCallback: [int, ptr, int, ...callback],
  clGetEventProfilingInfo: [int, ptr, ...query],

  clEnqueueReadBuffer: [int, ptr, ptr, uint, size, size, ptr, ...events],
  clEnqueueWriteBuffer: [int, ptr, ptr, uint, size, size, ptr, ...events],
  clEnqueueReadBufferRect: [int, ptr, ptr, uint, ptr, ptr, ptr, ...pitches, ptr, ...events],
  clEnqueueWriteBufferRect: [int, ptr, ptr, uint, ptr, ptr, ptr, ...pitches, ptr, ...events],
  clEnqueueFillBuffer: [int, ptr, ptr, ptr, size, size, size, ...events],
  clEnqueueCopyBuffer: [int, ptr, ptr, ptr, size, size, size, ...events],
  clEnqueueCopyBufferRect: [int, ptr, ptr, ptr, ptr, ptr, ptr, ...pitches, ...events],
  clEnqueueReadImage: [int, ptr, ptr, uint, ptr, ptr, size, size, ptr, ...events],
  clEnqueueWriteImage: [int, ptr, ptr, uint, ptr, ptr, size, size, ptr, ...events],
  clEnqueueFillImage: [int, ptr, ptr, ptr, ptr, ptr, ...events],
  clEnqueueCopyImage: [int, ptr, ptr, ptr, ptr, ptr, ptr, ...events],
  clEnqueueCopyImageToBuffer: [int, ptr, ptr, ptr, ptr, ptr, size, ...events],
  clEnqueueCopyBufferToImage: [int, ptr, ptr, ptr, size, ptr, ptr, ...events],
  clEnqueueMapBuffer: [ptr, ptr, ptr, uint, flags, size, size, ...events, ptr],
  clEnqueueMapImage: [ptr, ptr, ptr, uint, flags, ptr, ptr, ptr, ptr, ...events, ptr],
  clEnqueueUnmapMemObject: [int, ptr, ptr, ptr, ...events],
  clEnqueueMigrateMemObjects: [int, ptr, ...list, flags, ...events],
  clEnqueueNDRangeKernel: [int, ptr, ptr, uint, ptr, ptr, ptr, ...events],
  clEnqueueNativeKernel: [int, ptr, ptr, ptr, size, ...list, ptr, ...events],
  clEnqueueMarkerWithWaitList: [int, ptr, ...events],
  clEnqueueBarrierWithWaitList: [int, ptr, ...events],
  clEnqueueSVMFree: [int, ptr, ...list, ...callback, ...events],
  clEnqueueSVMMemcpy: [int, ptr, uint, ptr, ptr, size, ...events],
  clEnqueueSVMMemFill: [int, ptr, ptr, ptr, size, size, ...events],
  clEnqueueSVMMap: [int, ptr, uint, flags, ptr, size, ...events],
  clEnqueueSVMUnmap: [int, ptr, ptr, ...events],
  clEnqueueSVMMigrateMem: [int, ptr, ...list, ptr, flags, ...events],
} as const satisfies Record<string, Signature>;

/** How every recorded command ends: the sync points it waits for, its own, and a handle for changing it. */
const syncPoints = [...list, ptr, ptr] as const;

/** cl_khr_command_buffer, as of revision 0.9.5. Platforms hand these out; the loader does not export them. */
export const COMMAND_BUFFER_SYMBOLS = {
  clCreateCommandBufferKHR: [ptr, ...list, ptr, ptr],
  clFinalizeCommandBufferKHR: [int, ptr],
  clRetainCommandBufferKHR: reference,
  clReleaseCommandBufferKHR: reference,
  clEnqueueCommandBufferKHR: [int, ...list, ptr, ...events],
  clCommandNDRangeKernelKHR: [int, ptr, ptr, ptr, ptr, uint, ptr, ptr, ptr, ...syncPoints],
  clCommandCopyBufferKHR: [int, ptr, ptr, ptr, ptr, ptr, size, size, size, ...syncPoints],
  clCommandFillBufferKHR: [int, ptr, ptr, ptr, ptr, ptr, size, size, size, ...syncPoints],
} as const satisfies Record<string, Signature>;
