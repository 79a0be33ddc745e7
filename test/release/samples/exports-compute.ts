// tsc finds each of these names, and running this finds each that is a value.
export {
  type CacheOptions, type Chunk, type CompileOptions, type CompiledProgram, type ComputeDevice, type ContentsOf,
  type DataOf, DeviceArray, type DeviceGroup, type DeviceImage, type DeviceOptions, type ElementType, type FieldType,
  type GroupOptions, type HostArray, type ImageOptions, type InputOf, type Kernel, type KernelArguments, type Kernels,
  type Launch, type LoadOptions, type LocalMemory, type MemoryPool, type OpenOptions, type PerDevice,
  type PoolOptions, type PoolStats, type Profile, type ProfileRow, type ProfiledCommand, type RunOptions, type Sizes,
  type Struct, type StructFields, type TuneOptions, type Tuning, type ValueOf, type ViewOf, open, openGroup, struct,
} from "bun-opencl/compute";
