import { open } from "../../../../src/compute/index.ts";
import { CL, query } from "../../../../src/ffi/index.ts";
import { cl as raw } from "../../../../src/ffi/loader.ts";
import { must } from "../kit.ts";

// Each Worker adds a reference to its objects for this thread, which then prints those that have any other left.

const QUERIES = {
  context: ["clGetContextInfo", CL.CONTEXT_REFERENCE_COUNT],
  memory: ["clGetMemObjectInfo", CL.MEM_REFERENCE_COUNT],
};

function isLeaked([name, handle]) {
  const [call, parameter] = QUERIES[name] ?? QUERIES.memory;
  return query(call, [handle], parameter)[0] > 1;
}

if (Bun.isMainThread) {
  for (const ending of ["return", "exit", "throw", "listen", "terminate"]) {
    const worker = new Worker(import.meta.url, { argv: [ending] });
    worker.onerror = () => {};
    const closed = new Promise((resolve) => worker.addEventListener("close", resolve));
    const { handles, sent, heard } = await new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
    });
    if (ending === "terminate") worker.terminate();
    await closed;
    await Bun.sleep(100);
    const { context, ...memory } = handles;
    const leaked = Object.entries(memory)
      .filter(isLeaked)
      .map(([name]) => name);
    for (const handle of Object.values(memory)) raw.clReleaseMemObject(handle);
    if (isLeaked(["context", context])) leaked.push("context");
    console.log(
      ending,
      `[${leaked}]`,
      sent.every((value) => value === 3),
      heard[0],
    );
  }
} else {
  const ending = process.argv[2];
  const gpu = open({ cache: false });
  const [array, spare, host] = [gpu.zeros("int", 2 ** 21), gpu.zeros("int", 1000), gpu.hostArray("int", 100)];
  const image = gpu.image({ width: 4, height: 4 });
  gpu.compile("kernel void set(global int* x) { x[0] = 8; }").kernels.set({ x: array }, { global: 1 });
  const objects = {
    context: gpu.context,
    array: array.buffer,
    spare: spare.buffer,
    image: image.image,
    host: host.buffer,
  };
  const handles = Object.fromEntries(
    Object.entries(objects).map(([name, handle]) => [name, must.retainHandle(handle)]),
  );
  spare.dispose();
  globalThis.kept = [gpu, array, host, image];
  const heard = new Int32Array(new SharedArrayBuffer(4));
  if (ending === "listen") process.on("exit", () => heard.set(array.readSync().subarray(0, 1)));
  await gpu.finish();
  // Memory that has gone to another thread must outlive this one.
  const sent = open()
    .hostArray("int", 2 ** 18)
    .view.fill(3);
  postMessage({ handles, sent, heard }, [sent.buffer]);
  // These never settle.
  if (ending === "exit" || ending === "throw") void [array.read(), gpu.finish()];
  if (ending === "exit") process.exit();
  if (ending === "throw") throw new Error("The Worker's own mistake");
  if (ending === "terminate") setInterval(() => {}, 1000);
}
