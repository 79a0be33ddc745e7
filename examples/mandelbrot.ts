// Renders the Mandelbrot set on all of the machine's devices at once, checks it, and writes a PNG.
// Usage: bun examples/mandelbrot.ts [WIDTH HEIGHT [FILE]]
import { openGroup } from "bun-opencl/compute";
import { encode } from "fast-png";

const [width = 1600, height = 900] = process.argv.slice(2, 4).map(Number);
const file = process.argv[4] ?? "mandelbrot.png";
if (![width, height].every((side) => Number.isInteger(side) && side >= 1 && side <= 16384)) {
  console.error("WIDTH and HEIGHT must be whole numbers from 1 to 16384.");
  process.exit(2);
}

const f = Math.fround;
const LIMIT = 1000;
/** A pixel is the mean of 2 by 2 samples, which lie `gap` apart. */
const gap = f(0.0056 / (2 * width));
const view = { left: f(-0.7463 - gap * width), top: f(0.1102 + gap * height), gap };

const source = `
  // A fused multiply-add rounds differently, and near the set's edge that would change the picture.
  #pragma OPENCL FP_CONTRACT OFF

  // From 0 for a point that escapes at once, to 1 for one that never does.
  float depth(float cx, float cy) {
    float x = 0, y = 0;
    for (int n = 1; n < LIMIT; n++) {
      float nextX = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = nextX;
      if (x * x + y * y > 256) return log2(n + 4 - log2(log2(x * x + y * y))) / log2(LIMIT + 1.0f);
    }
    return 1;
  }

  kernel void render(float left, float top, float gap, int width, int start, int count, global uchar* shades) {
    int i = get_global_id(0);
    if (i >= count) return;
    int column = (start + i) % width, row = (start + i) / width;
    float sum = 0;
    for (int s = 0; s < 4; s++) sum += depth(left + gap * (2 * column + s % 2), top - gap * (2 * row + s / 2));
    shades[i] = convert_uchar_sat(128 * sum - 257);
  }`;

using group = openGroup();
using program = await group.compile(source, { defines: { LIMIT } });
const local = 64;

function renderOnGroup(length: number, onProgress?: (done: number) => void) {
  return group.run({ length, multipleOf: local, onProgress }, async ({ gpu, start, count }) => {
    using shades = gpu.empty("uchar", count);
    const global = Math.ceil(count / local) * local;
    program.on(gpu).kernels.render({ ...view, width, start, count, shades }, { global, local });
    return { gpu, count, shades: await shades.read() };
  });
}

function showProgress(done: number): void {
  const share = done / (width * height);
  const bar = "█".repeat(40 * share).padEnd(40, "░");
  process.stdout.write(`\r${bar} ${Math.floor(100 * share)}%${share === 1 ? "\n" : ""}`);
}

// The same in plain Bun, rounded to floats wherever the device's rounding decides the picture.
function depth(cx: number, cy: number): number {
  let x = 0;
  let y = 0;
  for (let n = 1; n < LIMIT; n++) {
    const nextX = f(f(f(x * x) - f(y * y)) + cx);
    y = f(f(f(2 * x) * y) + cy);
    x = nextX;
    const square = f(f(x * x) + f(y * y));
    if (square > 256) return Math.log2(n + 4 - Math.log2(Math.log2(square))) / Math.log2(LIMIT + 1);
  }
  return 1;
}

function renderInBun(): Uint8ClampedArray {
  return new Uint8ClampedArray(width * height).map((_, i) => {
    const [column, row] = [i % width, Math.floor(i / width)];
    let sum = 0;
    for (let s = 0; s < 4; s++) {
      sum += depth(f(view.left + f(gap * (2 * column + (s % 2)))), f(view.top - f(gap * (2 * row + (s >> 1)))));
    }
    return Math.floor(128 * sum - 257);
  });
}

// A chunk for each device, since some drivers finish compiling at the first launch.
await renderOnGroup(local * group.gpus.length);

const began = performance.now();
const parts = await renderOnGroup(width * height, showProgress);
const shades = Buffer.concat(parts.map((part) => part.shades));
const groupMs = performance.now() - began;
const expected = renderInBun();
const bunMs = performance.now() - began - groupMs;
const wrong = expected.filter((shade, i) => !(Math.abs(shade - (shades[i] as number)) <= 1)).length;

const COLORS = [0x03051a, 0x0a1f5c, 0x1f6fc4, 0xa8e4f5, 0xfffbe8, 0xffb52e, 0xc2410c, 0x4a0d2a, 0x05020a];
const palette = Array.from({ length: 256 }, (_, shade) => {
  const place = (shade / 256) * (COLORS.length - 1);
  const [from = 0, to = 0] = COLORS.slice(place);
  return [16, 8, 0].map((shift) => ((from >> shift) & 255) * (1 - (place % 1)) + ((to >> shift) & 255) * (place % 1));
});
await Bun.write(file, encode({ width, height, data: shades, channels: 1, palette }, { zlib: { level: 9 } }));

for (const [gpu, own] of Map.groupBy(parts, (part) => part.gpu)) {
  console.log(`${gpu.info.name}: ${own.reduce((sum, part) => sum + part.count, 0)} pixels in ${own.length} chunks`);
}
console.log(`${width}×${height}: ${groupMs.toFixed(1)} ms with the transfers; plain Bun: ${bunMs.toFixed(1)} ms`);
console.log(`Wrote ${file}, ${wrong} pixels wrong`);
if (wrong > 0) process.exitCode = 1;
