// The same filters in plain Bun, to check and to time against.
import type { Picture, Settings } from "./filters.ts";

interface Reals {
  width: number;
  height: number;
  data: ArrayLike<number>;
}

/** For one result, the pixels of its row and their weights. */
type Taps = { at: number; weight: number }[];

const range = (start: number, end: number) => Array.from({ length: end - start }, (_, i) => start + i);
const within = (index: number, size: number) => Math.min(Math.max(index, 0), size - 1);

/** Filters each row, and writes it as a column. Twice, that filters both axes. */
function filterRows({ width, height, data }: Reals, results: Taps[]): Reals {
  const output = new Float32Array(4 * results.length * height);
  const totals = results.map((taps) => taps.reduce((total, { weight }) => total + weight, 0));
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < results.length; x++) {
      for (let color = 0; color < 3; color++) {
        let sum = 0;
        for (const { at, weight } of results[x] as Taps) sum += weight * (data[4 * (y * width + at) + color] as number);
        output[4 * (x * height + y) + color] = sum / (totals[x] as number);
      }
    }
  }
  return { width: height, height: results.length, data: output };
}

function triangles(from: number, to: number): Taps[] {
  const reach = Math.max(1, from / to);
  return range(0, to).map((x) => {
    const centre = ((x + 0.5) * from) / to - 0.5;
    const near = range(Math.max(0, Math.ceil(centre - reach)), Math.min(from, Math.floor(centre + reach) + 1));
    return near.map((at) => ({ at, weight: 1 - Math.abs(at - centre) / reach }));
  });
}

function bells(size: number, sigma: number): Taps[] {
  const radius = Math.round(4 * sigma);
  const weightAt = (step: number) => (step === 0 ? 1 : Math.exp(-0.5 * (step / sigma) ** 2));
  return range(0, size).map((x) =>
    range(-radius, radius + 1).map((step) => ({ at: within(x + step, size), weight: weightAt(step) })),
  );
}

export function plainEdges(picture: Picture, { width, height, sigma }: Settings): Picture {
  const passes = [
    triangles(picture.width, width),
    triangles(picture.height, height),
    bells(width, sigma),
    bells(height, sigma),
  ];
  const { data: blurred } = passes.reduce(filterRows, picture);
  const at = (index: number) => blurred[index] as number;
  const edges = new Uint8ClampedArray(blurred.length).fill(255);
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
