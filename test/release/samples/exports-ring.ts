// tsc finds each of these names, and running this finds each that is a value.
export {
  type Ring, type RingMetrics, type RingMode, type RingOptions, type RingStatus, type RingTransport, launch,
} from "bun-opencl/ring";
