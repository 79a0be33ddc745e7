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
    { width: "int", height: "int", now: "float[]", next: "float[]" },
    ({ width, height, now, next }, { x, y }) => {
      if (x === 0 || y === 0 || x === width - 1 || y === height - 1) return;
      const i = y * width + x;
      next[i] = now[i]! + RATE * (now[i - 1]! + now[i + 1]! + now[i - width]! + now[i + width]! - 4 * now[i]!);
    },
    { name: "diffuse", uses: () => ({ RATE }) },
  );

  return ({ width, height, cells }: Plate, steps: number) =>
    gpu.scope(() => {
      // Work-items run in no fixed order, so a step must not write the array that it reads.
      let now = gpu.array(cells);
      let next = now.copy();
      for (let step = 0; step < steps; step++) {
        diffuse({ width, height, now, next }, { global: [width, height] });
        [now, next] = [next, now];
      }
      return now.read();
    });
}
