// On a GPU, each case should be twice as fast as CuPy and PyTorch, or else within 0.8× of one pass over its memory, and four
// times as fast in the geometric mean. Elsewhere it should beat SciPy, or Pillow.

import { map, random } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { affineTransform, butter, label, resample, resize, sosFilter } from "bun-opencl/signal";
import { arrayRace, arraySuite, type Outcome } from "../arrays/race.ts";
import type { Suite } from "../harness/bench.ts";

type Samples = DeviceArray<"float" | "uchar">;
type Sizes = readonly number[];

const noise = (gpu: ComputeDevice, shape: Sizes) => random(gpu, "float", shape, { seed: 1 });
/** Pillow clamps between its two passes, so these keep clear of the ends. */
const bytes = (gpu: ComputeDevice, shape: Sizes) => map({ x: noise(gpu, shape) }, "80 + 96 * x", { type: "uchar" });

interface Case {
  /** On a GPU, and elsewhere. */
  readonly shapes: readonly [Sizes, Sizes];
  readonly input?: (gpu: ComputeDevice, shape: Sizes) => Samples;
  readonly ours: (x: Samples) => Outcome | Promise<Outcome>;
  /** SciPy's and CuPy's, with `xp` for the arrays' module. */
  readonly scipy?: { readonly setup?: string; readonly expression: string };
  readonly pillow?: string;
  readonly torch?: { readonly setup?: string; readonly expression: string };
  /** Where a peer is near the memory's limit, the target is against this pass over the same memory. */
  readonly onePass?: (x: Samples) => Outcome;
  readonly tolerance: number;
}

const speeds: number[] = [];

function race({ shapes, input = noise, ours, scipy, pillow, torch, onePass, tolerance }: Case) {
  const target = onePass ? {} : { target: 2 };
  const imported = (arrays: string, from: string) =>
    `xp = ${arrays}\nfrom ${from} import ndimage, signal\n${scipy?.setup ?? ""}`;
  const picture = "from PIL import Image\npicture = Image.fromarray(x)";
  return arrayRace({
    inputs: (gpu, pick) => ({ x: input(gpu, pick(...shapes)) }),
    ours: ({ x }) => ours(x),
    ...(scipy && {
      cupy: { ...scipy, setup: imported("cupy", "cupyx.scipy"), ...target },
      numpy: { ...scipy, setup: imported("np", "scipy"), library: "SciPy", target: 1 },
    }),
    ...(pillow && { numpy: { setup: picture, expression: pillow, library: "Pillow", target: 1 } }),
    ...(torch && { torch: { ...torch, setup: `F = torch.nn.functional\n${torch.setup ?? ""}`, ...target } }),
    ...(onePass && { onePass: { run: ({ x }: { x: Samples }) => onePass(x), target: 0.8 } }),
    tolerance,
    repeats: 5,
    onSpeed: (speed) => speeds.push(speed),
  });
}

const SECTIONS = butter(8, 0.2);

const recursive = (shapes: Case["shapes"], axis = -1) =>
  race({
    shapes,
    ours: (x) => sosFilter(x, SECTIONS, { axis }),
    scipy: {
      setup: `sections = xp.array(${JSON.stringify(SECTIONS)}, xp.float32)`,
      expression: `signal.sosfilt(sections, x, ${axis})`,
    },
    tolerance: 1e-3,
  });

const resampled = (shapes: Case["shapes"], up: number, down: number, axis = -1) =>
  race({
    shapes,
    ours: (x) => resample(x, up, down, { axis }),
    scipy: { expression: `signal.resample_poly(x, ${up}, ${down}, ${axis})` },
    tolerance: 1e-3,
  });

// biome-ignore format: a table
const FILTERS = {
  nearest: ["NEAREST", "nearest-exact"], linear: ["BILINEAR", "bilinear"], cubic: ["BICUBIC", "bicubic"], lanczos: ["LANCZOS"],
} as const;

/** A picture with a third axis is bytes. PyTorch has to make floats of those, and has no Lanczos filter. */
function resized(shapes: Case["shapes"], scale: number, filter: keyof typeof FILTERS, onePass?: Case["onePass"]) {
  const [pillow, mode] = FILTERS[filter];
  const size = `[int(size * ${scale}) for size in x.shape[:2]]`;
  const antialias = filter === "cubic" || (filter === "linear" && scale < 1) ? "True" : "False";
  const interpolated = (batch: string) => `F.interpolate(${batch}, ${size}, mode="${mode}", antialias=${antialias})[0]`;
  const hasChannels = shapes[0].length === 3;
  const expression = hasChannels
    ? `${interpolated("x.permute(2, 0, 1)[None].float()")}.round_().clamp_(0, 255).byte().permute(1, 2, 0)`
    : interpolated("x[None, None]");
  return race({
    shapes,
    input: hasChannels ? bytes : noise,
    ours: (x) =>
      resize(
        x,
        x.shape.slice(0, 2).map((size) => Math.floor(size * scale)),
        { filter },
      ),
    pillow: `picture.resize(${size}[::-1], Image.${pillow})`,
    ...(mode && { torch: { expression } }),
    ...(onePass && { onePass }),
    tolerance: 1e-2,
  });
}

const [COS, SIN] = [Math.cos(0.5), Math.sin(0.5)];
const TURN = [
  [COS, -SIN],
  [SIN, COS],
];
const OFFSET = [100.25, -50.5];

/** PyTorch gets its grid of positions for free. Its cubic is another curve. */
const rotated = (shapes: Case["shapes"], order: 1 | 3) =>
  race({
    shapes,
    ours: (x) => affineTransform(x, TURN, { offset: OFFSET, order, border: "mirror" }),
    scipy: {
      setup: `turn = xp.array(${JSON.stringify(TURN)})`,
      expression: `ndimage.affine_transform(x, turn, [${OFFSET}], order=${order}, mode="mirror")`,
    },
    ...(order === 1 && {
      torch: {
        setup: [
          "doubles = lambda values: torch.tensor(list(values), dtype=torch.float64, device='cuda')",
          "indices = torch.stack(torch.meshgrid([doubles(range(size)) for size in x.shape], indexing='ij'), -1)",
          `positions = indices @ doubles(${JSON.stringify(TURN)}).T + doubles([${OFFSET}])`,
          "grid = (2 * positions / (doubles(x.shape) - 1) - 1).flip(-1).float()[None]",
        ].join("\n"),
        expression: "F.grid_sample(x[None, None], grid, padding_mode='reflection', align_corners=True)",
      },
    }),
    tolerance: 1e-2,
  });

const labelled = (shapes: Case["shapes"], input: NonNullable<Case["input"]>, connectivity = 1) =>
  race({
    shapes,
    input,
    ours: async (x) => (await label(x, { connectivity })).labels,
    scipy: {
      setup: `from scipy.ndimage import generate_binary_structure\nstructure = generate_binary_structure(x.ndim, ${connectivity})`,
      expression: "ndimage.label(x, structure)",
    },
    tolerance: 0,
  });

const speckles = (gpu: ComputeDevice, shape: Sizes) => map({ x: noise(gpu, shape) }, "x < 0.5f", { type: "uchar" });

function blobs(gpu: ComputeDevice, shape: Sizes): Samples {
  const coarse = noise(
    gpu,
    shape.map((size) => size >> 4),
  );
  return map({ x: resize(coarse, shape) }, "x < 0.5f", { type: "uchar" });
}

const fourCopies = (x: Samples) =>
  map({ x: x.reshape([-1, 1, 1024]).broadcastTo([x.length / 1024, 4, 1024]) }, "x + 1");

const square = (gpu: number, cpu = gpu): Case["shapes"] => [
  [gpu, gpu],
  [cpu, cpu],
];
const ODD: Case["shapes"] = [
  [3001, 4999],
  [1001, 1499],
];
const PHOTO: Case["shapes"] = [
  [3001, 4999, 3],
  [1501, 1999, 3],
];
const LONG: Case["shapes"] = [[10_000_000], [4_000_000]];
const STEREO: Case["shapes"] = [
  [5_000_001, 2],
  [2_000_001, 2],
];

export default {
  ...arraySuite({
    "sosFilter, one long signal": recursive(LONG),
    "sosFilter, one short signal": recursive([[65_536], [65_536]]),
    "sosFilter, a batch": recursive([
      [1024, 16_001],
      [256, 16_001],
    ]),
    "sosFilter, interleaved stereo": recursive(STEREO, 0),
    "resample by 160/441": resampled(LONG, 160, 441),
    "resample by 1/48": resampled(LONG, 1, 48),
    "resample by 3, a batch": resampled(
      [
        [256, 16_001],
        [64, 16_001],
      ],
      3,
      1,
    ),
    "resample by 147/160, interleaved stereo": resampled(STEREO, 147, 160, 0),
    "resize, linear, small": resized(square(256), 0.875, "linear"),
    "resize, linear, to a quarter": resized(square(8192, 2048), 0.25, "linear"),
    "resize, linear, to double": resized(square(4096, 1024), 2, "linear"),
    "resize, nearest, to double": resized(square(4096, 1024), 2, "nearest", fourCopies),
    "resize, cubic, odd sizes": resized(ODD, 0.7, "cubic"),
    "resize, cubic, a thumbnail of bytes": resized(PHOTO, 0.06, "cubic"),
    "resize, cubic, bytes enlarged": resized(
      [
        [1080, 1920, 3],
        [540, 960, 3],
      ],
      2,
      "cubic",
    ),
    "resize, Lanczos, bytes to a half": resized(PHOTO, 0.5, "lanczos"),
    "affineTransform, linear, small": rotated(square(256), 1),
    "affineTransform, linear": rotated(square(4096, 1024), 1),
    "affineTransform, linear, large": rotated(square(8192, 2048), 1),
    "affineTransform, cubic, odd sizes": rotated(ODD, 3),
    "label, speckles, small": labelled(square(256), speckles),
    "label, speckles": labelled(square(4096, 2048), speckles),
    "label, speckles with 8 neighbours, odd sizes": labelled(ODD, speckles, 2),
    "label, blobs": labelled(square(8192, 2048), blobs),
    "label, blobs in a volume": labelled(
      [
        [256, 256, 256],
        [128, 128, 128],
      ],
      blobs,
    ),
  }),

  "geometric mean"(bench) {
    if (speeds.length === 0) return;
    const mean = speeds.reduce((a, b) => a * b) ** (1 / speeds.length);
    const title = `our speed over the fastest peer's, the geometric mean of ${speeds.length} cases`;
    bench.figure(title, mean, "×", { atLeast: bench.pick(4) });
  },
} satisfies Suite;
