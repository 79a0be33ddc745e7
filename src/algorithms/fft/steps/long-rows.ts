// Rows that outgrow one pass, by Cooley and Tukey's split. An index into the row is written as digits, one for each
// factor of the length, and each pass transforms along one digit. The input's first digit is its slowest and the
// output's is its fastest, so the last pass also transposes.
//
// Reals need only half of the work. `rfft` starts with a real pass, which halves the first digit, and `irfft` ends with
// one, which needs only half of the last.

import { lengthOf } from "../../../layout/index.ts";
import { primeFactors } from "../numbers.ts";
import { isInverse, onePass, pointsOf, type Rows, spectrumLength, type Workspace } from "./rows.ts";
import { distance, type LineAxis, type Pass } from "./step.ts";

/** As few factors as `most` allows, and at least `count`, of about one size and from the smallest. */
function evenFactors(whole: number, most: number, count = 2): number[] {
  const factors = new Array<number>(count).fill(1);
  for (const prime of primeFactors(whole).reverse()) {
    factors[0] = (factors[0] as number) * prime;
    factors.sort((a, b) => a - b);
  }
  return factors.every((factor) => factor <= most) ? factors : evenFactors(whole, most, count + 1);
}

function factorsOf(rows: Rows, most: number): number[] {
  const points = pointsOf(rows);
  const [smallest = 1, ...others] = evenFactors(points, most);
  const factors = [smallest * (rows.length / points), ...others];
  return rows.kind === "irfft" ? factors.reverse() : factors;
}

/** The strides of the scratch array, whose axes are in the input's order, with the digits in the place of the row. */
function layOut({ axes, input }: Rows, digits: readonly number[], workspace: Workspace) {
  const all = [
    ...axes.map(({ size, input }) => ({ size, apart: distance(input), stride: 0 })),
    ...digits.map((size) => ({ size, apart: distance(input.stride), stride: 0 })),
  ];
  let bytes = workspace.pointBytes;
  for (const axis of all.toReversed().sort((a, b) => a.apart - b.apart)) {
    axis.stride = bytes;
    bytes *= axis.size;
  }
  workspace.reserve("passes", bytes);
  const strides = all.map(({ stride }) => stride);
  return { axisStrides: strides.slice(0, axes.length), digitStrides: strides.slice(axes.length) };
}

export function severalPasses(rows: Rows, workspace: Workspace): Pass[] {
  const { kind, length, input, output } = rows;
  const factors = factorsOf(rows, workspace.across);
  const last = factors.length - 1;
  const realDigit = { fft: -1, ifft: -1, rfft: 0, irfft: last }[kind];
  const sizes = factors.map((factor, digit) => (digit === realDigit ? spectrumLength(factor) : factor));
  const { axisStrides, digitStrides } = layOut(rows, sizes, workspace);
  const inputWeight = (digit: number): number => lengthOf(factors.slice(digit + 1));
  const outputWeight = (digit: number): number => lengthOf(factors.slice(0, digit));

  return factors.map((factor, own): Pass => {
    const [isFirst, isLast] = [own === 0, own === last];
    const foldsOutput = isLast && kind === "rfft";
    const between = (size: number, scratch: number, from: number, to: number, first = 0): LineAxis => ({
      size,
      input: isFirst ? from : scratch,
      output: isLast ? to : scratch,
      first,
    });
    const digits = sizes.map((size, digit) => {
      const [from, to] = [inputWeight(digit), outputWeight(digit)];
      const first = digit > own ? from : foldsOutput ? to : 0;
      return between(size, digitStrides[digit] as number, from * input.stride, to * output.stride, first);
    });
    const others = rows.axes.map((axis, at) => between(axis.size, axisStrides[at] as number, axis.input, axis.output));
    const scratch = { memory: "passes", stride: digitStrides[own] as number } as const;
    const pass = onePass({
      kind: own === realDigit ? kind : isInverse(kind) ? "ifft" : "fft",
      length: factor,
      input: isFirst ? { ...input, step: inputWeight(own) } : scratch,
      output: isLast ? { ...output, step: outputWeight(own) } : scratch,
      axes: [...others, ...digits.toSpliced(own, 1)],
      scale: isLast ? rows.scale : 1,
    });
    const hermitian = { form: "HERMITIAN", period: length, digit: factors[0] as number } as const;
    return {
      ...pass,
      order: isLast ? 0 : factor * inputWeight(own),
      ...(isFirst && kind === "irfft" && { input: { ...pass.input, ...hermitian } }),
      ...(foldsOutput && { output: { ...pass.output, ...hermitian } }),
    };
  });
}
