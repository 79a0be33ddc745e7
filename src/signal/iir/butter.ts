// Designs a Butterworth filter. The analog prototype's poles are moved to the band, the bilinear transform makes them
// digital, and each pair of poles then takes the zeros nearest to it.

import { checkKeys, choice, integer, listOf } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import type { Section } from "./sections.ts";

/** Options of `butter`. */
export interface ButterOptions {
  /** The default is `"lowpass"` for one cutoff, and `"bandpass"` for two. */
  readonly band?: "lowpass" | "highpass" | "bandpass" | "bandstop" | undefined;
  /** With this, cutoffs are in its unit, such as hertz. Without it, 1 is half the sample rate. */
  readonly sampleRate?: number | undefined;
}

type Complex = readonly [re: number, im: number];

const conjugate = ([re, im]: Complex): Complex => [re, -im];
const scaled = ([re, im]: Complex, by: number): Complex => [re * by, im * by];
const plus = (a: Complex, b: Complex): Complex => [a[0] + b[0], a[1] + b[1]];
const times = ([a, b]: Complex, [c, d]: Complex): Complex => [a * c - b * d, a * d + b * c];
const inverse = (z: Complex): Complex => scaled(conjugate(z), 1 / (z[0] ** 2 + z[1] ** 2));
const distance = (a: Complex, b: Complex): number => Math.hypot(a[0] - b[0], a[1] - b[1]);

function squareRoot([re, im]: Complex): Complex {
  const larger = Math.sqrt((Math.hypot(re, im) + Math.abs(re)) / 2);
  const smaller = larger && im / (2 * larger);
  return re < 0 ? [smaller, larger] : [larger, smaller];
}

const bilinear = ([re, im]: Complex): Complex => times([1 + re, im], inverse([1 - re, -im]));

/** What a band makes of each pole of the prototype, whose cutoff is 1. */
interface Band {
  readonly cutoffs: 1 | 2;
  /** It is the opposite band, with frequencies turned into their reciprocals. */
  readonly isInverted: boolean;
  /** Digital, given the analog centre of the band. */
  zeros(centre: number): Complex[];
}

// biome-ignore format: a table
const BANDS: Record<NonNullable<ButterOptions["band"]>, Band> = {
  lowpass: { cutoffs: 1, isInverted: false, zeros: () => [[-1, 0]] },
  highpass: { cutoffs: 1, isInverted: true, zeros: () => [[1, 0]] },
  bandpass: { cutoffs: 2, isInverted: false, zeros: () => [[-1, 0], [1, 0]] },
  bandstop: { cutoffs: 2, isInverted: true, zeros: (centre) => [bilinear([0, centre]), bilinear([0, -centre])] },
};

const MOST_ORDER = 64;

/**
 * The second-order sections of a Butterworth filter, for `sosFilter`. They are those of SciPy's
 * `butter(order, cutoff, output="sos")`. It runs on the host.
 *
 * @example butter(4, [300, 3400], { sampleRate: 48_000 })
 */
export function butter(
  order: number,
  cutoff: number | readonly [low: number, high: number],
  options: ButterOptions = {},
): Section[] {
  integer("order", order, 1, MOST_ORDER);
  const isPair = Array.isArray(cutoff);
  const { band: name = isPair ? "bandpass" : "lowpass", sampleRate } = checkKeys("options", options, [
    "band",
    "sampleRate",
  ]);
  const { cutoffs, isInverted, zeros } = choice("band", name, BANDS);
  if (isPair ? cutoff.length !== 2 || cutoffs === 1 : cutoffs === 2)
    throw invalid("cutoff", cutoff, `${cutoffs === 1 ? "one frequency" : "a pair [low, high]"}, for "${name}"`);
  const warp = (given: unknown, name: string) => warped(name, given, sampleRate);
  const [low, high] = (isPair ? listOf("cutoff", cutoff, warp) : [0, warp(cutoff, "cutoff")]) as [number, number];
  if (low >= high) throw invalid("cutoff", cutoff, "a pair [low, high] in rising order");
  const [width, centre] = [high - low, Math.sqrt(low * high)];

  const poles: Complex[] = [];
  // Where the band puts z = infinity, in the prototype's plane. The filter's gain is the prototype's response there.
  const far = isInverted ? width / (1 + low * high) : (1 + low * high) / width;
  let gain = 1;
  for (let k = 1 - order; k < order; k += 2) {
    const angle = (Math.PI * k) / (2 * order);
    const pole: Complex = [-Math.cos(angle), -Math.sin(angle)];
    gain /= distance(pole, [far, 0]);
    // The prototype's poles are each other's reciprocals, so opposite bands have the same ones.
    poles.push(...(isPair ? aroundCentre(scaled(pole, width / 2), centre) : [scaled(pole, width)]).map(bilinear));
  }
  if (gain < 2 ** -1022) {
    const problem = `A filter of order ${order} with so narrow a band has a gain too small for a number`;
    throw failure("InvalidArgument", `${problem}. Use a lower order.`);
  }
  return sectionsOf(Array.from({ length: order }, () => zeros(centre)).flat(), poles, gain);
}

/** The analog frequency that the bilinear transform takes to a cutoff. */
function warped(name: string, given: unknown, sampleRate: number | undefined): number {
  if (sampleRate !== undefined && !(Number.isFinite(sampleRate) && sampleRate > 0))
    throw invalid("sampleRate", sampleRate, "a finite number above 0");
  const highest = (sampleRate ?? 2) / 2;
  if (typeof given === "number" && given > 0 && given < highest) return Math.tan((Math.PI / 2) * (given / highest));
  const advice = sampleRate === undefined ? "; for a cutoff in hertz, pass { sampleRate }" : "";
  throw invalid(name, given, `a number above 0 and under ${highest}, which is half the sample rate${advice}`);
}

/** The roots of s² - 2·half·s + centre². */
function aroundCentre(half: Complex, centre: number): Complex[] {
  const root = squareRoot(plus(times(half, half), [-(centre ** 2), 0]));
  return [plus(half, root), plus(half, scaled(root, -1))];
}

/** Removes the root with the least score. */
function takeBest(roots: Complex[], score: (root: Complex) => number): Complex {
  const scores = roots.map(score);
  return roots.splice(scores.indexOf(Math.min(...scores)), 1)[0] as Complex;
}

/** Removes the best root and its conjugate, or if it is real, the next best real one. */
function takePair(roots: Complex[], score: (root: Complex) => number): [Complex, Complex] {
  const first = takeBest(roots, score);
  return [first, first[1] > 0 ? conjugate(first) : takeBest(roots, (root) => (root[1] > 0 ? Infinity : score(root)))];
}

/** The poles nearest the unit circle ring longest, so they choose their zeros first, and their section comes last. */
function sectionsOf(allZeros: Complex[], allPoles: Complex[], gain: number): Section[] {
  const padding: Complex[] = allPoles.length % 2 === 1 ? [[0, 0]] : [];
  const upperHalf = (roots: Complex[]) => [...roots.filter(([, im]) => im >= 0), ...padding];
  const [zeros, poles] = [upperHalf(allZeros), upperHalf(allPoles)];
  const polynomial = ([a, b]: [Complex, Complex], scale = 1) =>
    [scale, 0 - scale * (a[0] + b[0]), 0 + scale * times(a, b)[0]] as const;

  const sections: Section[] = [];
  while (poles.length > 0) {
    const below = takePair(poles, (pole) => 1 - Math.hypot(...pole));
    const above = takePair(zeros, (zero) => distance(zero, below[0]));
    sections.unshift([...polynomial(above, poles.length === 0 ? gain : 1), ...polynomial(below)]);
  }
  return sections;
}
