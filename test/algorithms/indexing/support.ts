import { setTarget, TARGETS } from "../../../src/algorithms/shared/target.ts";

/** Makes an opened device pass for a GPU that lacks atomics of 64 bits. */
export function withoutWideAtomics(gpu) {
  const extensions = gpu.info.extensions.filter((name) => !name.includes("int64"));
  setTarget(gpu, TARGETS.portable);
  return Object.defineProperty(gpu, "info", { value: { ...gpu.info, extensions } });
}
