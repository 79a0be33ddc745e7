import { setTarget, TARGETS } from "../targets.ts";

/** Makes an opened device pass for a GPU that lacks atomics of 64 bits. */
export function withoutWideAtomics(gpu) {
  const extensions = gpu.info.extensions.filter((name) => !name.includes("int64"));
  Object.defineProperty(gpu, "info", { value: { ...gpu.info, extensions } });
  setTarget(gpu, TARGETS.portable);
  return gpu;
}
