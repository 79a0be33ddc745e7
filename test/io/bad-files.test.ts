import { afterAll, afterEach, expect, test } from "bun:test";
import { mkdirSync, readdirSync, truncateSync } from "node:fs";
import { isOpenCLError } from "../../src/index.ts";
import { load } from "../../src/io/index.ts";
import { PIECE_BYTES } from "../../src/io/pieces.ts";
import { openForTests } from "../support/gpu.ts";
import { expectRejected, makeFolder, rawNpy, rawSafetensors, safetensorsOf } from "./support.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());
afterEach(() => expect(gpu.pool.stats().usedBytes).toBe(0));
const { path, bytes, write, python } = makeFolder();

python(`
x = np.arange(24, dtype="f4")
np.save("good.npy", x)
np.save("complex.npy", x.astype("c8"))
np.savez("stored.npz", a=x, b=x + 1)
np.savez_compressed("deflated.npz", a=x, b=x + 1)
np.savez("large.npz", a=x, b=np.ones(${12 * PIECE_BYTES}, "u1"))
np.save("objects.npy", np.array([{}, 1], object))
np.save("strings.npy", np.array(["a"]))
np.save("bytes.npy", np.array([b"a"]))
np.save("records.npy", np.zeros(2, [("größe 重", "f4"), ("'descr': '<f4'", "i4")]))
np.save("void.npy", np.zeros(2, "V2"))
np.save("9 axes.npy", np.zeros((1,) * 9))
good = open("good.npy", "rb").read()
def archive(name, member, data, method=zipfile.ZIP_STORED, size=None):
    with zipfile.ZipFile(name, "w", method) as file:
        file.writestr(member, data)
        if size: file.filelist[0].file_size = size
archive("bzip2.npz", "a.npy", good, zipfile.ZIP_BZIP2)
archive("torch.npz", "model/data.pkl", good)
archive("short member.npz", "a.npy", good[:-4], zipfile.ZIP_DEFLATED)
archive("long member.npz", "a.npy", good + b"1234")
archive("huge member.npz", "a.npy", good, zipfile.ZIP_DEFLATED, 2**40)`);
write("good.safetensors", safetensorsOf({ a: ["F32", [2], Float32Array.of(1, 2)], b: ["I8", [1], Int8Array.of(3)] }));

const npyOf = (descr, shape, byteSize = 8) =>
  rawNpy(`{'descr': '${descr}', 'fortran_order': False, 'shape': ${shape}}`, new Uint8Array(byteSize));
const tensor = (shape, data_offsets, dtype = "F32") => ({ dtype, shape, data_offsets });
const tensors = (header) => rawSafetensors(header, new Uint8Array(8));
const ONE = (start) => JSON.stringify(tensor([1], [start, start + 4]));

test.each(
  [
    ["objects.npy", "Python objects"],
    ["strings.npy", "strings"],
    ["bytes.npy", "byte strings"],
    ["records.npy", "structured records"],
    ["void.npy", "raw bytes"],
    ["9 axes.npy", "9 axes"],
    ["bzip2.npz", "method 12"],
    ["torch.npz", "none is a .npy"],
    ["short member.npz", "cut short"],
    ["long member.npz", "takes 96 bytes, and there are 100"],
    ["huge member.npz", "cannot hold the 1099511627776"],
    ["quad.npy", "long doubles", npyOf("<f16", "(1,)", 16)],
    ["dtype.npy", 'unknown dtype "<q7"', npyOf("<q7", "(1,)")],
    ["huge.npy", "needs 4000000000000 bytes, and there are 8", npyOf("<f4", "(1000000, 1000000)")],
    ["absurd.npy", "no file holds", npyOf("<f4", "(0, 99999999999999999999999)")],
    ["small.npy", "takes 4 bytes, and there are 8", npyOf("<f4", "(1,)")],
    ["negative.npy", "not a list of sizes", npyOf("<f4", "(-2,)")],
    ["code.npy", "gives no shape", npyOf("<f4", "print(2)")],
    ["version.npy", "version is 4", Buffer.from(bytes("good.npy")).fill(4, 6, 7)],
    ["long header.npy", "needs 4294967307 bytes", Buffer.from(bytes("good.npy")).fill(2, 6, 7).fill(255, 8, 12)],
    ["empty.npy", "is empty", ""],
    ["text.npy", "does not start as a .npy", "1,2,3\n"],
    ["zip.npy", '{ format: "npz" }', bytes("stored.npz")],
    ["one.npz", '{ format: "npy" }', bytes("good.npy")],
    ["tensors.npz", '{ format: "safetensors" }', bytes("good.safetensors")],
    ["pointer.safetensors", "git lfs pull", "version https://git-lfs.github.com/spec/v1\n"],
    ["page.safetensors", "web page", "<!DOCTYPE html><title>404</title>"],
    ["long header.safetensors", "needs 18446744073709551615 bytes", Buffer.from(tensors({})).fill(255, 0, 8)],
    ["json.safetensors", "not JSON", tensors("{a}")],
    ["null.safetensors", "no valid data_offsets", tensors({ a: null })],
    ["backwards.safetensors", "no valid data_offsets", tensors({ a: tensor([2], [8, 0]) })],
    ["huge.safetensors", "cut short", tensors({ a: tensor([2 ** 40], [0, 2 ** 42]) })],
    ["shape.safetensors", "takes 12 bytes", tensors({ a: tensor([3], [0, 8]) })],
    ["sizes.safetensors", "not a list of sizes", tensors({ a: tensor([0.5, 4], [0, 8]) })],
    ["overlap.safetensors", "overlaps", tensors({ a: tensor([2], [0, 8]), b: tensor([1], [4, 8]) })],
    ["surplus.safetensors", "bytes 4 to 8", tensors({ a: tensor([1], [0, 4]) })],
    ["twice.safetensors", "a name occurs twice", tensors(`{"a": ${ONE(0)}, "a": ${ONE(4)}}`)],
    ["dtype.safetensors", 'dtype "F4"', tensors({ a: tensor([16], [0, 8], "F4") })],
  ].map(([name, cause, content]) => ({ name, cause, content })),
)("$name: $cause", async ({ name, cause, content }) => {
  if (content !== undefined) write(name, content);
  const { hits, misses } = gpu.pool.stats();
  await expectRejected(load(gpu, path(name)), "InvalidArgument", name, cause);
  expect(gpu.pool.stats()).toMatchObject({ hits, misses });
});

const GOOD = ["good.npy", "stored.npz", "deflated.npz", "good.safetensors"];

test.each(GOOD)("%s is refused wherever it is cut", async (name) => {
  const [whole, format] = [bytes(name), name.split(".")[1]];
  for (let length = 1; length < whole.length; length++) {
    await expectRejected(load(gpu, whole.subarray(0, length), { format }), "InvalidArgument", "cut short");
  }
});

test.each(GOOD)(
  "a wrong byte in %s is an error of ours or loads, and no archive gives a wrong number",
  async (name) => {
    const [whole, format] = [bytes(name), name.split(".")[1]];
    const right = [0, 1].map((first) => Array.from({ length: 24 }, (_, at) => first + at));
    let refusals = 0;
    for (let at = 0; at < whole.length; at++) {
      const loaded = await load(gpu, whole.with(at, whole[at] ^ 0x11), { format }).catch((error) => error);
      if (loaded instanceof Error && !isOpenCLError(loaded)) throw loaded;
      if (isOpenCLError(loaded)) refusals++;
      else {
        using arrays = loaded;
        if (format === "npz")
          expect(await Promise.all(Object.values(arrays).map((array) => array.toList()))).toEqual(right);
      }
    }
    expect(refusals).toBeGreaterThan(whole.length / 5);
  },
);

const openFiles = () => (process.platform === "linux" ? readdirSync("/proc/self/fd").length : 0);

/** Starts a load, and waits until some of it is on the device. */
async function underWay(...args) {
  const loading = load(gpu, ...args);
  while (gpu.pool.stats().usedBytes < PIECE_BYTES) await new Promise(setImmediate);
  return { loading };
}

test("a load that fails midway leaves no array and no open file", async () => {
  const before = openFiles();
  const damaged = write("damaged.npz", Buffer.from(bytes("large.npz")).fill(0, PIECE_BYTES, PIECE_BYTES + 1));
  await expectRejected(load(gpu, damaged), "InvalidArgument", '"b" in', "checksum");

  const controller = new AbortController();
  const aborted = await underWay(path("large.npz"), { signal: controller.signal });
  controller.abort();
  await expectRejected(aborted.loading, "Aborted");

  const shrinking = await underWay(write("shrinking.npz", bytes("large.npz")));
  truncateSync(path("shrinking.npz"), 1000);
  await expectRejected(shrinking.loading, "InvalidArgument", "shrank");
  expect(openFiles()).toBeLessThanOrEqual(before);
});

test("a file that does not fit is refused, and the arrays that do fit can be chosen", async () => {
  using small = openForTests({ pool: { byteLimit: PIECE_BYTES } });
  await expectRejected(load(small, path("large.npz")), "OutOfMemory", "option names");
  using chosen = await load(small, path("large.npz"), { names: ["a"] });
  expect(await chosen.a.item(5)).toBe(5);
});

test("a missing file is the system's error", async () => {
  for (const source of [path("missing.npy"), Bun.file(path("missing.npy"))]) {
    expect(await load(gpu, source).catch(({ code }) => code)).toBe("ENOENT");
  }
});

test("mistakes in the call", async () => {
  mkdirSync(path("folder.npy"));
  for (const [args, ...parts] of [
    [[path("good.npy")], "a device from open()"],
    [[gpu, 7], "source is 7"],
    [[gpu, "a.csv"], "no known extension", '"npy", "npz", "safetensors"'],
    [[gpu, bytes("good.npy")], "no name", "format"],
    [[gpu, "https://files.invalid/a.npy"], "Fetch the file"],
    [[gpu, path("folder.npy")], "not a regular file"],
    [[gpu, path("good.npy"), { format: "constructor" }], "format is"],
    [[gpu, path("good.npy"), { dtype: "float" }], '"dtype"'],
    [[gpu, path("good.npy"), { type: "float32" }], "type is"],
    [[gpu, path("good.npy"), { type: "float2" }], "real numbers"],
    [[gpu, path("complex.npy"), { type: "float" }], "complex numbers"],
    [[gpu, path("good.npy"), { names: ["a"] }], "holds one array"],
    [[gpu, path("good.npy"), { signal: 1 }], "an AbortSignal"],
    [[gpu, path("stored.npz"), { names: "a" }], "an array"],
    [[gpu, path("stored.npz"), { names: ["toString"] }], 'no array "toString"', '"a", "b"'],
  ]) {
    await expectRejected(load(...args), "InvalidArgument", ...parts);
  }
});
