// The command chooses Oclgrind itself, so these tests are the same whichever driver is under test.
import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { makeProject } from "../support/project.ts";

const project = makeProject();
afterAll(() => project[Symbol.dispose]());

// CI's Oclgrind pass installs it.
const withOclgrind = test.if(Bun.which("oclgrind") !== null);

const HEAD = `import { open, struct } from "bun-opencl/compute"; using gpu = open();`;

/** The faults of a script, as `file:line:column kernel count message | source`. */
function faultsOf(files, ...flags) {
  for (const [name, text] of Object.entries(files)) project.write(name, text);
  const { code, stdout, stderr } = project.command(["debug", "--json", ...flags, "main.ts"]);
  const { faults, exitCode } = JSON.parse(stdout);
  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
  expect(code).toBe(faults.length > 0 ? 1 : 0);
  return faults.map(({ places: [{ file, line, column, source }], kernel, count, message }) => {
    return `${file}:${line}:${column} ${kernel} ${count} ${message} | ${source.trim()}`;
  });
}

const WRITE = "Invalid write of size 4 in global memory";
const READ = "Invalid read of size 4 in global memory";

withOclgrind("an overrun is shown once, at its line of the script, whatever the script asks of open()", () => {
  project.write(
    "main.ts",
    `import { open } from "bun-opencl/compute";
using gpu = open({ vendor: "nvidia", pool: true, cache: { directory: "cache" } });
const { fill } = gpu.compile(\`
  kernel void fill(global int* x) {
    x[get_global_id(0)] = 1;
  }\`).kernels;
fill({ x: gpu.zeros("int", 1000) }, { global: 1024 });
console.log(process.argv.slice(2).join(" "));`,
  );
  // The second run would find the first one's binary, if there were a cache.
  for (const _ of [1, 2]) {
    const { code, stdout } = project.command(["debug", "main.ts", "--json", "a b"], { BUN_OPENCL_DEVICE: "abacus" });
    expect(stdout.replace(/\(10\d\d,/, "(1000,")).toBe(`--json a b
main.ts:5:25: error: ${WRITE}, 24 times, in the kernel fill
  5 |     x[get_global_id(0)] = 1;
    |                         ^
  It happened to the work-item with the global id (1000, 0, 0).

Oclgrind found 1 distinct fault.
`);
    expect(code).toBe(1);
  }
});

withOclgrind("places stay true through includes, defines and structs", () => {
  const faults = faultsOf({
    "lib/get.h": "// One past.\ninline float next(global Point* p) {\n  return p[1].x;\n}\n",
    "move.cl": '#include "get.h"\n\nkernel void move(global Point* p) {\n  p[N].x = next(p);\n}\n',
    "main.ts": `${HEAD}
      const Point = struct("Point", { x: "float", y: "float" });
      const options = { file: "move.cl", includes: ["lib"], defines: { N: 2, M: 3 }, structs: [Point] };
      gpu.compile(await Bun.file("move.cl").text(), options).kernels.move({ p: gpu.zeros(Point, 1) }, { global: 1 });`,
  });
  expect(faults).toEqual([
    `lib/get.h:3:15 move 1 ${READ} | return p[1].x;`,
    `move.cl:4:10 move 1 ${WRITE} | p[N].x = next(p);`,
  ]);
});

withOclgrind("kernels of one name are told apart, in a template, another module and made-up text", () => {
  const faults = faultsOf({
    "other.ts": "export const source = `kernel void k(global int* x) {\n  x[2] = 0;\n}`;",
    "main.ts": `${HEAD} import { source } from "./other.ts";
      const run = (text) => gpu.compile(text).kernels.k({ x: gpu.zeros("int", 1) }, { global: 1 });
      run(source);
      run(\`kernel void k(global int* x) {
        x[\${process.argv.length + 1}] = 7;
      }\`);
      run(source.replace("2", "4"));`,
  });
  expect(faults).toEqual([
    `other.ts:2:8 k 1 ${WRITE} | x[2] = 0;`,
    `main.ts:5:14 k 1 ${WRITE} | x[3] = 7;`,
    `<source>:2:8 k 1 ${WRITE} | x[4] = 0;`,
  ]);
  expect(project.command(["debug", "main.ts"]).stdout).toContain("The program was compiled at main.ts:2.");
});

withOclgrind("the functional API, with an imported source, in a Worker, past 1,000 faults", () => {
  const faults = faultsOf({
    "two.cl": `kernel void many(global int* x) { x[get_global_id(0) + 1] = 0; }
kernel void late(global int* x) {
  int own[2] = {0, 0};
  x[0] = own[x[0] * 0 + 2];
}`,
    "main.ts": 'new Worker("./worker.ts");',
    "worker.ts": `import * as cl from "bun-opencl"; import source from "./two.cl" with { type: "text" };
      const device = cl.unwrap(cl.selectDevice());
      const context = cl.unwrap(cl.createContext([device]));
      const queue = cl.unwrap(cl.createQueue(context, device));
      const program = cl.unwrap(cl.createProgram(context, source));
      cl.unwrap(cl.buildProgram(program, [device]));
      const buffer = cl.unwrap(cl.createBuffer(context, 4));
      for (const [name, size] of [["many", 1500], ["late", 1]]) {
        const kernel = cl.unwrap(cl.createKernel(program, name));
        cl.unwrap(cl.setArgBuffer(kernel, 0, buffer));
        cl.unwrap(cl.enqueueKernel(queue, kernel, [size]));
      }
      cl.unwrap(cl.finish(queue));`,
  });
  expect(faults).toEqual([
    `two.cl:1:59 many 1500 ${WRITE} | kernel void many(global int* x) { x[get_global_id(0) + 1] = 0; }`,
    "two.cl:4:10 late 1 Invalid read of size 4 in private memory | x[0] = own[x[0] * 0 + 2];",
  ]);
});

withOclgrind("a race shows both accesses, on a second device too, unless races are left out", () => {
  const files = {
    "main.ts": `${HEAD} open().dispose();
      gpu.compile(\`kernel void shift(global int* x) {
        int next = x[1 - get_global_id(0)];
        x[get_global_id(0)] = next + 1;
      }\`).kernels.shift({ x: gpu.zeros("int", 2) }, { global: 2, local: 2 });`,
  };
  expect(faultsOf(files, "--no-races")).toEqual([]);
  const { stdout } = project.command(["debug", "main.ts"]);
  expect(stdout).toMatch(
    /^main.ts:3:20: error: Read-write data race in global.*\n.*\n.*\nmain.ts:4:29: note: the other/,
  );
  expect(stdout).toEndWith("found 1 distinct fault.\n");
});

withOclgrind("a right script passes with its algorithms and its printf, and a failing one fails", () => {
  project.write(
    "main.ts",
    `${HEAD} import { sort, sum } from "bun-opencl/algorithms";
    console.log(await sum(sort(gpu.array("int", [3, 1, 2]))));
    gpu.compile('kernel void say(int n) { printf("n = %d\\\\n", n); }').kernels.say({ n: 4 }, { global: 1 });
    process.exitCode = Number(process.argv[2]);`,
  );
  const said = "6\nn = 4\nOclgrind found no faults.";
  expect(project.command(["debug", "main.ts", "0"])).toEqual({ code: 0, stdout: `${said}\n`, stderr: "" });
  expect(project.command(["debug", "main.ts", "3"])).toMatchObject({
    code: 1,
    stdout: `${said} The script ended with exit code 3.\n`,
  });
});

withOclgrind("an interrupted script still gets its report", async () => {
  project.write(
    "main.ts",
    `${HEAD} gpu.compile("kernel void k(global int* x) { x[1] = 0; }").kernels.k({ x: gpu.zeros("int", 1) }, { global: 1 });
    await gpu.finish(); console.error("ready"); await Bun.sleep(100_000);`,
  );
  const command = [process.execPath, join(import.meta.dir, "../../src/cli/main.ts"), "debug", "main.ts"];
  const child = Bun.spawn(command, { cwd: project.folder, stderr: "pipe" });
  await child.stderr.getReader().read();
  child.kill("SIGINT");
  expect(await child.stdout.text()).toEndWith("found 1 distinct fault. The script ended with SIGINT.\n");
});

withOclgrind.each([
  [{ PATH: "" }, "apt install oclgrind"],
  [{ BUN_OPENCL_LIBRARY: "/absent.so" }, "unset BUN_OPENCL_LIBRARY"],
])("with %j it says what to do, and runs nothing", (environment, advice) => {
  project.write("main.ts", 'console.log("ran");');
  const result = project.command(["debug", "main.ts"], environment);
  expect(result).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(advice) });
});
