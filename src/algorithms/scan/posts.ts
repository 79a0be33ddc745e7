// The memory through which the tiles of a one-pass scan tell each other their totals. Clearing it would take NVIDIA a
// second command for each scan, so a device keeps one buffer, and each launch marks its posts with a higher epoch.

import type { ComputeDevice } from "../../compute/index.ts";
import { runtimeOf } from "../../compute/internal.ts";
import { type Buffer, createBufferFrom } from "../../index.ts";

/** As in tile-prefix.cl. */
const POST_BYTES = 32;
const EPOCH_STEP = 4;
const LAST_EPOCH = 2 ** 32 - EPOCH_STEP;
const LEAST_TILES = 1024;

interface Posts {
  readonly carries: Buffer;
  epoch: number;
}

const latest = new WeakMap<ComputeDevice, Posts>();

/** The arguments of one launch, to be used at once. */
export function postsFor(gpu: ComputeDevice, tiles: number): Readonly<Posts> {
  let posts = latest.get(gpu);
  if (posts === undefined || posts.carries.size < tiles * POST_BYTES || posts.epoch === LAST_EPOCH) {
    const zeros = new Uint8Array(Math.max(2 * tiles, LEAST_TILES) * POST_BYTES);
    const carries = runtimeOf(gpu).own(createBufferFrom(gpu.context, zeros));
    posts?.carries[Symbol.dispose]();
    posts = { carries, epoch: 0 };
    latest.set(gpu, posts);
  }
  posts.epoch += EPOCH_STEP;
  return posts;
}
