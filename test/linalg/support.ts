import { afterAll, expect } from "bun:test";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { setUp } from "../algorithms/support.ts";
import { setTarget, TARGETS, targetOf } from "../algorithms/targets.ts";
import { PYTHON, PYTHON_ENV } from "../support/python.ts";

const TYPES = { float: ["float32", Float32Array], double: ["float64", Float64Array] };

/**
 * The device as it is, and as a CPU and a GPU with so little local memory that a small matrix is cut into blocks as a
 * large one would be.
 */
export function setUpDevices() {
  const { gpu, open, has, simulated } = setUp();
  const cramped = (target, localMemSize) => {
    const device = open();
    setTarget(device, { ...target, info: { ...gpu.info, localMemSize } });
    return device;
  };
  const groups = targetOf(gpu).group > 1 ? targetOf(gpu) : { ...TARGETS.portable, group: 64 };
  return {
    gpu,
    has,
    simulated,
    serial: cramped(TARGETS.serial, 4096),
    parallel: cramped({ ...groups, capability: 0 }, 9000),
  };
}

/** Starts reference.py. */
export function setUpReference() {
  const command = [PYTHON, join(import.meta.dir, "reference.py")];
  const python = Bun.spawn(command, { env: PYTHON_ENV, stdin: "pipe", stderr: "inherit" });
  afterAll(() => void python.stdin.end());
  const lines = createInterface(Readable.fromWeb(python.stdout))[Symbol.asyncIterator]();
  const ask = async (...request) => {
    python.stdin.write(`${JSON.stringify(request)}\n`);
    python.stdin.flush();
    return JSON.parse((await lines.next()).value);
  };

  /** A batch with a matrix of each kind in a family. */
  async function matrices(gpu, type, family, m, n) {
    const [dtype, Elements] = TYPES[type];
    const { kinds, data } = await ask("make", dtype, family, m, n);
    return {
      kinds,
      array: gpu.array(new Elements(Uint8Array.fromBase64(data).buffer), { shape: [kinds.length, m, n] }),
    };
  }

  /** Each error that reference.py lists under `name` must be at most `bound` times ε. */
  async function expectAccurate(name, kinds, arrays, bound) {
    const encoded = {};
    for (const [key, array] of Object.entries(arrays))
      encoded[key] = [array.shape, new Uint8Array((await array.read()).buffer).toBase64()];
    const verdicts = await ask("judge", TYPES[arrays.a.type][0], name, encoded);
    expect(verdicts).toHaveLength(arrays.a.shape[0]);
    if (process.env.SHOW)
      console.log(
        name,
        arrays.a.type,
        arrays.a.shape.join("x"),
        ...Object.keys(verdicts[0]).map((k) => `${k} ${Math.max(...verdicts.map((v) => v[k])).toFixed(1)}`),
      );
    const excessive = verdicts.flatMap((errors, at) =>
      Object.entries(errors)
        .filter(([, error]) => !(error <= bound))
        .map(
          ([what, error]) =>
            `${name} of ${arrays.a.shape.join("×")}, ${kinds[at % kinds.length]}: ${what} is ${error} ε`,
        ),
    );
    expect([...new Set(excessive)]).toEqual([]);
  }
  return { matrices, expectAccurate };
}
