import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import * as cl from "../../../src/index.ts";
import { scratchFolder } from "../../support/cc.ts";
import { inChild } from "../../support/child.ts";
import { expectError, workbench } from "../../support/core.ts";
import { device, info } from "../../support/device.ts";

const { context } = workbench();
const folder = scratchFolder();
const onPocl = (release = "") =>
  test.if(info.builtInKernels.includes("pocl.add.i8") && info.driverVersion.startsWith(release));

const SOURCE = `kernel void pocl_add_i8(global const char* a, global const char* b, global char* sum) {
  sum[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}`;

function mirror(source, target) {
  mkdirSync(target, { recursive: true });
  for (const name of readdirSync(source)) symlinkSync(`${source}/${name}`, `${target}/${name}`);
}

/**
 * PoCL builds its built-in kernels from a file that its packages leave out, and looks for it from where its library
 * lies. This links the installed PoCL into a folder that has such a file, and gives the library's path there.
 */
async function poclWith(name, source) {
  const [library] = /\S+\/libpocl\.so\S*/.exec(readFileSync("/proc/self/maps", "utf8"));
  const toData = ["../share/pocl", "../../share/pocl"].find((path) => existsSync(`${dirname(library)}/${path}`));
  const libraries = `${folder}/${name}/usr/lib`;
  mirror(dirname(library), libraries);
  mirror(`${dirname(library)}/${toData}`, `${libraries}/${toData}`);
  const file = `${libraries}/${toData}/common_builtin_kernels.cl`;
  rmSync(file, { force: true });
  if (source) await Bun.write(file, source);
  return `${libraries}/${basename(library)}`;
}

function addBytes(cl, launches) {
  const device = cl.unwrap(cl.selectDevice({ platform: 0, type: "cpu" }));
  const context = cl.unwrap(cl.createContext([device]));
  const queue = cl.unwrap(cl.createQueue(context, device));
  const program = cl.createProgramFromBuiltIns(context, [device], ["pocl.add.i8"]);
  if (!program.ok) return program;
  const add = cl.unwrap(cl.createKernel(program.value, "pocl.add.i8"));
  const inputs = [Int8Array.of(1, 2), Int8Array.of(10, -20), new Int8Array(2)];
  const buffers = inputs.map((data) => cl.unwrap(cl.createBufferFrom(context, data)));
  for (const [index, buffer] of buffers.entries()) cl.unwrap(cl.setArgBuffer(add, index, buffer));
  if (!launches) return cl.unwrap(cl.kernelParameters(add)).map(({ kind }) => kind);
  cl.unwrap(cl.enqueueKernel(queue, add, [2]));
  return [...cl.unwrap(cl.mapBuffer(queue, buffers[2], "char")).view];
}

async function addBytesWith(name, source, launches = false) {
  const env = { OCL_ICD_VENDORS: await poclWith(name, source) };
  return (await inChild(addBytes, { env, input: launches })).value;
}

test("one that the device does not list is Unsupported", () => {
  expectError(cl.createProgramFromBuiltIns(context, [device], ["acme.blur"]), "Unsupported", "acme.blur", info.name);
});

onPocl()("one that it lists and cannot build is Unsupported", async () => {
  expectError(await addBytesWith("packaged"), "Unsupported", "pocl.add.i8", "installed");
});

onPocl("6.0")("one that it can build runs without buildProgram", async () => {
  expect(await addBytesWith("whole", SOURCE, true)).toEqual([11, -18]);
});

// Its launch segfaults, from C too.
onPocl("3.1")("PoCL 3.1 makes the kernel", async () => {
  expect(await addBytesWith("whole", SOURCE)).toEqual(["pointer", "pointer", "pointer"]);
});

onPocl("7.1")("PoCL 7.1 loses the kernel's name, which is Unsupported", async () => {
  expectError(await addBytesWith("whole", SOURCE), "Unsupported", "pocl.add.i8");
});
