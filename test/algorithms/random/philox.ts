// Philox4x32-10 on the host, in bigints.

const word = (value) => BigInt.asUintN(32, value);

export function philox([a, b, c, d], [low, high]) {
  for (let round = 0n; round < 10n; round++) {
    const [left, right] = [a * 0xd2511f53n, c * 0xcd9e8d57n];
    const keys = [low + round * 0x9e3779b9n, high + round * 0xbb67ae85n];
    [a, b, c, d] = [(right >> 32n) ^ b ^ keys[0], right, (left >> 32n) ^ d ^ keys[1], left].map(word);
  }
  return [a, b, c, d];
}

export const halves = (value) => [word(value), value >> 32n];
