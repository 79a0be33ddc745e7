import { expect, test } from "bun:test";
import { makeProject } from "./support/project.ts";

const IMPORTS = `import { isOpenCLError, liveHandleCount } from "bun-opencl";
  import { open, struct } from "bun-opencl/compute";
  const report = (value) => console.log(JSON.stringify(value));\n`;

/** Saves each script in turn under `bun --hot`, and gives the line that each prints. */
async function reload(scripts, files = {}) {
  using project = makeProject({ ...files, "app.ts": scripts[0] });
  await using child = Bun.spawn([process.execPath, "--hot", "--no-clear-screen", "app.ts"], {
    cwd: project.folder,
    stderr: "pipe",
    timeout: 120_000,
  });
  const [lines, errors] = [[], child.stderr.text()];
  for await (const chunk of child.stdout) {
    // One save can cause two reloads, so each script says which one it is.
    for (const line of Buffer.from(chunk).toString().trim().split("\n")) {
      const [index, value] = JSON.parse(line);
      if (index !== lines.length) continue;
      if (lines.push(value) === scripts.length) return lines;
      await Bun.sleep(100);
      project.write("app.ts", scripts[lines.length]);
    }
  }
  throw new Error(`Only ${lines.length} scripts ran:\n${await errors}`);
}

test("a device that the script opens is freed after each save", async () => {
  const script = (_, index) => `${IMPORTS}
    const gpu = open();
    const [x, pinned] = [gpu.zeros("float", 1000), gpu.hostArray("float", 1000)];
    const { set } = gpu.compile("kernel void set(global float* x) { x[0] = 1; }").kernels;
    set({ x }, { global: 1 });
    globalThis.handler = () => [x, pinned, set];
    await x.read();
    report([${index}, liveHandleCount().value]);`;
  const counts = await reload(Array.from({ length: 10 }, script));
  // A stale pointer on the stack can keep one more script alive for a while.
  expect(Math.max(...counts)).toBeLessThanOrEqual(3 * counts[0]);
});

test("a device kept on globalThis works after a save, with its arrays, structs and errors", async () => {
  const script = (index, more, result) => `${IMPORTS}${more}
    const Pair = struct("Pair", { a: "int", b: "int" });
    const gpu = (globalThis.gpu ??= open());
    const pairs = (globalThis.pairs ??= gpu.array(Pair, [{ a: 0, b: 10 }]));
    gpu.compile("kernel void add(global Pair* pairs) { pairs->a++; }", { structs: [Pair] }).kernels.add({ pairs }, { global: 1 });
    try { gpu.zeros("nonsense", 1); } catch (error) { globalThis.error ??= error; }
    report([${index}, [${result}, isOpenCLError(globalThis.error)]]);`;
  const withSum = (index) =>
    script(index, 'import { sum } from "bun-opencl/algorithms";', 'await sum(pairs.as("int"))');
  const results = await reload([script(0, "", "(await pairs.read())[0].a"), withSum(1), withSum(2)]);
  expect(results[0]).toEqual([1, true]);
  expect(results[1]).toEqual([expect.any(Number), true]);
  expect(results[1][0]).toBeGreaterThanOrEqual(12);
  expect(results[2][0]).toBeGreaterThan(results[1][0]);
});

test("modules that first run after the driver was loaded are kept too", async () => {
  const files = { "first.ts": 'import { selectDevice } from "bun-opencl"; selectDevice(); await Bun.sleep(200);' };
  const script = (_, index) => `import "./first.ts"; ${IMPORTS}
    report([${index}, open === (globalThis.firstOpen ??= open)]);`;
  expect(await reload(Array.from({ length: 3 }, script), files)).toEqual([true, true, true]);
});
