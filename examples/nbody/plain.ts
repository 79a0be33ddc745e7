// The simulation in plain Bun, to check and to time against. It visits each pair once, where the kernel does twice.
import { type Body, SOFTENING, TIME_STEP } from "./gravity.ts";

function add(values: Float64Array, index: number, change: number): void {
  values[index] = (values[index] as number) + change;
}

/** Flat arrays of x, y and z run twice as fast as objects. */
function accelerate(positions: Float64Array, velocities: Float64Array, masses: Float64Array): void {
  for (let a = 0; a < masses.length; a++) {
    const x = positions[3 * a] as number;
    const y = positions[3 * a + 1] as number;
    const z = positions[3 * a + 2] as number;
    const mass = masses[a] as number;
    let pullX = 0;
    let pullY = 0;
    let pullZ = 0;
    for (let b = 0; b < a; b++) {
      const dx = (positions[3 * b] as number) - x;
      const dy = (positions[3 * b + 1] as number) - y;
      const dz = (positions[3 * b + 2] as number) - z;
      const square = dx * dx + dy * dy + dz * dz + SOFTENING;
      const kick = TIME_STEP / (square * Math.sqrt(square));
      const onA = kick * (masses[b] as number);
      const onB = -kick * mass;
      pullX += dx * onA;
      pullY += dy * onA;
      pullZ += dz * onA;
      add(velocities, 3 * b, dx * onB);
      add(velocities, 3 * b + 1, dy * onB);
      add(velocities, 3 * b + 2, dz * onB);
    }
    add(velocities, 3 * a, pullX);
    add(velocities, 3 * a + 1, pullY);
    add(velocities, 3 * a + 2, pullZ);
  }
}

export function plainAdvance(start: readonly Body[], steps: number): Body[] {
  let positions = new Float64Array(start.flatMap((body) => body.position));
  const velocities = new Float64Array(start.flatMap((body) => body.velocity));
  const masses = new Float64Array(start.map((body) => body.mass));
  for (let step = 0; step < steps; step++) {
    accelerate(positions, velocities, masses);
    positions = positions.map((position, i) => position + TIME_STEP * (velocities[i] as number));
  }
  const vector = (flat: Float64Array, i: number) => [...flat.subarray(3 * i, 3 * i + 3)] as Body["position"];
  return start.map(({ mass }, i) => ({ position: vector(positions, i), velocity: vector(velocities, i), mass }));
}

/** Every position and velocity, one after another. */
export function stateOf(bodies: readonly Body[]): Float32Array {
  return Float32Array.from(bodies.flatMap(({ position, velocity }) => [...position, ...velocity]));
}
