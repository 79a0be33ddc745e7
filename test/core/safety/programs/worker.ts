import { cl as raw } from "../../../../src/ffi/loader.ts";
import { contents, device, filled, isAll, must } from "../kit.ts";
import { leaveWorkPending } from "./pending.ts";

// Workers end with work pending. Only then does the driver get to call back.

if (Bun.isMainThread) {
  const context = must.createContext([device]);
  for (const ending of ["terminate", "exit", "throw"]) {
    const worker = new Worker(import.meta.url, { argv: [ending] });
    worker.onerror = () => {};
    const closed = new Promise((resolve) => worker.addEventListener("close", resolve));
    const { gate, watched } = await new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
    });
    if (ending === "terminate") worker.terminate();
    else worker.postMessage(ending);
    await closed;
    await Bun.sleep(50);
    Bun.gc(true);
    const bystanders = Array.from({ length: 64 }, () => new Uint8Array(2 ** 16));
    raw.clSetUserEventStatus(gate, 0);
    raw.clReleaseMemObject(watched);
    const works = isAll(contents(must.createQueue(context, device), filled(context, 64, 7)), 7);
    console.log(ending, works && bystanders.every((bytes) => isAll(bytes, 0)));
  }
} else {
  self.onmessage = ({ data }) => {
    if (data === "exit") process.exit();
    throw new Error("The Worker's own mistake");
  };
  postMessage(leaveWorkPending());
}
