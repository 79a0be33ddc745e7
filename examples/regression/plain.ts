import { repeatableRandom } from "../shared/random.ts";

export const COLUMNS = 12;
const CAUSES = 3;

/** Each column measures one of three hidden causes, with a little noise, and in a unit of its own. The target depends on all three. */
export function measurements(rows: number) {
  const random = repeatableRandom();
  const [features, target] = [new Float32Array(rows * COLUMNS), new Float32Array(rows)];
  for (let row = 0; row < rows; row++) {
    const causes = Array.from({ length: CAUSES }, random) as [number, number, number];
    for (let j = 0; j < COLUMNS; j++)
      features[row * COLUMNS + j] = (j + 1) * ((causes[j % CAUSES] as number) + 0.05 * random());
    target[row] = 5 + 8 * causes[0] - 4 * causes[1] + 2 * causes[2] + 0.1 * random();
  }
  return { features, target };
}

const dot = (a: number[], b: number[]) => a.reduce((sum, x, i) => sum + x * (b[i] as number), 0);

function centred(values: number[]): number[] {
  const mean = values.reduce((a, b) => a + b) / values.length;
  return values.map((x) => x - mean);
}

/** The same slopes in doubles. Power iteration finds each component, which is then taken out of the correlations. */
export function plainSlopes({ features, target }: ReturnType<typeof measurements>, count: number): number[] {
  const columns = Array.from({ length: COLUMNS }, (_, j) =>
    centred(Array.from(target, (_, row) => features[row * COLUMNS + j] as number)),
  );
  const lengths = columns.map((column) => Math.sqrt(dot(column, column)));
  const y = centred([...target]);
  const withTarget = columns.map((column, j) => dot(column, y) / (lengths[j] as number));
  let matrix = columns.map((a, i) =>
    columns.map((b, j) => dot(a, b) / (lengths[i] as number) / (lengths[j] as number)),
  );
  let slopes = lengths.map(() => 0);
  for (let found = 0; found < count; found++) {
    let [v, value] = [lengths, 0];
    for (let step = 0; step < 20_000; step++) {
      const product = matrix.map((row) => dot(row, v));
      value = Math.hypot(...product);
      v = product.map((x) => x / value);
    }
    matrix = matrix.map((row, i) => row.map((x, j) => x - value * (v[i] as number) * (v[j] as number)));
    slopes = slopes.map(
      (slope, j) => slope + (((v[j] as number) / (lengths[j] as number)) * dot(v, withTarget)) / value,
    );
  }
  return slopes;
}
