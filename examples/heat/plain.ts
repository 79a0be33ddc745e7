// A sample plate, and the simulation in plain Bun to check and to time against.
import { type Plate, RATE } from "./heat.ts";

/** A plate at 20 degrees, with a disc at 100 in its middle. */
export function hotSpot(width: number, height: number): Plate {
  const radius = Math.min(width, height) / 4;
  const isHot = (i: number) => Math.hypot((i % width) - width / 2, Math.floor(i / width) - height / 2) < radius;
  return { width, height, cells: new Float32Array(width * height).map((_, i) => (isHot(i) ? 100 : 20)) };
}

function diffuse(width: number, height: number, now: Float32Array, next: Float32Array): void {
  for (let y = 1; y < height - 1; y++) {
    for (let i = y * width + 1; i < (y + 1) * width - 1; i++) {
      next[i] = now[i]! + RATE * (now[i - 1]! + now[i + 1]! + now[i - width]! + now[i + width]! - 4 * now[i]!);
    }
  }
}

export function plainSimulate({ width, height, cells }: Plate, steps: number): Float32Array {
  let [now, next] = [cells.slice(), cells.slice()];
  for (let step = 0; step < steps; step++) {
    diffuse(width, height, now, next);
    [now, next] = [next, now];
  }
  return now;
}
