// One block of GPT-2. The weights stay halves on the device, and the activations are floats.
import { map, matmul, max, mean, sum, variance } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";

export const HEADS = 12;
export const EPSILON = 1e-5;
export const gelu = (x: number) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)));

type Floats = DeviceArray<"float">;
export type Weights = Record<string, DeviceArray<"half">>;
type Layer = Record<"weight" | "bias", DeviceArray<"half">>;

const EACH_ROW = { axis: -1, keepDims: true } as const;

function normalize(x: Floats, layer: Layer): Floats {
  return map(
    { x, middle: mean(x, EACH_ROW), spread: variance(x, EACH_ROW), ...layer, EPSILON },
    ({ x, middle, spread, weight, bias, EPSILON }) => ((x - middle) / Math.sqrt(spread + EPSILON)) * weight + bias,
  );
}

/** `x @ weight + bias`, on top of `residual`. */
function linear(x: Floats, { weight, bias }: Layer, residual: Floats | number = 0): Floats {
  return map(
    { product: matmul(x, weight), bias, residual },
    ({ product, bias, residual }) => product + bias + residual,
  );
}

function softmax(x: Floats): Floats {
  const powers = map({ x, top: max(x, EACH_ROW) }, ({ x, top }) => Math.exp(x - top));
  return map({ powers, total: sum(powers, EACH_ROW) }, ({ powers, total }) => powers / total);
}

/** Each row of `qkv` holds a token's query, key and value. A token sees only itself and those before it. */
function attend(qkv: Floats): Floats {
  const tokens = qkv.shape[0]!;
  const parts = qkv.reshape([tokens, 3, HEADS, -1]).permute([1, 2, 0, 3]); // [3, HEADS, tokens, size]
  const [queries, keys, values] = [parts.at(0), parts.at(1), parts.at(2)];
  const scores = map(
    { score: matmul(queries, keys.permute([0, 2, 1])), size: parts.shape[3]! },
    ({ score, size }, [_head, query, key]) => (key <= query ? score / Math.sqrt(size) : -Infinity),
    { precision: "float" },
  );
  return matmul(softmax(scores), values).permute([1, 0, 2]).copy().reshape([tokens, -1]);
}

/** `input` has a row for each token, and so has the result. */
export function forward(gpu: ComputeDevice, weights: Weights, input: Float32Array): Promise<Float32Array> {
  return gpu.scope(() => {
    const layer = (name: string) => ({ weight: weights[`${name}.weight`]!, bias: weights[`${name}.bias`]! });
    const x = gpu.array(input, { shape: [-1, layer("ln_1").weight.length] });

    const qkv = linear(normalize(x, layer("ln_1")), layer("attn.c_attn"));
    const attended = linear(attend(qkv), layer("attn.c_proj"), x);
    const wide = linear(normalize(attended, layer("ln_2")), layer("mlp.c_fc"));
    const active = map(wide, gelu);
    return linear(active, layer("mlp.c_proj"), attended).read();
  });
}
