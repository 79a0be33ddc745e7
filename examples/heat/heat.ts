import type { ComputeDevice } from "bun-opencl/compute";

/** Temperatures, row by row. Those on the border are held as they are. */
export interface Plate {
  width: number;
  height: number;
  cells: Float32Array;
}

/** The share of a difference that flows between two neighbours in a step. Above 0.25 the simulation blows up. */
export const RATE = 0.2;

/** Makes the kernel once, and gives a function that simulates any plate with it. */
export function createHeatSimulation(gpu: ComputeDevice) {
  const diffuse = gpu.kernel(
    { now: "float[]", next: "float[]" },
    ({ now, next }, { x, y }) => {
      if (x === 0 || y === 0 || x === now.shape[1] - 1 || y === now.shape[0] - 1) return;
      const around = now.get(y, x - 1) + now.get(y, x + 1) + now.get(y - 1, x) + now.get(y + 1, x);
      next.set(y, x, now.get(y, x) + RATE * (around - 4 * now.get(y, x)));
    },
    { name: "diffuse", uses: () => ({ RATE }) },
  );

  return ({ width, height, cells }: Plate, steps: number) =>
    gpu.scope(() => {
      // Work-items run in no fixed order, so a step must not write the array that it reads.
      let now = gpu.array(cells, { shape: [height, width] });
      let next = now.copy();
      for (let step = 0; step < steps; step++) {
        diffuse({ now, next }, { global: [width, height] });
        [now, next] = [next, now];
      }
      return now.read();
    });
}
