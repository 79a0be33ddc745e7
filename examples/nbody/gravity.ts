import { type DeviceArray, struct, type ValueOf } from "bun-opencl/compute";

/** One description gives the kernel's typedef, the layout in memory and the TypeScript type. */
export const Body = struct("Body", { position: "float3", velocity: "float3", mass: "float" });
export type Body = ValueOf<typeof Body>;

export const TIME_STEP = 0.01;
/** Added to each squared distance. It keeps close passes finite, and makes a body's pull on itself zero. */
export const SOFTENING = 0.01;

const source = `
  // Every body pulls on every other. A work-group fetches each of them once, a tile at a time, for all its work-items.
  kernel void accelerate(float dt, float softening, global Body* bodies, local float4* tile) {
    int me = get_local_id(0), size = get_local_size(0);
    float3 here = bodies[get_global_id(0)].position;
    float3 pull = 0;
    for (int first = 0; first < get_global_size(0); first += size) {
      tile[me] = (float4)(bodies[first + me].position, bodies[first + me].mass);
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int i = 0; i < size; i++) {
        float3 offset = tile[i].xyz - here;
        float closeness = rsqrt(dot(offset, offset) + softening);
        pull += offset * (tile[i].w * closeness * closeness * closeness);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    bodies[get_global_id(0)].velocity += dt * pull;
  }

  kernel void move(float dt, global Body* bodies) {
    global Body* body = bodies + get_global_id(0);
    body->position += dt * body->velocity;
  }`;

/** Compiles the simulation, and tunes it for arrays as long as `sample`. */
export function createSimulation(sample: DeviceArray<typeof Body>) {
  const { accelerate, move } = sample.gpu.compile(source, { structs: [Body] }).kernels;
  const settings = { dt: TIME_STEP, softening: SOFTENING, tile: { localPerItem: 1 } };
  // `tune` works on a copy. Later launches of this global size use the local size that it found.
  const tuning = accelerate.tune({ ...settings, bodies: sample }, { global: sample.length });

  /** Enqueues the steps, and returns without waiting for them. */
  function advance(bodies: DeviceArray<typeof Body>, steps: number): void {
    for (let step = 0; step < steps; step++) {
      accelerate({ ...settings, bodies }, { global: bodies.length });
      move({ dt: TIME_STEP, bodies }, { global: bodies.length });
    }
  }
  return { tuning, advance };
}

/** A turning disc of radius 1 and mass 1, laid out like the seeds of a sunflower. */
export function galaxy(count: number): Body[] {
  return Array.from({ length: count }, (_, i) => {
    const radius = Math.sqrt((i + 0.5) / count);
    const angle = i * Math.PI * (3 - Math.sqrt(5));
    const [x, y] = [radius * Math.cos(angle), radius * Math.sin(angle)];
    return { position: [x, y, 0.05 * Math.sin(i)], velocity: [-y, x, 0], mass: (2 * (i + 0.5)) / count ** 2 };
  });
}
