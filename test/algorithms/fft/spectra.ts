// Holds transforms against NumPy's, which it works out in doubles, by their relative RMS error.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { fft, ifft, irfft, rfft } from "../../../src/algorithms/fft/fft.ts";
import { scratchFolder } from "../../../src/cli/scratch-folder.ts";
import { NumPy } from "../../support/numpy.ts";

export const TRANSFORMS = { fft, ifft, rfft, irfft };
export const KINDS = Object.keys(TRANSFORMS);
export const BOUNDS = { float: 1e-6, double: 2e-15 };

const PYTHON = `
def complex_of(pairs): return pairs[..., 0].astype("float64") + 1j * pairs[..., 1].astype("float64")
def within(bound, actual, expected, what):
    assert actual.shape == expected.shape, f"{what}: the shape is {actual.shape}, not {expected.shape}"
    error, size = np.linalg.norm((actual - expected).ravel()), np.linalg.norm(expected.ravel())
    assert error <= bound * size, f"{what}: the relative RMS error is {error / size}"
    return 1
def noise(seed, length, dtype):
    state = np.arange(length, dtype="uint32") + np.uint32(seed)
    for _ in range(3): state = (state ^ state >> 15) * np.uint32(0x2c1b3c6d)
    return (state / 2 ** 31 - 1).astype(dtype)
`;

/** The same numbers as `noise` in Python, which spares sending them there. */
function noise(seed, length, Elements) {
  const values = new Elements(length);
  for (let i = 0; i < length; i++) {
    let state = i + seed;
    for (let round = 0; round < 3; round++) state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
    values[i] = (state >>> 0) / 2 ** 31 - 1;
  }
  return values;
}

const DTYPES = { float: "float32", double: "float64" };
const tuple = (items) => `(${items.map((item) => `${item},`).join(" ")})`;

export class Spectra extends NumPy {
  #owned = new DisposableStack();
  /** Results reach Python through a file, since some are too large for its source. */
  #file = join(this.#owned.use(scratchFolder()).path, "results");
  #written = 0;

  constructor(gpu, precision, seed = 1) {
    super(seed);
    Object.assign(this, { gpu, precision });
    this.run(PYTHON);
  }

  /**
   * Seeded reals or complex numbers, and the Python for their twin. A view has its axes permuted, stepped, reversed and
   * cut at random, and `wholePython` is then what all the memory under it held at first.
   */
  signal(shape, { isReal = false, isView = false } = {}) {
    const order = isView ? this.shuffled([...shape.keys()]) : [...shape.keys()];
    const cuts = order.map((axis) => {
      const [step, before] = isView ? [this.choose([1, 1, 1, 2, -1]), this.choose([0, 0, 1])] : [1, 0];
      return { step, before, size: before + shape[axis] * Math.abs(step) };
    });
    const [seed, stored] = [this.below(2 ** 30), cuts.map(({ size }) => size)];
    const length = stored.reduce((a, b) => a * b, isReal ? 1 : 2);
    const values = noise(seed, length, this.precision === "float" ? Float32Array : Float64Array);
    const whole = this.#owned.use(this.gpu.array(this.precision + (isReal ? "" : 2), values, { shape: stored }));
    const back = shape.map((_, axis) => order.indexOf(axis));
    const cut = (view, { before, step }, axis) =>
      view.slice(before, undefined, { axis }).slice(undefined, undefined, { axis, step });
    const wholePython = this.#shaped(`noise(${seed}, ${length}, "${DTYPES[this.precision]}")`, whole);
    const slices = (text) => `[${cuts.map(text).join(", ")}]`;
    const viewOf = (python) =>
      `${python}${slices(({ before }) => `${before}:`)}${slices(({ step }) => `::${step}`)}.transpose(${tuple(back)})`;
    return { array: cuts.reduce(cut, whole).permute(back), python: viewOf(wholePython), whole, wholePython, viewOf };
  }

  /** NumPy's call for one of ours. */
  call(kind, { array, python }, { axes = -1, length, norm = "backward" } = {}) {
    const list = [axes].flat();
    const sizes =
      length === undefined ? "None" : tuple([...list.slice(0, -1).map((axis) => array.shape.at(axis)), length]);
    return `np.fft.${kind}n(${python}, ${sizes}, ${tuple(list)}, "${norm}")`;
  }

  expectClose(array, python, what) {
    const values = array.readSync();
    appendFileSync(this.#file, values);
    const where = `${JSON.stringify(this.#file)}, "${DTYPES[this.precision]}", ${values.length}, offset=${this.#written}`;
    this.#written += values.byteLength;
    const actual = this.#shaped(`np.fromfile(${where})`, array);
    this.expect(Promise.resolve(1), `within(${BOUNDS[this.precision]}, ${actual}, ${python}, '${what}')`);
  }

  /** `shape` is that of the signal, so `irfft` is given half of it. */
  expectTransform(kind, shape, { isView = false, ...given } = {}) {
    const last = [given.axes ?? -1].flat().at(-1);
    const options = kind === "irfft" ? { length: shape.at(last), ...given } : given;
    const inputShape = kind === "irfft" ? shape.with(last, Math.floor(shape.at(last) / 2) + 1) : shape;
    const input = this.signal(inputShape, { isReal: kind === "rfft", isView });
    using result = TRANSFORMS[kind](input.array, options);
    const what = `${kind} of ${input.array}, strides ${input.array.strides}, ${JSON.stringify(options)}`;
    this.expectClose(result, this.call(kind, input, options), what);
    input.whole.dispose();
  }

  async check() {
    using _inputs = this.#owned;
    await super.check();
  }

  #shaped(flat, { type, shape }) {
    return type.endsWith("2")
      ? `complex_of(${flat}.reshape(${tuple([...shape, 2])}))`
      : `${flat}.astype("float64").reshape(${tuple(shape)})`;
  }
}
