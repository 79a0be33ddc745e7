import { fromCsr } from "../../src/sparse/index.ts";
import { NumPy } from "../support/numpy.ts";

/** NumPy's harness, with SciPy's sparse matrices as `sp`. */
export class SciPy extends NumPy {
  #made = 0;

  constructor(seed) {
    super(seed);
    this.run("import scipy.sparse as sp, scipy.sparse.linalg");
  }

  /** These numbers on the device, and the name of their twin. */
  list(gpu, type, numbers) {
    let at = 0;
    return this.input(gpu, type, [numbers.length], { isPlain: true, value: () => numbers[at++] });
  }

  #twin(python) {
    const name = `a${this.#made++}`;
    this.run(`${name} = ${python}`);
    return name;
  }

  /** A matrix with rows of these lengths, whose columns are in any order and may repeat. Its values are small integers. */
  withRows(gpu, type, lengths, width) {
    let count = 0;
    const offsets = this.list(gpu, "int", [0, ...lengths.map((length) => (count += length))]);
    // Drawing each of a million numbers would take seconds.
    const drawn = (least, limit) => {
      const some = repeated(Math.min(count, 4099), () => least + this.below(limit));
      return repeated(count, (at) => some[at % some.length]);
    };
    return this.#csr(offsets, this.list(gpu, "int", drawn(0, width)), this.list(gpu, type, drawn(-9, 19)), [
      lengths.length,
      width,
    ]);
  }

  /** A matrix from a list of `[row, column, value]`. */
  withEntries(gpu, type, entries, shape) {
    const sorted = entries.toSorted(([a], [b]) => a - b);
    const starts = Array(shape[0] + 1).fill(0);
    for (const [row] of sorted) starts[row + 1]++;
    for (let row = 0; row < shape[0]; row++) starts[row + 1] += starts[row];
    const part = (at) => sorted.map((entry) => entry[at]);
    return this.#csr(
      this.list(gpu, "int", starts),
      this.list(gpu, "int", part(1)),
      this.list(gpu, type, part(2)),
      shape,
    );
  }

  #csr(offsets, columns, values, shape) {
    return {
      a: fromCsr({ offsets: offsets.array, columns: columns.array, values: values.array, shape }),
      name: this.#twin(`sp.csr_matrix((${values.name}, ${columns.name}, ${offsets.name}), (${shape}), copy=True)`),
    };
  }

  /** Pairs a matrix's three arrays with those of SciPy's. */
  expectMatrix(a, python) {
    const name = this.#twin(python);
    this.expect(a.offsets, `${name}.indptr`);
    this.expect(a.columns, `${name}.indices`);
    this.expect(a.values, `${name}.data`);
    this.expect(Promise.resolve(a.shape[1]), `${name}.shape[1]`);
  }
}

export const repeated = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** A matrix from its dense rows. */
export function fromRows(gpu, rows, type = "float") {
  const entries = rows.map((row) => [...row.entries()].filter(([, value]) => value !== 0));
  let count = 0;
  return gpu.scope(() =>
    fromCsr({
      offsets: gpu.array("int", [0, ...entries.map(({ length }) => (count += length))]),
      columns: gpu.array(Int32Array.from(entries.flat(), ([column]) => column)),
      values: gpu.array(
        type,
        entries.flat().map(([, value]) => value),
      ),
      shape: [rows.length, rows[0]?.length ?? 0],
    }),
  );
}
