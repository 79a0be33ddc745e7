import { map } from "bun-opencl/algorithms";
import type { ComputeDevice } from "bun-opencl/compute";
import { gaussianFilter, resize } from "bun-opencl/signal";

/** Red, green, blue and alpha bytes, row by row. */
export interface Picture {
  width: number;
  height: number;
  data: Uint8Array;
}

export interface Settings {
  /** Of the result. */
  width: number;
  height: number;
  /** How far to blur first, in the result's pixels. The further, the fewer and the wider are the edges. */
  sigma: number;
}

/** Resizes a picture, blurs its noise away, and finds how steeply each color changes, by the Sobel operator. */
export function findEdges(gpu: ComputeDevice, picture: Picture, { width, height, sigma }: Settings): Promise<Picture> {
  // What is not compiled yet is compiled on other threads, so other requests go on.
  return gpu.prepare(async () => {
    const pixels = gpu.array(picture.data, { shape: [picture.height, picture.width, 4] });
    const resized = resize(pixels, [height, width], { filter: "linear", type: "float" });
    const blurred = gaussianFilter(resized, sigma, { axes: [0, 1], border: "nearest" }).as("float4");
    const edges = map(
      gpu,
      [height, width],
      ([y, x], { m }) => {
        const shades = [0, 0, 0, 255];
        for (let color = 0; color < 3; color++) {
          let [across, down] = [0, 0];
          for (let dy = -1; dy <= 1; dy++) {
            for (let dx = -1; dx <= 1; dx++) {
              const value = m.get(y + dy, x + dx)[color] as number;
              across += value * dx * (2 - dy * dy);
              down += value * dy * (2 - dx * dx);
            }
          }
          shades[color] = Math.min(255, Math.sqrt(across * across + down * down) + 0.5);
        }
        return shades;
      },
      { lookup: { m: blurred.reshape([height, width]) }, border: "nearest", type: "uchar4" },
    );
    return { width, height, data: await edges.read() };
  });
}
