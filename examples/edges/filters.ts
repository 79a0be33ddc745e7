import type { ComputeDevice } from "bun-opencl/compute";

/** Red, green, blue and alpha bytes, row by row. */
export interface Picture {
  width: number;
  height: number;
  data: Uint8Array;
}

/** A bell curve: row 8 of Pascal's triangle. */
export const WEIGHTS = Float32Array.of(1, 8, 28, 56, 70, 56, 28, 8, 1).map((weight) => weight / 256);

// The sampler repeats the border's pixels, and the images convert between bytes and floats, so no kernel does either.
const source = `
  kernel void blur(read_only image2d_t input, write_only image2d_t output, sampler_t sampler,
                   constant float* weights, int2 direction) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 color = 0;
    for (int i = -RADIUS; i <= RADIUS; i++) color += weights[i + RADIUS] * read_imagef(input, sampler, at + i * direction);
    write_imagef(output, at, color);
  }

  // How steeply each color changes, by the Sobel operator.
  kernel void sobel(read_only image2d_t input, write_only image2d_t output, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float3 across = 0, down = 0;
    for (int y = -1; y <= 1; y++) {
      for (int x = -1; x <= 1; x++) {
        float3 color = read_imagef(input, sampler, at + (int2)(x, y)).xyz;
        across += color * (float)(x * (2 - y * y));
        down += color * (float)(y * (2 - x * x));
      }
    }
    write_imagef(output, at, (float4)(sqrt(across * across + down * down), 1));
  }`;

/** Compiles once, and gives a function that blurs a picture's noise away and then finds its edges. */
export function createEdgeFinder(gpu: ComputeDevice) {
  const { blur, sobel } = gpu.compile(source, { defines: { RADIUS: (WEIGHTS.length - 1) / 2 } }).kernels;
  const sampler = gpu.sampler({ addressing: "clampToEdge" });
  const weights = gpu.array(WEIGHTS);

  return async ({ width, height, data }: Picture): Promise<Picture> => {
    using bytes = gpu.image({ width, height, data });
    using smeared = gpu.image({ width, height, format: { type: "float" } });
    using blurred = gpu.image({ width, height, format: { type: "float" } });

    const eachPixel = { global: [width, height] };
    blur({ input: bytes, output: smeared, sampler, weights, direction: [1, 0] }, eachPixel);
    blur({ input: smeared, output: blurred, sampler, weights, direction: [0, 1] }, eachPixel);
    sobel({ input: blurred, output: bytes, sampler }, eachPixel);
    return { width, height, data: await bytes.read() };
  };
}
