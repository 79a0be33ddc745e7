/** Checks that take one pass, for outputs that are too slow to recompute or have no single right value. */
import type { Check } from "../harness/bench.ts";
import { asFloats, assertClose, asWords, randomFloats, scramble } from "../harness/data.ts";

/** The same for any order of the same words. */
function fingerprint(words: Uint32Array): number {
  let total = 0;
  for (let i = 0; i < words.length; i++) total = (total + scramble(words[i] as number)) | 0;
  return total;
}

export function isSorted(keys: Uint32Array): Check {
  const expected = fingerprint(keys);
  return (output) => {
    const words = asWords(output);
    if (words.length !== keys.length || fingerprint(words) !== expected) throw new Error("the keys have changed");
    for (let i = 1; i < words.length; i++) {
      if ((words[i - 1] as number) > (words[i] as number)) throw new Error(`key ${i} is out of order`);
    }
  };
}

/** Pairs of neighbours must fill the 16 cells of the unit square evenly, each within six deviations. */
export function isUniform(length: number): Check {
  return (output) => {
    const values = asFloats(output);
    const cells = new Uint32Array(16);
    // The peers may round up to 1.
    const quarter = (value: number) => Math.min(3, (value * 4) | 0);
    for (let i = 0; i < length; i += 2) {
      const first = values[i] as number;
      const second = values[i + 1] as number;
      if (!(first >= 0 && first <= 1 && second >= 0 && second <= 1)) {
        throw new Error(`pair ${i} is ${first}, ${second}`);
      }
      (cells[4 * quarter(first) + quarter(second)] as number)++;
    }
    const expected = length / 2 / cells.length;
    for (const [cell, count] of cells.entries()) assertClose(`cell ${cell}`, count, expected, 6 / Math.sqrt(expected));
  };
}

function times(matrix: Float32Array, vector: Float32Array | Float64Array): Float64Array {
  const side = vector.length;
  return new Float64Array(side).map((_, row) => {
    let total = 0;
    for (let i = 0; i < side; i++) total += (matrix[row * side + i] as number) * (vector[i] as number);
    return total;
  });
}

/** Freivalds' test, in doubles: C v must be A (B v) for a random v. */
export function isProduct(a: Float32Array, b: Float32Array, side: number): Check {
  const probe = randomFloats(side, 3);
  const expected = times(a, times(b, probe));
  return (output) => {
    const actual = times(asFloats(output), probe);
    for (const [row, value] of expected.entries()) assertClose(`the probe of row ${row}`, actual[row], value, 1e-5);
  };
}
