import { describe, expect, test } from "bun:test";
import * as cl from "../../../src/index.ts";
import { expectError, expectInvalid, iota, workbench } from "../../support/core.ts";
import { info } from "../../support/device.ts";

const { unwrap } = cl;
const { context, queue, own, upload, download, kernelsOf } = workbench();

test.if(!info.pipeSupport)("a device without pipes says so", () => {
  expectError(cl.createPipe(context, 4, 16), "Unsupported", "pipes", info.name);
});

describe.if(info.pipeSupport === true)("pipes", () => {
  const kernel = kernelsOf(
    `kernel void produce(write_only pipe int out) { int value = get_global_id(0); write_pipe(out, &value); }
     kernel void consume(read_only pipe int in, global int* out) { int value; if (read_pipe(in, &value) == 0) out[value] = value; }`,
    "-cl-std=CL2.0",
  );

  test("carry packets from one kernel to another", () => {
    const [pipe, out] = [own(cl.createPipe(context, 4, 16)), upload(new Int32Array(8).fill(-1))];
    const [produce, consume] = [kernel("produce"), kernel("consume")];
    unwrap(cl.setArgPipe(produce, 0, pipe));
    unwrap(cl.setArgPipe(consume, 0, pipe));
    unwrap(cl.setArgBuffer(consume, 1, out));
    unwrap(cl.enqueueKernel(queue, produce, [8]));
    unwrap(cl.enqueueKernel(queue, consume, [8]));
    expect(download(out)).toEqual(iota(8));
    expect(unwrap(cl.pipeInfo(pipe))).toMatchObject({
      memoryType: "pipe",
      packetByteSize: 4,
      maxPackets: 16,
      pipeProperties: [],
    });
  });

  test("are checked, as sizes and as arguments", () => {
    const [pipe, consume] = [own(cl.createPipe(context, 4, 16)), kernel("consume")];
    expectInvalid(cl.createPipe(context, 0, 1), "packetByteSize is 0");
    expectInvalid(cl.createPipe(context, 4, 0), "maxPackets is 0");
    expectInvalid(cl.setArgBuffer(consume, 0, upload(new Int32Array(1))), "setArgPipe");
    expectInvalid(cl.setArgPipe(consume, 1, pipe), "setArgBuffer");
    expectInvalid(cl.setArgPipe(consume, 0, own(cl.createPipe(context, 1, 16))), "packets of 4 bytes");
    unwrap(cl.releasePipe(pipe));
    expectInvalid(cl.pipeInfo(pipe), "released");
  });
});
