// A picture to start from: shiny balls on a chessboard, ray-traced into an image.
import type { ComputeDevice } from "bun-opencl/compute";
import type { Picture } from "./filters.ts";

const source = `
  constant float4 BALLS[] = { (float4)(0, 1, 6, 1), (float4)(-1.75f, 0.65f, 5, 0.65f), (float4)(1.5f, 0.5f, 4.4f, 0.5f) };
  constant float3 TINTS[] = { (float3)(1, 0.35f, 0.25f), (float3)(0.25f, 0.75f, 1), (float3)(1, 0.85f, 0.2f) };

  float3 trace(float3 from, float3 ray) {
    float3 color = 0, tint = 1;
    for (int bounce = 0; bounce < 4; bounce++) {
      int ball = -1;
      float nearest = INFINITY;
      for (int i = 0; i < 3; i++) {
        float3 offset = BALLS[i].xyz - from;
        float along = dot(offset, ray);
        float reach = along - sqrt(along * along - dot(offset, offset) + BALLS[i].w * BALLS[i].w);
        if (reach > 0.001f && reach < nearest) { nearest = reach; ball = i; }
      }
      // PoCL 7.1 miscompiles a break here, and goes on to read BALLS[-1].
      if (ball < 0) continue;
      from += nearest * ray;
      float3 normal = normalize(from - BALLS[ball].xyz);
      ray -= 2 * dot(ray, normal) * normal;
      color += tint * TINTS[ball] * 0.25f;
      tint *= TINTS[ball] * 0.75f;
    }
    float3 haze = (float3)(1, 0.93f, 0.85f);
    if (ray.y >= 0) return color + tint * mix(haze, (float3)(0.25f, 0.5f, 0.95f), sqrt(ray.y));
    float reach = -from.y / ray.y;
    float3 cell = floor(from + reach * ray);
    float3 tile = fmod(cell.x + cell.z, 2) == 0 ? (float3)(0.9f) : (float3)(0.05f, 0.2f, 0.3f);
    return color + tint * mix(haze, tile, exp(-0.004f * reach * reach));
  }

  kernel void paint(write_only image2d_t output) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 size = convert_float2(get_image_dim(output));
    float3 color = 0;
    for (int i = 0; i < 4; i++) {
      float2 view = (convert_float2(at) + (float2)(i % 2, i / 2) / 2 - size / 2) / size.y;
      color += trace((float3)(0.3f, 1.6f, 0), normalize((float3)(view.x - 0.08f, -view.y - 0.24f, 1.45f))) / 4;
    }
    write_imagef(output, at, (float4)(color, 1));
  }`;

export async function paintScene(gpu: ComputeDevice, width: number, height: number): Promise<Picture> {
  using program = gpu.compile(source);
  using output = gpu.image({ width, height });
  program.kernels.paint({ output }, { global: [width, height] });
  return { width, height, data: await output.read() };
}
