import { fft, ifft, irfft, rfft } from "../../algorithms/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { at, type Numbers, range } from "./plain.ts";
import { type Check, type Input, type Trial, valuesOf } from "./trial.ts";

/** One point of the transform of complex numbers, by its definition. Real and imaginary parts alternate. */
function point(z: Numbers, k: number): [number, number] {
  const n = z.length / 2;
  let [real, imaginary] = [0, 0];
  for (let j = 0; j < n; j++) {
    const angle = (-2 * Math.PI * ((j * k) % n)) / n;
    real += at(z, 2 * j) * Math.cos(angle) - at(z, 2 * j + 1) * Math.sin(angle);
    imaginary += at(z, 2 * j) * Math.sin(angle) + at(z, 2 * j + 1) * Math.cos(angle);
  }
  return [real, imaginary];
}

/** Compares 40 points across the spectrum, since the definition is too slow for them all. */
async function expectSpectrum(trial: Trial, spectrum: DeviceArray, z: Numbers): Promise<void> {
  const found = await valuesOf(spectrum.as(trial.type));
  const points = range(40).map((i) => Math.round((i * (spectrum.length - 1)) / 39));
  const chosen = points.flatMap((k) => [Number(found[2 * k]), Number(found[2 * k + 1])]);
  const expected = points.flatMap((k) => point(z, k));
  await trial.expect(`40 of ${spectrum.length} points`, chosen, expected, 1e-4 * z.length);
}

// The casts stand for `double` too.
const asComplex = (x: Input) => x.as(`${x.type}2` as "float2");
const asReal = (x: Input) => x as DeviceArray<"float">;

async function forward(trial: Trial, length: number): Promise<void> {
  const [x, z] = trial.input(2 * length);
  await expectSpectrum(trial, fft(asComplex(x)), z);
}

const PRECISIONS = { types: ["float"], takes: ["float", "double"] } as const;

export const FOURIER_CHECKS = {
  fft: {
    ...PRECISIONS,
    run: (trial) => forward(trial, 256),
    // A length with several factors, a short prime, and a prime and a power of two that need several passes.
    async more(trial) {
      for (const length of [360, 101, 2053, 2 ** 14]) await forward(trial, length);
    },
  },
  ifft: {
    ...PRECISIONS,
    async run(trial) {
      const [x, z] = trial.input(2 * 256);
      await trial.expect("there and back", ifft(fft(asComplex(x))).as(trial.type), z, 1e-3);
    },
  },
  rfft: {
    ...PRECISIONS,
    async run(trial) {
      const [x, values] = trial.input(512);
      const z = values.flatMap((value) => [value, 0]);
      await expectSpectrum(trial, rfft(asReal(x)), z);
    },
  },
  irfft: {
    ...PRECISIONS,
    async run(trial) {
      const [x, values] = trial.input(512);
      await trial.expect("there and back", irfft(rfft(asReal(x))), values, 1e-3);
    },
  },
} satisfies Record<string, Check>;
