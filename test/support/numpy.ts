// Holds results against NumPy itself. A test makes seeded inputs, pairs each result with a Python expression over them,
// and has one Python process evaluate them all.

import { expect } from "bun:test";
import { SCALARS } from "../../src/layout/elements.ts";
import { PYTHON, PYTHON_ENV } from "./python.ts";

const DTYPES = {
  char: "int8",
  uchar: "uint8",
  short: "int16",
  ushort: "uint16",
  int: "int32",
  uint: "uint32",
  long: "int64",
  ulong: "uint64",
  half: "float16",
  float: "float32",
  double: "float64",
};

const PRELUDE = `
import base64, json, warnings, numpy as np
warnings.simplefilter("ignore")
def load(text, dtype): return np.frombuffer(base64.b64decode(text), dtype).copy()
def give(value, dtype):
    value = np.asarray(value)
    print(json.dumps([value.shape, base64.b64encode(value.astype(dtype).tobytes()).decode()]))
`;

const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
const tuple = (items) => `(${items.map((item) => `${item},`).join(" ")})`;

export class NumPy {
  #seed;
  #draws = 0;
  #lines = [];
  #checks = [];
  #owned = new DisposableStack();

  constructor(seed = 1) {
    this.#seed = seed;
  }

  /** A seeded integer from 0 up to `limit`. */
  below(limit) {
    return Bun.hash.xxHash32(`${this.#draws++}`, this.#seed) % limit;
  }

  choose(items) {
    return items[this.below(items.length)];
  }

  shuffled(items) {
    return items
      .map((item) => [this.below(1e6), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  }

  /** A shape with about `most` elements or fewer, which now and then has an axis of 1 or of 0. */
  shape(rank, most = 400) {
    const side = Math.max(2, Math.round(2 * most ** (1 / Math.max(rank, 1)) - 2));
    return Array.from({ length: rank }, () => [0, 1, 1, 1][this.below(24)] ?? 1 + this.below(side));
  }

  /**
   * An array of this shape on the device, and the `name` of its twin in Python. Unless `isPlain`, it is a view with its
   * axes permuted, stepped, reversed and cut at random. `value()` gives each element; by default a small integer.
   */
  input(gpu, type, shape, { isPlain = false, value = () => this.below(19) - (type[0] === "u" ? 0 : 9) } = {}) {
    const order = isPlain || this.below(2) ? [...shape.keys()] : this.shuffled([...shape.keys()]);
    const cuts = order.map((axis) => {
      const [step, before] = isPlain ? [1, 0] : [this.choose([1, 1, 1, 1, 2, -1, -3]), this.choose([0, 0, 1, 4])];
      const span = shape[axis] === 0 ? 0 : (shape[axis] - 1) * Math.abs(step) + 1;
      return { step, before, span };
    });
    const stored = cuts.map(({ before, span }) => before + span);
    const { array: Elements, range, byteSize } = SCALARS[type];
    const lift = range && byteSize === 8 ? BigInt : Number;
    const data = Elements.from({ length: stored.reduce((a, b) => a * b, 1) }, () => lift(value()));

    const whole = this.#owned.use(gpu.array(data, { shape: stored }));
    const back = shape.map((_, axis) => order.indexOf(axis));
    const array = cuts
      .reduce(
        (view, { before, step }, axis) =>
          view.slice(before, undefined, { axis }).slice(undefined, undefined, { axis, step }),
        whole,
      )
      .permute(back);
    const name = `v${this.#lines.length}`;
    const slices = (text) => `[${cuts.map((cut) => `${text(cut)}, `).join("")}...]`;
    this.run(`${name}_whole = load("${bytesOf(data).toBase64()}", "${DTYPES[type]}").reshape(${tuple(stored)})`);
    this.run(
      `${name} = ${name}_whole${slices(({ before }) => `${before}:`)}${slices(({ step }) => `::${step}`)}.transpose(${tuple(back)})`,
    );
    // `whole`, which is NAME_whole in Python, shows whether a write to the view strayed.
    return { array, name, whole };
  }

  /** A Python statement, which runs in its turn among the expressions. */
  run(statement) {
    this.#lines.push(statement);
  }

  /**
   * Pairs a device array, as it is now, or a promised number, with a Python expression. The shapes must be equal, and
   * the elements too, or within `tolerance` times the greatest magnitude.
   */
  expect(result, python, tolerance = 0) {
    const isArray = !(result instanceof Promise);
    const type = isArray ? result.type : "double";
    const actual = isArray ? result.read() : result.then((value) => [Number(value)]);
    this.#checks.push({ python, tolerance, type, shape: isArray ? result.shape : [], actual });
    this.run(`give(${python}, "${DTYPES[type]}")`);
  }

  /** Runs Python, compares all the pairs, and frees the inputs. */
  async check() {
    using _inputs = this.#owned;
    const stdin = Buffer.from(PRELUDE + this.#lines.join("\n"));
    const python = Bun.spawn([PYTHON, "-"], { env: PYTHON_ENV, stdin, stderr: "pipe" });
    const [output, errors] = await Promise.all([python.stdout.text(), python.stderr.text()]);
    expect(errors, "PYTHON must name an interpreter that has NumPy").toBe("");
    const answers = output.trim().split("\n").map(JSON.parse);
    expect(answers).toHaveLength(this.#checks.length);
    for (const [index, { python, tolerance, type, shape, actual }] of this.#checks.entries()) {
      const expected = new SCALARS[type].array(Uint8Array.fromBase64(answers[index][1]).buffer);
      expect(shape, `the shape of ${python}`).toEqual(answers[index][0]);
      const values = await actual;
      const slack = tolerance && tolerance * expected.reduce((most, value) => Math.max(most, Math.abs(value) || 0), 0);
      const isClose = (a, b) => a === b || Object.is(a, b) || (slack > 0 && Math.abs(a - b) <= slack);
      const at = values.findIndex((value, i) => !isClose(value, expected[i]));
      const problem = `${python}, of shape [${shape}]: element ${at} is ${values[at]}, not ${expected[at]}`;
      expect(at < 0 ? "" : problem).toBe("");
    }
  }
}
