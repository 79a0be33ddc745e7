import { expect, test } from "bun:test";
import { SOFTENING, TIME_STEP } from "../../examples/nbody/gravity.ts";
import { plainAdvance } from "../../examples/nbody/plain.ts";
import { scratch } from "./run.ts";

test("the plain version follows Newton's law", () => {
  const body = (x, mass) => ({ position: [x, 0, 0], velocity: [0, 0, 0], mass });
  const [light, heavy] = plainAdvance([body(0, 1), body(2, 3)], 1);
  const kick = (TIME_STEP * 2) / (4 + SOFTENING) ** 1.5;
  expect(light.velocity[0]).toBeCloseTo(3 * kick, 12);
  expect(heavy.velocity[0]).toBeCloseTo(-kick, 12);
  expect(heavy.position[0]).toBeCloseTo(2 - TIME_STEP * kick, 12);
});

// No work-group can be over 16, so there are several tiles.
test("48 bodies match the CPU, and the profile and the trace hold the steps", async () => {
  using place = scratch();
  const output = place.run("nbody/main.ts", 48, 3);
  expect(output).toMatch(/groups of 16: /);
  expect(Number(/from the CPU is (\S+)\./.exec(output)[1])).toBeLessThan(1e-5);
  expect(output).toMatch(/^accelerate +3 /m);
  const { traceEvents } = await place.file("nbody-trace.json").json();
  const names = traceEvents.filter(({ ph }) => ph === "X").map(({ name }) => name);
  expect(names.sort()).toEqual([...Array(3).fill("accelerate"), ...Array(3).fill("move")]);
});
