import { map } from "bun-opencl/algorithms";
import type { ComputeDevice } from "bun-opencl/compute";
import { affineTransform, label, resize } from "bun-opencl/signal";
import { bytes, type Case, noise, type Samples, type Shapes, type Sizes, square } from "./case.ts";

// biome-ignore format: a table
const FILTERS = {
  nearest: ["NEAREST", "nearest-exact"], linear: ["BILINEAR", "bilinear"], cubic: ["BICUBIC", "bicubic"], lanczos: ["LANCZOS"],
} as const;

/** A picture with a third axis is bytes. PyTorch has to make floats of those, and has no Lanczos filter. */
function resized(shapes: Shapes, scale: number, filter: keyof typeof FILTERS): Case {
  const [pillow, mode] = FILTERS[filter];
  const size = `[int(size * ${scale}) for size in x.shape[:2]]`;
  const antialias = filter === "cubic" || (filter === "linear" && scale < 1) ? "True" : "False";
  const interpolated = (batch: string) => `F.interpolate(${batch}, ${size}, mode="${mode}", antialias=${antialias})[0]`;
  const hasChannels = shapes[0].length === 3;
  const expression = hasChannels
    ? `${interpolated("x.permute(2, 0, 1)[None].float()")}.round_().clamp_(0, 255).byte().permute(1, 2, 0)`
    : interpolated("image");
  return {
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
    tolerance: 1e-2,
  };
}

const [COS, SIN] = [Math.cos(0.5), Math.sin(0.5)];
const TURN = [
  [COS, -SIN],
  [SIN, COS],
];
const OFFSET = [100.25, -50.5];

/** PyTorch gets its grid of positions for free. Its cubic is another curve. */
const rotated = (shapes: Shapes, order: 1 | 3): Case => ({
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
      expression: "F.grid_sample(image, grid, padding_mode='reflection', align_corners=True)",
    },
  }),
  tolerance: 1e-2,
});

const labelled = (shapes: Shapes, input: NonNullable<Case["input"]>, connectivity = 1): Case => ({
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

const ODD: Shapes = [
  [3001, 4999],
  [1001, 1499],
];
const PHOTO: Shapes = [
  [3001, 4999, 3],
  [1501, 1999, 3],
];

export const GEOMETRY: Record<string, Case> = {
  "resize, linear, small": resized(square(256), 0.875, "linear"),
  "resize, linear, to a quarter": resized(square(8192, 2048), 0.25, "linear"),
  "resize, linear, to double": resized(square(4096, 1024), 2, "linear"),
  "resize, nearest, to double": resized(square(4096, 1024), 2, "nearest"),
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
};
