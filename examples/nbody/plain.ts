// The simulation in plain Bun, to check and to time against. It visits each pair once, where the kernel does twice.
import { type Body, SOFTENING, TIME_STEP } from "./gravity.ts";

export function plainAdvance(start: readonly Body[], steps: number): Body[] {
  const bodies = start.map(({ position: [x, y, z], velocity: [vx, vy, vz], mass }) => ({ x, y, z, vx, vy, vz, mass }));
  for (let step = 0; step < steps; step++) {
    bodies.forEach((a, i) => {
      for (let j = 0; j < i; j++) {
        const b = bodies[j] as typeof a;
        const dx = b.x - a.x;
        const dy = b.y - a.y;
        const dz = b.z - a.z;
        const square = dx * dx + dy * dy + dz * dz + SOFTENING;
        const kick = TIME_STEP / (square * Math.sqrt(square));
        a.vx += dx * kick * b.mass;
        a.vy += dy * kick * b.mass;
        a.vz += dz * kick * b.mass;
        b.vx -= dx * kick * a.mass;
        b.vy -= dy * kick * a.mass;
        b.vz -= dz * kick * a.mass;
      }
    });
    for (const body of bodies) {
      body.x += TIME_STEP * body.vx;
      body.y += TIME_STEP * body.vy;
      body.z += TIME_STEP * body.vz;
    }
  }
  return bodies.map(({ x, y, z, vx, vy, vz, mass }) => ({ position: [x, y, z], velocity: [vx, vy, vz], mass }));
}

/** Every position and velocity, one after another. */
export function stateOf(bodies: readonly Body[]): Float32Array {
  return Float32Array.from(bodies.flatMap(({ position, velocity }) => [...position, ...velocity]));
}
