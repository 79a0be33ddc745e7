/** A `Math.random` that gives the same numbers on every run: Marsaglia's xorshift. */
export function repeatableRandom(): () => number {
  let bits = 0x2545f491;
  return () => {
    bits ^= bits << 13;
    bits ^= bits >>> 17;
    bits ^= bits << 5;
    return (bits >>> 0) / 2 ** 32;
  };
}
