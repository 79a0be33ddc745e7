import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";

/** A row of the table of checks: some work on the device, compared with JavaScript. */
export interface Check {
  /** The element types that the doctor tries. Each costs a compile, so most rows have one. */
  readonly types: readonly ScalarName[];
  /** Every type that the row can take, if that is not all of them. scripts/strict-c.ts tries each. */
  readonly takes?: readonly ScalarName[];
  run(trial: Trial): Promise<void>;
  /** The forms that have other kernels, such as those along an axis. */
  more?(trial: Trial): Promise<void>;
}

export const FLOATS = ["half", "float", "double"] as const;
export type FloatName = (typeof FLOATS)[number];

export type Input = DeviceArray<ScalarName>;

/** One run of a check: its device, its type, its data and its verdict. */
export class Trial {
  readonly gpu: ComputeDevice;
  readonly type: ScalarName;
  /** Of a usual input. */
  readonly length: number;
  #state = 1;

  constructor(gpu: ComputeDevice, type: ScalarName, length: number) {
    this.gpu = gpu;
    this.type = type;
    this.length = length;
  }

  /** Scattered whole numbers from 0 up to `bound`, the same on every run. The small ones are exact in every type. */
  numbers(length = this.length, bound = 64): number[] {
    return Array.from({ length }, () => {
      this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
      return Math.floor((this.#state / 2 ** 32) * bound);
    });
  }

  /** Such numbers on the device, and in JavaScript. */
  input(length = this.length, bound = 64): [Input, number[]] {
    const values = this.numbers(length, bound);
    return [this.upload(values), values];
  }

  /** A matrix on the device, and its rows in JavaScript. */
  matrix(rows = 13, columns = Math.floor(this.length / rows)): [Input, number[][]] {
    const values = Array.from({ length: rows }, () => this.numbers(columns));
    return [this.upload(values.flat()).reshape([rows, columns]), values];
  }

  upload(values: readonly number[]): Input {
    const isWide = SCALARS[this.type].array.name.startsWith("Big");
    return this.gpu.array(this.type, isWide ? values.map(BigInt) : values);
  }

  /** Throws at the first element that differs by more than `tolerance`. */
  async expect(what: string, actual: Outcome, expected: number | ArrayLike<number>, tolerance = 0): Promise<void> {
    const found = await valuesOf(actual);
    const wanted = typeof expected === "number" ? [expected] : expected;
    if (found.length !== wanted.length) throw new Error(`${what}: ${found.length} elements, not ${wanted.length}.`);
    for (let i = 0; i < wanted.length; i++) {
      if (Math.abs(Number(found[i]) - (wanted[i] as number)) <= tolerance) continue;
      const where = wanted.length > 1 ? `element ${i} of ${wanted.length} is` : "the result is";
      throw new Error(`${what}: ${where} ${found[i]}, not ${wanted[i]}.`);
    }
  }
}

type Values = ArrayLike<number | bigint>;
type Ready = number | bigint | Values | Input;
export type Outcome = Ready | Promise<Ready>;

export async function valuesOf(outcome: Outcome): Promise<Values> {
  const ready = await outcome;
  if (typeof ready !== "object") return [ready];
  return "read" in ready ? ready.read() : ready;
}
