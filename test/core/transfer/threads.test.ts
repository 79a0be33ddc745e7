import { expect, test } from "bun:test";
import { scratchFolder } from "../../support/cc.ts";
import { inChild } from "../../support/child.ts";
import { info } from "../../support/device.ts";
import { runBun } from "../safety/isolate.ts";

const MIB = 2 ** 20;
const program = `${import.meta.dir}/in-workers.ts`;
const folder = scratchFolder();
const FORCED = { BUN_OPENCL_TRANSFER_THREADS: "3" };

/** How many driver calls a blocking write of each size makes, once any threads have started. */
async function writesFor(env, sizes) {
  const { value, stderr } = await inChild(
    async (cl, sizes) => {
      const device = cl.unwrap(cl.selectDevice());
      const context = cl.unwrap(cl.createContext([device]));
      const queue = cl.unwrap(cl.createQueue(context, device));
      const buffer = cl.unwrap(cl.createBuffer(context, 2 ** 25));
      const first = cl.writeBuffer(queue, buffer, new Uint8Array(2 ** 25));
      await Bun.sleep(500);
      for (const size of sizes) {
        console.error("next");
        cl.writeBuffer(queue, buffer, new Uint8Array(size));
      }
      return first.error;
    },
    { env: { ...env, BUN_OPENCL_DEBUG: "1" }, input: sizes },
  );
  if (value) throw value;
  return stderr
    .split("next\n")
    .slice(1)
    .map((log) => log.match(/clEnqueueWriteBuffer/g).length);
}

// Oclgrind moves any transfer in one chunk.
const chunks = /oclgrind/i.test(info.name) ? 1 : 4;

test("only a large transfer to a device with memory of its own is staged, unless the variable says otherwise", async () => {
  const isDiscrete = info.deviceType !== "cpu" && !info.hostUnifiedMemory;
  expect(await writesFor({ BUN_OPENCL_TRANSFER_THREADS: "" }, [MIB, 8 * MIB])).toEqual([1, isDiscrete ? chunks : 1]);
  expect(await writesFor(FORCED, [MIB, 8 * MIB])).toEqual([1, chunks]);
  expect(await writesFor({ BUN_OPENCL_TRANSFER_THREADS: "0" }, [8 * MIB])).toEqual([1]);
  await expect(writesFor({ BUN_OPENCL_TRANSFER_THREADS: "many" }, [])).rejects.toThrow(/"many"; expected a number/);
});

test("Workers have threads too, may be terminated while those copy, and leave none behind", async () => {
  expect(JSON.parse(await runBun([program], { env: FORCED }))).toEqual({ hadThreads: true, intact: true, left: 0 });
});

test("a compiled executable has threads, and they do not keep it alive", async () => {
  const executable = `${folder}/copy`;
  const entry = `${executable}.ts`;
  await Bun.write(
    entry,
    `import { copyBytes, copyThreads, prepareCopyThreads } from ${JSON.stringify(`${import.meta.dir}/../../../src/ffi/copy-threads.ts`)};
    prepareCopyThreads();
    while (copyThreads() === "unready") await Bun.sleep(1);
    const to = new Uint8Array(2 ** 22);
    copyBytes(to, new Uint8Array(to.length).fill(5), 4);
    const copied = performance.now();
    process.on("exit", () => console.log(copyThreads(), to.at(-1), performance.now() - copied < 1000));`,
  );
  await runBun(["build", "--compile", "--minify", entry, "--outfile", executable], { cwd: folder });
  expect(await Bun.$`${executable}`.text()).toBe("ready 5 true\n");
});
