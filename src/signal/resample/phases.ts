// The low-pass filter of SciPy's `resample_poly`, split into its phases. It is a sinc under a Kaiser window.

/** In lowest terms. */
export interface Ratio {
  readonly up: number;
  readonly down: number;
}

/** Of the sinc, on either side. */
const LOBES = 10;
const KAISER_BETA = 5;

const reachOf = ({ up, down }: Ratio): number => LOBES * Math.max(up, down);

/** The most samples that one result takes. */
export const tapsOf = (ratio: Ratio): number => Math.floor((2 * reachOf(ratio)) / ratio.up) + 1;

/** For each phase, its first sample and how many it takes. */
export function spansOf(ratio: Ratio): Int32Array {
  const [{ up, down }, reach] = [ratio, reachOf(ratio)];
  const spans = new Int32Array(2 * up);
  for (let phase = 0; phase < up; phase++) {
    const first = Math.ceil((phase * down - reach) / up);
    spans.set([first, Math.floor((phase * down + reach) / up) + 1 - first], 2 * phase);
  }
  return spans;
}

/** The modified Bessel function I0, from the square of its argument. The series has converged for any up to the beta. */
function bessel(square: number): number {
  let sum = 1;
  for (let k = 20; k > 0; k--) sum = 1 + (sum * square) / (4 * k * k);
  return sum;
}

/** Laid out as resample.cl says. */
export function weightsOf(ratio: Ratio, team: number, real: "float" | "double"): Float32Array | Float64Array {
  const [{ up, down }, reach, spans] = [ratio, reachOf(ratio), spansOf(ratio)];
  const half = new Float64Array(reach + 1).map((_, distance) => {
    const angle = (Math.PI * LOBES * distance) / reach;
    return (distance === 0 ? 1 : Math.sin(angle) / angle) * bessel(KAISER_BETA ** 2 * (1 - (distance / reach) ** 2));
  });
  const scale = up / half.reduce((total, weight) => total + 2 * weight, -(half[0] as number));

  const weights = new (real === "float" ? Float32Array : Float64Array)(Math.ceil(tapsOf(ratio) / team) * up * team);
  for (let phase = 0; phase < up; phase++) {
    const [first, count] = [spans[2 * phase] as number, spans[2 * phase + 1] as number];
    for (let tap = 0; tap < count; tap++) {
      const weight = half[Math.abs(phase * down - (first + tap) * up)] as number;
      weights[(Math.floor(tap / team) * up + phase) * team + (tap % team)] = weight * scale;
    }
  }
  return weights;
}
