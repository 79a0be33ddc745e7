/** How far a device's answer is from the CPU's. It is NaN if an element is NaN or missing. */
export function largestDifference(actual: ArrayLike<number>, expected: ArrayLike<number>): number {
  let largest = 0;
  for (let i = 0; i < expected.length; i++) {
    largest = Math.max(largest, Math.abs(Number(actual[i]) - Number(expected[i])));
  }
  return largest;
}

/** Prints how far a device's answer is from the CPU's, and throws if that is more than `bound`. */
export function checkAgainstCpu(actual: ArrayLike<number>, expected: ArrayLike<number>, bound: number): void {
  const difference = largestDifference(actual, expected);
  console.log(`The largest difference from the CPU is ${difference.toExponential(1)}.`);
  if (!(difference <= bound)) throw new Error(`The device and the CPU disagree by more than ${bound}.`);
}
