/** Inputs that we and PyTorch each make on the device, from the same hash of the index. So none is too large to share. */
import { arange, map, sort } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";

export type DrawnType = "uchar" | "float" | "long";

const [GOLDEN, MIXER] = ["0x1E3779B97F4A7C15", "0x3F58476D1CE4E5B9"];

function bits(gpu: ComputeDevice, length: number, seed: number): DeviceArray<"long"> {
  let h = arange(gpu, "long", seed * length, (seed + 1) * length);
  for (const factor of [GOLDEN, MIXER, GOLDEN]) h = map({ h, factor: BigInt(factor) }, "(ulong)(h ^ h >> 32) * factor");
  return h;
}

const below = (h: DeviceArray<"long">, end: number) => map({ h, end }, "(h >> 24 & 0xffffffffL) % end");

function uniform(h: DeviceArray<"long">, type: DrawnType): DeviceArray<DrawnType> {
  const expressions = { uchar: "h >> 24 & 255", float: "(h >> 24 & 0xffffff) * 0x1p-24f", long: "h" };
  return map({ h }, expressions[type], { type });
}

/** Defines the same three functions. */
export const PYTHON_PRELUDE = `
def bits(seed):
    h = torch.arange(seed * n, (seed + 1) * n, device="cuda")
    for factor in (${GOLDEN}, ${MIXER}, ${GOLDEN}): h = (h ^ h >> 32) * factor
    return h
def below(h, end): return (h >> 24 & 0xffffffff) % end
def uniform(h):
    if dtype == torch.uint8: return (h >> 24 & 255).to(dtype)
    return (h >> 24 & 0xffffff).to(dtype) * 2**-24 if dtype.is_floating_point else h`;

type Draw = (gpu: ComputeDevice, type: DrawnType, n: number) => DeviceArray<DrawnType>;

/** Each input, and Python's text for it. */
export const DRAWN = {
  x: [(gpu, type, n) => uniform(bits(gpu, n, 1), type), "uniform(bits(1))"],
  y: [(gpu, type, n) => uniform(bits(gpu, n, 2), type), "uniform(bits(2))"],
  sorted: [(gpu, type, n) => sort(uniform(bits(gpu, n, 3), type)), "uniform(bits(3)).sort().values"],
  keys: [(gpu, type, n) => map({ key: below(bits(gpu, n, 4), 100) }, "key", { type }), "below(bits(4), 100).to(dtype)"],
  indices: [(gpu, _, n) => below(bits(gpu, n, 5), n), "below(bits(5), n)"],
} satisfies Record<string, [Draw, string]>;
