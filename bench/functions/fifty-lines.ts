// biome-ignore-all lint/style/noNonNullAssertion: this is how a kernel's author reads an array

import type { KernelFunction } from "bun-opencl/compute";

type Vector = readonly [number, number, number];

/** A kernel of fifty lines, to time the compiler on: it follows a ray through three reflections among spheres. */
export const FIFTY_LINES: KernelFunction<{ rays: "float[]"; spheres: "float[]"; image: "float[]" }> = (
  { rays, spheres, image },
  item,
) => {
  const dot = (a: Vector, b: Vector) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  const along = (a: Vector, b: Vector, t: number): Vector => [a[0] + t * b[0], a[1] + t * b[1], a[2] + t * b[2]];
  const read = (array: typeof rays, at: number): Vector => [array[at]!, array[at + 1]!, array[at + 2]!];
  function distanceTo(origin: Vector, direction: Vector, sphere: number): number {
    const offset = along(origin, read(spheres, 4 * sphere), -1);
    const half = dot(offset, direction);
    const discriminant = half * half - dot(offset, offset) + spheres[4 * sphere + 3]! ** 2;
    if (discriminant < 0) return Infinity;
    const distance = -half - Math.sqrt(discriminant);
    return distance > 1e-3 ? distance : Infinity;
  }

  let origin = read(rays, 6 * item.x);
  let direction = read(rays, 6 * item.x + 3);
  let seed = Math.imul(item.x, 0x9e3779b9) | 1;
  let brightness = 0;
  let weight = 1;
  for (let bounce = 0; bounce < 3; bounce++) {
    let nearest = -1;
    let least = Infinity;
    for (let sphere = 0; 4 * sphere < spheres.length; sphere++) {
      const distance = distanceTo(origin, direction, sphere);
      if (distance < least) {
        least = distance;
        nearest = sphere;
      }
    }
    if (nearest < 0) {
      brightness += weight * (0.5 + 0.5 * direction[1]);
      break;
    }
    origin = along(origin, direction, least);
    const outward = along(origin, read(spheres, 4 * nearest), -1);
    const normal = along([0, 0, 0], outward, 1 / Math.hypot(...outward));
    seed ^= seed << 13;
    seed ^= seed >>> 17;
    seed ^= seed << 5;
    const roughness = (seed >>> 8) / 2 ** 28;
    direction = along(direction, normal, roughness - 2 * dot(direction, normal));
    if ((Math.floor(origin[0]) + Math.floor(origin[2])) % 2 === 0) weight *= 0.8;
    else weight *= 0.4;
    brightness += weight * Math.max(0, dot(normal, [0.6, 0.8, 0]));
  }
  image[item.x] = Math.min(1, brightness) ** (1 / 2.2);
};
