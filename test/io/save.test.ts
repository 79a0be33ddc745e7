import { afterAll, describe, expect, test } from "bun:test";
import { chmodSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { map, take } from "../../src/algorithms/index.ts";
import { struct } from "../../src/compute/index.ts";
import { fillBuffer, unwrap } from "../../src/index.ts";
import { load, save } from "../../src/io/index.ts";
import { PIECE_BYTES } from "../../src/io/pieces.ts";
import { openForTests } from "../support/gpu.ts";
import { bytesOf, expectRejected, makeFolder } from "./support.ts";

const gpu = openForTests();
const simulated = /oclgrind/i.test(gpu.info.name);
afterAll(() => gpu.dispose());
const { folder, path, bytes, write, python } = makeFolder();

// biome-ignore format: a table
const DTYPES = {
  char: "int8", short: "int16", int: "int32", long: "int64", uchar: "uint8", ushort: "uint16", uint: "uint32", ulong: "uint64",
  half: "float16", float: "float32", double: "float64", float2: "complex64", double2: "complex128",
};

/** By the format's description, since the tests need nothing but NumPy. */
const READ_SAFETENSORS = `
def read_safetensors(name):
    file = open(name, "rb").read()
    start = 8 + struct.unpack("<Q", file[:8])[0]
    arrays, end = {}, 0
    for key, entry in sorted(json.loads(file[8:start]).items(), key=lambda item: item[1].get("data_offsets", [])):
        if key == "__metadata__": continue
        dtype = np.dtype(entry["dtype"][0].lower() + str(int(entry["dtype"][1:]) // 8))
        assert entry["data_offsets"][0] == end and (start + end) % dtype.itemsize == 0
        arrays[key] = np.frombuffer(file[start + end : start + entry["data_offsets"][1]], dtype).reshape(entry["shape"])
        end += arrays[key].nbytes
    assert start + end == len(file)
    return arrays
`;

/** Saves arrays in every format that can hold them, and has NumPy and `load` read them back. */
async function expectReadBack(arrays) {
  const entries = Object.entries(arrays);
  const tensors = entries.filter(([, { type }]) => type !== "double2");
  const facts = async (entries) =>
    new Map(
      await Promise.all(
        entries.map(async ([name, array]) => {
          const hash = new Bun.MD5().update(bytesOf(await array.read())).digest("hex");
          return [name, [DTYPES[array.type], array.shape, hash]];
        }),
      ),
    );
  await save(path("all.npz"), arrays);
  await save(path("all.safetensors"), Object.fromEntries(tensors));
  for (const [at, [, array]] of entries.entries()) await save(path(`${at}.npy`), array);
  const found = python(`import hashlib\n${READ_SAFETENSORS}
assert zipfile.ZipFile("all.npz").testzip() is None
singles = {name: np.load(f"{at}.npy") for at, name in enumerate(${JSON.stringify(Object.keys(arrays))})}
files = singles, np.load("all.npz"), read_safetensors("all.safetensors")
print(json.dumps([[[name, [a.dtype.name, a.shape, hashlib.md5(a.tobytes()).hexdigest()]] for name, a in file.items()] for file in files]))`);
  const expected = [await facts(entries), await facts(tensors)];
  expect(JSON.parse(found).map((file) => new Map(file))).toEqual([expected[0], ...expected]);
  for (const [at, name] of ["all.npz", "all.safetensors"].entries()) {
    using loaded = await load(gpu, path(name));
    expect(await facts(Object.entries(loaded))).toEqual(expected[at]);
  }
}

const counting = (...shape) =>
  gpu.array(
    Int32Array.from({ length: shape.reduce((a, b) => a * b, 1) }, (_, at) => at),
    { shape },
  );

describe("NumPy reads back", () => {
  test("every type", () =>
    gpu.scope(() => {
      const raw = gpu.array(
        Uint8Array.from({ length: 96 }, (_, at) => at * 37),
        { shape: [2, 48] },
      );
      const odd = gpu.array("char", [1, 2, 3]);
      return expectReadBack({ odd, ...Object.fromEntries(Object.keys(DTYPES).map((type) => [type, raw.as(type)])) });
    }));

  test("views, scalars, empty arrays, and results that are still to be calculated", () =>
    gpu.scope(() => {
      const m = counting(4, 6);
      return expectReadBack({
        pending: map({ m }, "m + 1"),
        transposed: m.permute(),
        backwards: m.slice(undefined, undefined, { axis: 1, step: -2 }),
        row: m.at(2),
        broadcast: m.at(1).broadcastTo([3, 6]),
        scalar: m.at(1).at(1),
        empty: m.slice(0, 0),
        complex: m.as("float2").permute(),
      });
    }));

  test("any name", () =>
    gpu.scope(() => {
      const names = ["größe", "重み", "🙂", "a/b", "../up", " a ", 'q"\n', "", "__proto__", "then", "toJSON", "7"];
      return expectReadBack(Object.fromEntries(names.map((name, at) => [name, counting(at)])));
    }));

  test("no arrays", () => expectReadBack({}));

  test("arrays of several pieces", () =>
    gpu.scope(() => {
      const m = counting(3, PIECE_BYTES / 4 + 5);
      // A simulator would take minutes to gather the view.
      return expectReadBack(simulated ? { m } : { m, transposed: m.permute() });
    }));
});

test("metadata goes in a .safetensors file's header", async () => {
  await save(pathToFileURL(path("bare")), {}, { format: "safetensors", metadata: { format: "pt" } });
  expect(JSON.parse(bytes("bare").subarray(8))).toEqual({ __metadata__: { format: "pt" } });
});

describe("the file has the arrays as they were at the call", () => {
  const { clear } = gpu.compile("kernel void clear(global int* x) { x[get_global_id(0)] = 0; }").kernels;
  const length = PIECE_BYTES / 2;
  const CHANGES = {
    "an algorithm": (x) => map({ x: x.slice(-8) }, "x + 1", { out: x.slice(-8) }),
    "a scope": (x) => gpu.scope(() => void x.slice(-8).fill(0)),
    "a write": (x) => x.slice(-1).write([0]),
    "a kernel": (x) => clear({ x }, { global: 8 }),
    "the functional API": (_, buffer) => unwrap(fillBuffer(gpu.queue, buffer, Int32Array.of(0))),
    "its disposal": (x) => {
      x.dispose();
      gpu.zeros("int", length).dispose();
    },
  };

  test.each(Object.keys(CHANGES))("despite %s", async (change) => {
    const before = gpu.pool.stats().usedBytes;
    {
      using x = counting(length);
      const [expected, { buffer }] = [bytesOf(await x.read()), x];
      const saving = save(path("changed.npy"), x);
      CHANGES[change](x, buffer);
      await saving;
      expect(bytes("changed.npy").subarray(128).equals(expected)).toBe(true);
    }
    expect(gpu.pool.stats().usedBytes).toBe(before);
  });

  test("despite changes on every turn of the event loop", async () => {
    using x = gpu.zeros("int", 2 * length);
    const saving = save(path("turns.npz"), { a: x, b: x });
    while (!readdirSync(folder).some((name) => name.startsWith(".turns") && statSync(path(name)).size > 1000)) {
      await new Promise(setImmediate);
    }
    while (Bun.peek.status(saving) === "pending") await x.fill(1).item(0);
    await saving;
    expect(python('print([bool(a.any()) for a in np.load("turns.npz").values()])')).toBe("[False, False]\n");
  });

  test("despite the end of their scope", async () => {
    const savings = [];
    using m = counting(3);
    gpu.scope(() => {
      savings.push(save(path("scope.npy"), map({ m: map({ m }, "m + 1") }, "m + 1")));
    });
    await savings[0];
    expect(python('print(np.load("scope.npy"))')).toBe("[2 3 4]\n");
  });

  test("only a change costs a copy, and without room for that the save fails", async () => {
    using small = openForTests({ pool: { byteLimit: 6000 } });
    using x = small.zeros("int", 1000);
    await save(path("tight.npy"), x);
    const saving = save(path("tight.npy"), x);
    x.fill(1);
    await expectRejected(saving, "OutOfMemory");
    expect([await x.item(0), python('print(np.load("tight.npy").sum())')]).toEqual([1, "0\n"]);
  });
});

describe.each(["npy", "npz", "safetensors"])("a failed save leaves the old .%s whole, and nothing else", (format) => {
  async function expectKept(array, disturb, ...error) {
    mkdirSync(path(format), { recursive: true });
    const target = write(`${format}/old.${format}`, "old");
    const controller = new AbortController();
    const saving = save(target, format === "npy" ? array : { array }, { signal: controller.signal });
    disturb(controller);
    await expectRejected(saving, ...error);
    expect([readdirSync(path(format)), await Bun.file(target).text()]).toEqual([[`old.${format}`], "old"]);
  }

  test("after a fault", () =>
    gpu.scope(() => expectKept(take(counting(2), gpu.array("int", [5])), () => {}, "InvalidArgument", "5")));

  test("after an abort", () => gpu.scope(() => expectKept(counting(2), (controller) => controller.abort(), "Aborted")));

  test("after the device was disposed", async () => {
    const own = openForTests();
    await expectKept(own.zeros("int", 2), () => own.dispose(), "InvalidArgument", "disposed");
  });
});

test.skipIf(process.platform === "win32")("a link and the permissions stay", async () => {
  chmodSync(write("private.npy", "old"), 0o600);
  symlinkSync(path("private.npy"), path("link.npy"));
  using x = counting(2);
  await save(path("link.npy"), x);
  expect([lstatSync(path("link.npy")).isSymbolicLink(), statSync(path("private.npy")).mode & 0o777]).toEqual([
    true,
    0o600,
  ]);
  expect(python('print(np.load("private.npy"))')).toBe("[0 1]\n");
});

test("mistakes in the call write nothing", () =>
  gpu.scope(async () => {
    const [x, gone] = [counting(4), counting(1)];
    gone.dispose();
    mkdirSync(path("wrong/folder.npy"), { recursive: true });
    for (const [name, arrays, options, part] of [
      ["a.txt", x, {}, "no known extension"],
      ["a.npy", { x }, {}, "several go in a .npz"],
      ["a.npy", Int32Array.of(1), {}, "gpu.array(values)"],
      ["a.npy", gone, {}, "still alive"],
      ["a.npy", x.as("int4"), {}, '.as("int")'],
      ["a.npy", x.as(struct("Pair", { a: "int", b: "int" })), {}, '.as("uchar")'],
      ["folder.npy", x, {}, "regular file"],
      ["a.npz", x, {}, "such as { x }"],
      ["a.npz", [x], {}, "such as { x }"],
      ["a.npz", { x, step: 7 }, {}, 'arrays["step"] is 7'],
      ["a.npz", { "a\0": x }, {}, "without NUL"],
      ["a.npz", { ["a".repeat(70_000)]: x }, {}, "at most 65531 bytes"],
      ["a.npz", { x }, { metadata: {} }, "only a .safetensors"],
      ["a.npz", { x }, { compress: true }, '"compress"'],
      ["a.safetensors", { x }, { metadata: { step: 1 } }, "an object of strings"],
      ["a.safetensors", { __metadata__: x }, {}, "keeps this one"],
      ["a.safetensors", { x: x.as("double2") }, {}, "a .npz file can hold it"],
    ]) {
      await expectRejected(save(path(`wrong/${name}`), arrays, options), "InvalidArgument", part);
    }
    expect(await save(path("wrong/missing/a.npy"), x).catch(({ code }) => code)).toBe("ENOENT");
    expect(readdirSync(path("wrong"))).toEqual(["folder.npy"]);
  }));
