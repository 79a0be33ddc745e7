// Given a launch's sizes, lengths and whole numbers, the compiler can often show that no index will stray and no
// number overflow, and the kernel then runs without those checks. A proof costs more than a launch, so each is kept, and new ones are rationed.

import type { Interval, LaunchBounds, RangeProof } from "../../codegen/index.ts";
import type { Sizes } from "../../core/internal.ts";
import type { ArgumentSource, Launch } from "../kernel/launcher.ts";
import type { KernelArguments } from "../kernel/types.ts";

/** The numbers of a launch: its parameters, then its global size and its offset on three axes. NaN is any value. */
type Numbers = Float64Array;

interface Verdict {
  readonly numbers: Numbers;
  readonly isSafe: boolean;
}

const MOST_VERDICTS = 16;
/** After its first MOST_VERDICTS proofs, a kernel whose numbers keep changing gets one for this many launches. */
const LAUNCHES_PER_PROOF = 4096;

const wholeOrAny = (value: unknown): number => (Number.isSafeInteger(value) ? (value as number) : Number.NaN);

function sizeOn(sizes: Sizes | undefined, axis: number, otherwise: number): number {
  return wholeOrAny((typeof sizes === "number" ? (axis === 0 ? sizes : undefined) : sizes?.[axis]) ?? otherwise);
}

function includes(general: Numbers, numbers: Numbers): boolean {
  for (let index = 0; index < general.length; index++) {
    if (general[index] !== numbers[index] && !Number.isNaN(general[index])) return false;
  }
  return true;
}

function boundsOf(numbers: Numbers): LaunchBounds {
  const between = (min: number, max = min): Interval | undefined => (min <= max ? [min, max] : undefined);
  const [sizes, offsets] = [[...numbers.slice(-6, -3)], [...numbers.slice(-3)]];
  return {
    parameters: Array.from(numbers.slice(0, -6), (value) => between(value)),
    globalIds: offsets.map((offset, axis) => between(offset, offset + (sizes[axis] as number) - 1)),
    globalSizes: sizes.map((size) => between(size)),
  };
}

export class RangeProofs {
  readonly #holdsFor: (bounds: LaunchBounds) => boolean;
  readonly #sources: readonly ArgumentSource[];
  readonly #numbers: Numbers;
  /** The newest first. */
  readonly #verdicts: Verdict[] = [];
  #allowance = MOST_VERDICTS;

  /** `sources` has one for each C parameter. */
  constructor({ parameters, holdsFor }: RangeProof, sources: readonly ArgumentSource[]) {
    this.#holdsFor = holdsFor;
    this.#sources = parameters.map((position) => sources[position] as ArgumentSource);
    this.#numbers = new Float64Array(parameters.length + 6);
  }

  /** Whether this launch needs no checks. Its arguments may be junk, which the launch itself then refuses. */
  covers(args: KernelArguments, launch: Launch): boolean {
    if (launch.roundUp) return false;
    const numbers = this.#numbers;
    const sources = this.#sources;
    for (let index = 0; index < sources.length; index++) {
      const source = sources[index] as ArgumentSource;
      numbers[index] = wholeOrAny(typeof source === "string" ? args[source] : source(args, launch));
    }
    for (let axis = 0; axis < 3; axis++) {
      numbers[sources.length + axis] = sizeOn(launch.global, axis, 1);
      numbers[sources.length + 3 + axis] = sizeOn(launch.offset, axis, 0);
    }
    for (const verdict of this.#verdicts) if (includes(verdict.numbers, numbers)) return verdict.isSafe;
    this.#allowance += 1 / LAUNCHES_PER_PROOF;
    return this.#allowance >= 1 && this.#prove(numbers.slice());
  }

  #prove(numbers: Numbers): boolean {
    this.#allowance--;
    // A number that has changed, such as a step's, is likely to again. If it does not matter, one proof serves for good.
    const general = this.#verdicts[0]?.numbers.map((value, index) => (value === numbers[index] ? value : Number.NaN));
    const verdict =
      general && this.#holdsFor(boundsOf(general))
        ? { numbers: general, isSafe: true }
        : { numbers, isSafe: this.#holdsFor(boundsOf(numbers)) };
    if (this.#verdicts.unshift(verdict) > MOST_VERDICTS) this.#verdicts.pop();
    return verdict.isSafe;
  }
}
