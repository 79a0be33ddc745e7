import { pad, random, stencil } from "bun-opencl/algorithms";
import type { Border, ComputeDevice } from "bun-opencl/compute";
import { arrayRace, arraySuite } from "../arrays/race.ts";

type Sides = readonly [height: number, width: number];

const LARGE: Sides = [8192, 8192];
const ODD: Sides = [5003, 7001];
const SMALL: Sides = [100, 100];
const ON_CPU: Sides = [2003, 2001];

const grid = (gpu: ComputeDevice, sides: Sides) => ({ a: random(gpu, "float", sides, { seed: 1 }) });

/** The same border in PyTorch, in NumPy and in SciPy. */
const MODES = {
  nearest: ["replicate", "edge", "nearest"],
  wrap: ["circular", "wrap", "wrap"],
  mirror: ["reflect", "reflect", "mirror"],
  0: ["constant", "constant", "constant"],
} as const;

type Raced = keyof typeof MODES & Border;

const torchPad = (border: Raced, width: number) =>
  `torch.nn.functional.pad(a[None], (${width},) * 4, "${MODES[border][0]}")[0]`;

/** The mean of the 3×3 elements around each. */
function blur(sides: Sides, border: Raced) {
  return arrayRace<ReturnType<typeof grid>>({
    inputs: (gpu, pick) => grid(gpu, pick(sides, ON_CPU)),
    ours: ({ a }) =>
      stencil(
        a,
        (a) => {
          let total = 0;
          for (let dy = -1; dy <= 1; dy++) for (let dx = -1; dx <= 1; dx++) total += a(dy, dx);
          return total / 9;
        },
        { border },
      ),
    torch: {
      setup: `def blur(a):
    p, (h, w) = ${torchPad(border, 1)}, a.shape
    return sum(p[y:y + h, x:x + w] for y in range(3) for x in range(3)) / 9
torch.compiler.reset()
blur = torch.compile(blur, dynamic=False)`,
      expression: "blur(a)",
      target: 1,
    },
    cupy: {
      setup: `from cupyx.scipy import ndimage\nweights = cupy.full((3, 3), 1 / 9, "float32")`,
      expression: `ndimage.correlate(a, weights, mode="${MODES[border][2]}")`,
      target: 2,
    },
    tolerance: 1e-6,
    ...(sides === SMALL && { repeats: 1000 }),
    ...(border === "nearest" && sides !== SMALL && { plain: ({ a }) => plainBlur(a, ON_CPU) }),
  });
}

function plainBlur(a: Float32Array, [height, width]: Sides): Float32Array {
  const out = new Float32Array(a.length);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const left = Math.max(x - 1, 0);
      const right = Math.min(x + 1, width - 1);
      let total = 0;
      for (let dy = -1; dy <= 1; dy++) {
        const row = Math.min(Math.max(y + dy, 0), height - 1) * width;
        total += (a[row + left] as number) + (a[row + x] as number) + (a[row + right] as number);
      }
      out[y * width + x] = total / 9;
    }
  }
  return out;
}

function padding(sides: Sides, border: Raced) {
  return arrayRace({
    inputs: (gpu, pick) => grid(gpu, pick(sides, ON_CPU)),
    ours: ({ a }) => pad(a, 3, { border }),
    torch: { expression: torchPad(border, 3) },
    cupy: { expression: `cupy.pad(a, 3, "${MODES[border][1]}")` },
    ...(sides === SMALL && { repeats: 1000 }),
  });
}

export default arraySuite({
  "3×3 mean, nearest border": blur(LARGE, "nearest"),
  "3×3 mean, zero border": blur(LARGE, 0),
  "3×3 mean, wrapped, odd sides": blur(ODD, "wrap"),
  "3×3 mean, mirrored, 100×100": blur(SMALL, "mirror"),
  "pad with zeros": padding(LARGE, 0),
  "pad, mirrored, odd sides": padding(ODD, "mirror"),
  "pad, mirrored, 100×100": padding(SMALL, "mirror"),
});
