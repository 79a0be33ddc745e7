// Sample weights, and the block in plain Bun to check and to time against.
import type { ComputeDevice } from "bun-opencl/compute";
import { save } from "bun-opencl/io";
import { repeatableRandom } from "../shared/random.ts";
import { EPSILON, gelu, HEADS } from "./block.ts";

type Tensors = Record<string, { shape: number[]; data: Float16Array }>;

/** Random weights with GPT-2's names and shapes, and random input. */
export function untrained(tokens: number, width: number): { tensors: Tensors; input: Float32Array } {
  const random = repeatableRandom();
  const noise = (length: number, scale: number) => new Float16Array(length).map(() => scale * (2 * random() - 1));
  const shapes = {
    ln_1: [width],
    "attn.c_attn": [width, 3 * width],
    "attn.c_proj": [width, width],
    ln_2: [width],
    "mlp.c_fc": [width, 4 * width],
    "mlp.c_proj": [4 * width, width],
  };
  const tensors: Tensors = {};
  for (const [name, shape] of Object.entries(shapes)) {
    const [inputs, outputs] = [shape.at(-2) ?? 1, shape.at(-1)!];
    tensors[`${name}.weight`] = { shape, data: noise(inputs * outputs, 2 / Math.sqrt(inputs)) };
    tensors[`${name}.bias`] = { shape: [outputs], data: noise(outputs, 0.1) };
  }
  return { tensors, input: new Float32Array(noise(tokens * width, 1)) };
}

export function saveTensors(gpu: ComputeDevice, path: string, tensors: Tensors): Promise<void> {
  return gpu.scope(() => {
    const arrays = Object.entries(tensors).map(([name, { data, shape }]) => [name, gpu.array(data, { shape })]);
    return save(path, Object.fromEntries(arrays));
  });
}

type Row = Float32Array;
type Layer = Record<"weight" | "bias", Float32Array>;

const total = (row: Row) => row.reduce((a, b) => a + b);
const add = (a: Row, b: Row) => a.map((value, i) => value + b[i]!);

function normalize(row: Row, { weight, bias }: Layer): Row {
  const middle = total(row) / row.length;
  const deviation = Math.sqrt(total(row.map((x) => (x - middle) ** 2)) / row.length + EPSILON);
  return row.map((x, i) => ((x - middle) / deviation) * weight[i]! + bias[i]!);
}

function linear(row: Row, { weight, bias }: Layer): Row {
  const result = new Float64Array(bias);
  const outputs = result.length;
  // Two inputs at a time halve the stores.
  for (let i = 0; i < row.length; i += 2) {
    const x = row[i]!;
    const y = row[i + 1]!;
    for (let j = 0, at = i * outputs; j < outputs; j++, at++) result[j]! += x * weight[at]! + y * weight[at + outputs]!;
  }
  return new Float32Array(result);
}

/** What the last of the rows draws from all of them. */
function attend(rows: Row[]): Row {
  const query = rows.at(-1)!;
  const width = query.length / 3;
  const size = width / HEADS;
  const result = new Float32Array(width);
  for (let start = 0; start < width; start += size) {
    const scores = Float32Array.from(rows, (row) => {
      let score = 0;
      for (let i = start; i < start + size; i++) score += query[i]! * row[width + i]!;
      return score / Math.sqrt(size);
    });
    const top = Math.max(...scores);
    const powers = scores.map((score) => Math.exp(score - top));
    const sum = total(powers);
    for (const [token, row] of rows.entries()) {
      const share = powers[token]! / sum;
      for (let i = start; i < start + size; i++) result[i]! += share * row[2 * width + i]!;
    }
  }
  return result;
}

export function plainForward(tensors: Tensors, input: Float32Array): Float32Array {
  const floats = new Map(Object.entries(tensors).map(([name, { data }]) => [name, new Float32Array(data)]));
  const layer = (name: string) => ({ weight: floats.get(`${name}.weight`)!, bias: floats.get(`${name}.bias`)! });
  const width = layer("ln_1").weight.length;
  const output = new Float32Array(input.length);
  const seen: Row[] = [];
  for (let start = 0; start < input.length; start += width) {
    const x = input.subarray(start, start + width);
    seen.push(linear(normalize(x, layer("ln_1")), layer("attn.c_attn")));
    const attended = add(x, linear(attend(seen), layer("attn.c_proj")));
    const active = linear(normalize(attended, layer("ln_2")), layer("mlp.c_fc")).map(gelu);
    output.set(add(attended, linear(active, layer("mlp.c_proj"))), start);
  }
  return output;
}
