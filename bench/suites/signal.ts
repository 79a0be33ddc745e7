// On a GPU, each case should be twice as fast as the faster of CuPy and PyTorch, or else within 0.8× of one pass over its
// memory, and four times as fast in the geometric mean. Elsewhere it should beat SciPy, or Pillow.

import { map, random } from "bun-opencl/algorithms";
import { arrayRace } from "../arrays/race.ts";
import type { Bench, Suite } from "../harness/bench.ts";
import { type Case, noise } from "../signal/case.ts";
import { FILTERS } from "../signal/filters.ts";
import { GEOMETRY } from "../signal/geometry.ts";
import { SOUNDS } from "../signal/sounds.ts";

const TORCH_SETUP = `
F, image = torch.nn.functional, x[None, None]
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True`;

function peersOf({ scipy, pillow, torch }: Case) {
  const imported = (arrays: string, from: string) =>
    `xp = ${arrays}\nfrom ${from} import ndimage, signal\n${scipy?.setup ?? ""}`;
  const picture = "from PIL import Image\npicture = Image.fromarray(x)";
  return {
    ...(scipy && {
      cupy: { ...scipy, setup: imported("cupy", "cupyx.scipy") },
      numpy: { ...scipy, setup: imported("np", "scipy"), library: "SciPy", target: 1 },
    }),
    ...(pillow && { numpy: { setup: picture, expression: pillow, library: "Pillow", target: 1 } }),
    ...(torch && { torch: { ...torch, setup: `${TORCH_SETUP}\n${torch.setup ?? ""}` } }),
  };
}

const speeds: number[] = [];

/** Either target is enough, so this records the one that a case is further past, or nearer to. */
function judge(bench: Bench, title: string, overPeer: number, overPass: number): void {
  if (overPeer / 2 >= overPass / 0.8) bench.figure(`${title}, over the faster peer`, overPeer, "×", { atLeast: 2 });
  else bench.figure(`${title}, over one pass`, overPass, "×", { atLeast: 0.8 });
}

async function race(bench: Bench, title: string, each: Case): Promise<void> {
  const { gpu } = bench;
  const { shapes, input = noise, ours, tolerance } = each;
  const x = input(gpu, bench.pick(...shapes));
  const taps = random(gpu, "float", each.taps ?? [1], { seed: 2 });
  // A copy of these floats moves as many bytes as the input and the result have.
  const floats = noise(gpu, [(x.byteSize + (await ours(x, taps)).byteSize) >> 3]);
  await arrayRace({
    inputs: () => ({ x, taps }),
    ours: () => ours(x, taps),
    ...peersOf(each),
    onePass: { run: () => map({ floats }, "floats") },
    tolerance,
    onSpeed(overPeer, overPass) {
      speeds.push(overPeer);
      if (overPass) judge(bench, title, overPeer, overPass);
    },
  })(title)(bench);
}

export default {
  ...Object.fromEntries(
    Object.entries({ ...FILTERS, ...SOUNDS, ...GEOMETRY }).map(([title, each]) => [
      title,
      (bench: Bench) => bench.gpu.scope(() => race(bench, title, each)),
    ]),
  ),

  "geometric mean": (bench) => bench.meanSpeed("cases", speeds, "the fastest peer", bench.pick(4)),
} satisfies Suite;
