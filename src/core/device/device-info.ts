import { CL } from "../../ffi/index.ts";
import {
  boolean,
  type Info,
  namedVersions,
  nameOf,
  number,
  numbers,
  oneOf,
  packedVersion,
  separated,
  someOf,
  spaced,
  string,
} from "../object/info.ts";

export const DEVICE_TYPES = {
  gpu: CL.DEVICE_TYPE_GPU,
  accelerator: CL.DEVICE_TYPE_ACCELERATOR,
  cpu: CL.DEVICE_TYPE_CPU,
  custom: CL.DEVICE_TYPE_CUSTOM,
} as const;

export const AFFINITY_DOMAINS = {
  numa: CL.DEVICE_AFFINITY_DOMAIN_NUMA,
  l4Cache: CL.DEVICE_AFFINITY_DOMAIN_L4_CACHE,
  l3Cache: CL.DEVICE_AFFINITY_DOMAIN_L3_CACHE,
  l2Cache: CL.DEVICE_AFFINITY_DOMAIN_L2_CACHE,
  l1Cache: CL.DEVICE_AFFINITY_DOMAIN_L1_CACHE,
  next: CL.DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE,
} as const;

export const PARTITIONS = {
  equally: CL.DEVICE_PARTITION_EQUALLY,
  counts: CL.DEVICE_PARTITION_BY_COUNTS,
  affinity: CL.DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
} as const;

/** Oclgrind claims every type at once. It is a simulator on the CPU, and must not win over a real GPU. */
function deviceType(bytes: Uint8Array): keyof typeof DEVICE_TYPES {
  const types = someOf(DEVICE_TYPES)(bytes);
  return types.includes("cpu") ? "cpu" : (types[0] ?? "custom");
}

const partitions = (bytes: Uint8Array) => numbers(bytes).flatMap((value) => nameOf(PARTITIONS, value) ?? []);

const floatingPoint = someOf({
  denorm: CL.FP_DENORM,
  infNan: CL.FP_INF_NAN,
  roundToNearest: CL.FP_ROUND_TO_NEAREST,
  roundToZero: CL.FP_ROUND_TO_ZERO,
  roundToInf: CL.FP_ROUND_TO_INF,
  fma: CL.FP_FMA,
  softFloat: CL.FP_SOFT_FLOAT,
  correctlyRoundedDivideSqrt: CL.FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
});

export const queueProperties = someOf({
  outOfOrder: CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
  profiling: CL.QUEUE_PROFILING_ENABLE,
  onDevice: CL.QUEUE_ON_DEVICE,
  default: CL.QUEUE_ON_DEVICE_DEFAULT,
});

const atomics = someOf({
  relaxed: CL.DEVICE_ATOMIC_ORDER_RELAXED,
  acquireRelease: CL.DEVICE_ATOMIC_ORDER_ACQ_REL,
  sequential: CL.DEVICE_ATOMIC_ORDER_SEQ_CST,
  workItem: CL.DEVICE_ATOMIC_SCOPE_WORK_ITEM,
  workGroup: CL.DEVICE_ATOMIC_SCOPE_WORK_GROUP,
  device: CL.DEVICE_ATOMIC_SCOPE_DEVICE,
  allDevices: CL.DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
});

const svm = someOf({
  coarse: CL.DEVICE_SVM_COARSE_GRAIN_BUFFER,
  fine: CL.DEVICE_SVM_FINE_GRAIN_BUFFER,
  system: CL.DEVICE_SVM_FINE_GRAIN_SYSTEM,
  atomics: CL.DEVICE_SVM_ATOMICS,
});

const deviceEnqueue = someOf({
  supported: CL.DEVICE_QUEUE_SUPPORTED,
  replaceableDefault: CL.DEVICE_QUEUE_REPLACEABLE_DEFAULT,
});

export const DEVICE_INFO = {
  name: [CL.DEVICE_NAME, string],
  vendor: [CL.DEVICE_VENDOR, string],
  vendorId: [CL.DEVICE_VENDOR_ID, number],
  version: [CL.DEVICE_VERSION, string],
  driverVersion: [CL.DRIVER_VERSION, string],
  openclCVersion: [CL.DEVICE_OPENCL_C_VERSION, string],
  profile: [CL.DEVICE_PROFILE, string],
  deviceType: [CL.DEVICE_TYPE, deviceType],
  extensions: [CL.DEVICE_EXTENSIONS, spaced],
  available: [CL.DEVICE_AVAILABLE, boolean],
  compilerAvailable: [CL.DEVICE_COMPILER_AVAILABLE, boolean],
  endianLittle: [CL.DEVICE_ENDIAN_LITTLE, boolean],
  addressBits: [CL.DEVICE_ADDRESS_BITS, number],
  errorCorrectionSupport: [CL.DEVICE_ERROR_CORRECTION_SUPPORT, boolean],
  profilingTimerResolution: [CL.DEVICE_PROFILING_TIMER_RESOLUTION, number],
  executionCapabilities: [
    CL.DEVICE_EXECUTION_CAPABILITIES,
    someOf({ kernel: CL.EXEC_KERNEL, nativeKernel: CL.EXEC_NATIVE_KERNEL }),
  ],
  queueOnHostProperties: [CL.DEVICE_QUEUE_ON_HOST_PROPERTIES, queueProperties],

  maxComputeUnits: [CL.DEVICE_MAX_COMPUTE_UNITS, number],
  maxClockFreq: [CL.DEVICE_MAX_CLOCK_FREQUENCY, number],
  maxWorkGroupSize: [CL.DEVICE_MAX_WORK_GROUP_SIZE, number],
  maxWorkItemDimensions: [CL.DEVICE_MAX_WORK_ITEM_DIMENSIONS, number],
  maxWorkItemSizes: [CL.DEVICE_MAX_WORK_ITEM_SIZES, numbers],
  maxParameterSize: [CL.DEVICE_MAX_PARAMETER_SIZE, number],

  globalMemSize: [CL.DEVICE_GLOBAL_MEM_SIZE, number],
  globalMemCacheType: [
    CL.DEVICE_GLOBAL_MEM_CACHE_TYPE,
    oneOf({ none: CL.NONE, readOnly: CL.READ_ONLY_CACHE, readWrite: CL.READ_WRITE_CACHE }),
  ],
  globalMemCacheSize: [CL.DEVICE_GLOBAL_MEM_CACHE_SIZE, number],
  globalMemCachelineSize: [CL.DEVICE_GLOBAL_MEM_CACHELINE_SIZE, number],
  localMemSize: [CL.DEVICE_LOCAL_MEM_SIZE, number],
  localMemType: [CL.DEVICE_LOCAL_MEM_TYPE, oneOf({ none: CL.NONE, local: CL.LOCAL, global: CL.GLOBAL })],
  maxMemAllocSize: [CL.DEVICE_MAX_MEM_ALLOC_SIZE, number],
  maxConstantBufferSize: [CL.DEVICE_MAX_CONSTANT_BUFFER_SIZE, number],
  maxConstantArgs: [CL.DEVICE_MAX_CONSTANT_ARGS, number],
  memBaseAddrAlign: [CL.DEVICE_MEM_BASE_ADDR_ALIGN, number],
  minDataTypeAlignSize: [CL.DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, number, 1],
  hostUnifiedMemory: [CL.DEVICE_HOST_UNIFIED_MEMORY, boolean, 1.1],

  singleFpConfig: [CL.DEVICE_SINGLE_FP_CONFIG, floatingPoint],
  doubleFpConfig: [CL.DEVICE_DOUBLE_FP_CONFIG, floatingPoint, 1.2],
  preferredVectorWidthChar: [CL.DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, number],
  preferredVectorWidthShort: [CL.DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, number],
  preferredVectorWidthInt: [CL.DEVICE_PREFERRED_VECTOR_WIDTH_INT, number],
  preferredVectorWidthLong: [CL.DEVICE_PREFERRED_VECTOR_WIDTH_LONG, number],
  preferredVectorWidthHalf: [CL.DEVICE_PREFERRED_VECTOR_WIDTH_HALF, number],
  preferredVectorWidthFloat: [CL.DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, number],
  preferredVectorWidthDouble: [CL.DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, number],
  nativeVectorWidthChar: [CL.DEVICE_NATIVE_VECTOR_WIDTH_CHAR, number],
  nativeVectorWidthShort: [CL.DEVICE_NATIVE_VECTOR_WIDTH_SHORT, number],
  nativeVectorWidthInt: [CL.DEVICE_NATIVE_VECTOR_WIDTH_INT, number],
  nativeVectorWidthLong: [CL.DEVICE_NATIVE_VECTOR_WIDTH_LONG, number],
  nativeVectorWidthHalf: [CL.DEVICE_NATIVE_VECTOR_WIDTH_HALF, number],
  nativeVectorWidthFloat: [CL.DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, number],
  nativeVectorWidthDouble: [CL.DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, number],

  imageSupport: [CL.DEVICE_IMAGE_SUPPORT, boolean],
  maxReadImageArgs: [CL.DEVICE_MAX_READ_IMAGE_ARGS, number],
  maxWriteImageArgs: [CL.DEVICE_MAX_WRITE_IMAGE_ARGS, number],
  maxSamplers: [CL.DEVICE_MAX_SAMPLERS, number],
  image2dMaxWidth: [CL.DEVICE_IMAGE2D_MAX_WIDTH, number],
  image2dMaxHeight: [CL.DEVICE_IMAGE2D_MAX_HEIGHT, number],
  image3dMaxWidth: [CL.DEVICE_IMAGE3D_MAX_WIDTH, number],
  image3dMaxHeight: [CL.DEVICE_IMAGE3D_MAX_HEIGHT, number],
  image3dMaxDepth: [CL.DEVICE_IMAGE3D_MAX_DEPTH, number],
  imageMaxBufferSize: [CL.DEVICE_IMAGE_MAX_BUFFER_SIZE, number, 1.2],
  imageMaxArraySize: [CL.DEVICE_IMAGE_MAX_ARRAY_SIZE, number, 1.2],

  linkerAvailable: [CL.DEVICE_LINKER_AVAILABLE, boolean, 1.2],
  builtInKernels: [CL.DEVICE_BUILT_IN_KERNELS, separated, 1.2],
  printfBufferSize: [CL.DEVICE_PRINTF_BUFFER_SIZE, number, 1.2],
  preferredInteropUserSync: [CL.DEVICE_PREFERRED_INTEROP_USER_SYNC, boolean, 1.2],
  partitionMaxSubDevices: [CL.DEVICE_PARTITION_MAX_SUB_DEVICES, number, 1.2],
  partitionProperties: [CL.DEVICE_PARTITION_PROPERTIES, partitions, 1.2],
  partitionAffinityDomain: [CL.DEVICE_PARTITION_AFFINITY_DOMAIN, someOf(AFFINITY_DOMAINS), 1.2],
  partitionType: [CL.DEVICE_PARTITION_TYPE, (bytes: Uint8Array) => partitions(bytes).at(0), 1.2],
  referenceCount: [CL.DEVICE_REFERENCE_COUNT, number, 1.2],

  maxReadWriteImageArgs: [CL.DEVICE_MAX_READ_WRITE_IMAGE_ARGS, number, 2],
  imagePitchAlignment: [CL.DEVICE_IMAGE_PITCH_ALIGNMENT, number, 2],
  imageBaseAddressAlignment: [CL.DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, number, 2],
  maxGlobalVariableSize: [CL.DEVICE_MAX_GLOBAL_VARIABLE_SIZE, number, 2],
  globalVariablePreferredTotalSize: [CL.DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, number, 2],
  queueOnDeviceProperties: [CL.DEVICE_QUEUE_ON_DEVICE_PROPERTIES, queueProperties, 2],
  queueOnDevicePreferredSize: [CL.DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, number, 2],
  queueOnDeviceMaxSize: [CL.DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, number, 2],
  maxOnDeviceQueues: [CL.DEVICE_MAX_ON_DEVICE_QUEUES, number, 2],
  maxOnDeviceEvents: [CL.DEVICE_MAX_ON_DEVICE_EVENTS, number, 2],
  svmCapabilities: [CL.DEVICE_SVM_CAPABILITIES, svm, 2],
  maxPipeArgs: [CL.DEVICE_MAX_PIPE_ARGS, number, 2],
  pipeMaxActiveReservations: [CL.DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, number, 2],
  pipeMaxPacketSize: [CL.DEVICE_PIPE_MAX_PACKET_SIZE, number, 2],
  preferredPlatformAtomicAlignment: [CL.DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, number, 2],
  preferredGlobalAtomicAlignment: [CL.DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, number, 2],
  preferredLocalAtomicAlignment: [CL.DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, number, 2],

  ilVersion: [CL.DEVICE_IL_VERSION, spaced, 2.1],
  maxNumSubGroups: [CL.DEVICE_MAX_NUM_SUB_GROUPS, number, 2.1],
  subGroupIndependentForwardProgress: [CL.DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, boolean, 2.1],

  numericVersion: [CL.DEVICE_NUMERIC_VERSION, packedVersion, 3],
  extensionsWithVersion: [CL.DEVICE_EXTENSIONS_WITH_VERSION, namedVersions, 3],
  ilsWithVersion: [CL.DEVICE_ILS_WITH_VERSION, namedVersions, 3],
  builtInKernelsWithVersion: [CL.DEVICE_BUILT_IN_KERNELS_WITH_VERSION, namedVersions, 3],
  openclCAllVersions: [CL.DEVICE_OPENCL_C_ALL_VERSIONS, namedVersions, 3],
  openclCFeatures: [CL.DEVICE_OPENCL_C_FEATURES, namedVersions, 3],
  atomicMemoryCapabilities: [CL.DEVICE_ATOMIC_MEMORY_CAPABILITIES, atomics, 3],
  atomicFenceCapabilities: [CL.DEVICE_ATOMIC_FENCE_CAPABILITIES, atomics, 3],
  nonUniformWorkGroupSupport: [CL.DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, boolean, 3],
  preferredWorkGroupSizeMultiple: [CL.DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, number, 3],
  workGroupCollectiveFunctionsSupport: [CL.DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, boolean, 3],
  genericAddressSpaceSupport: [CL.DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, boolean, 3],
  deviceEnqueueCapabilities: [CL.DEVICE_DEVICE_ENQUEUE_CAPABILITIES, deviceEnqueue, 3],
  pipeSupport: [CL.DEVICE_PIPE_SUPPORT, boolean, 3],
  latestConformanceVersionPassed: [CL.DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, string, 3],
} as const;

export type DeviceFacts = Info<typeof DEVICE_INFO>;
