// Kernels that live on the device, keep their state there, and handle messages. Failures are thrown, as in compute.

export { launch } from "./launch.ts";
export type { RingTransport } from "./link.ts";
export type { RingMetrics } from "./meter.ts";
export type { RingHandler, RingMode, RingOptions } from "./options.ts";
export type { Ring, RingStatus } from "./ring.ts";
