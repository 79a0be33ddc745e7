// The filters in plain Bun, to check and to time against. They work from 0 to 255, and skip alpha.
import { type Picture, WEIGHTS } from "./filters.ts";

const RADIUS = (WEIGHTS.length - 1) / 2;

const within = (index: number, size: number) => Math.min(Math.max(index, 0), size - 1);

function blur(input: Float32Array, width: number, height: number, dx: number, dy: number): Float32Array {
  const output = new Float32Array(input.length);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++, to += 4) {
      let red = 0;
      let green = 0;
      let blue = 0;
      for (let i = -RADIUS; i <= RADIUS; i++) {
        const from = 4 * (within(y + i * dy, height) * width + within(x + i * dx, width));
        const weight = WEIGHTS[i + RADIUS] as number;
        red += weight * (input[from] as number);
        green += weight * (input[from + 1] as number);
        blue += weight * (input[from + 2] as number);
      }
      output[to] = red;
      output[to + 1] = green;
      output[to + 2] = blue;
    }
  }
  return output;
}

export function plainEdges({ width, height, data }: Picture): Picture {
  const blurred = blur(blur(new Float32Array(data), width, height, 1, 0), width, height, 0, 1);
  const at = (index: number) => blurred[index] as number;
  const edges = new Uint8ClampedArray(data.length).fill(255);
  for (let y = 0; y < height; y++) {
    const up = y > 0 ? -4 * width : 0;
    const down = y < height - 1 ? 4 * width : 0;
    for (let x = 0; x < width; x++) {
      const left = x > 0 ? -4 : 0;
      const right = x < width - 1 ? 4 : 0;
      for (let i = 4 * (y * width + x), alpha = i + 3; i < alpha; i++) {
        const falling = at(i + down + right) - at(i + up + left);
        const rising = at(i + up + right) - at(i + down + left);
        const horizontal = falling + rising + 2 * (at(i + right) - at(i + left));
        const vertical = falling - rising + 2 * (at(i + down) - at(i + up));
        edges[i] = Math.sqrt(horizontal * horizontal + vertical * vertical);
      }
    }
  }
  return { width, height, data: new Uint8Array(edges.buffer) };
}
