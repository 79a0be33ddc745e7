/** How far a device's answer is from the CPU's. It is NaN if an element is NaN or missing. */
export function largestDifference(actual: ArrayLike<number>, expected: ArrayLike<number>): number {
  let largest = 0;
  for (let i = 0; i < expected.length; i++) {
    largest = Math.max(largest, Math.abs(Number(actual[i]) - Number(expected[i])));
  }
  return largest;
}
