import { expect, test } from "bun:test";
import { CL } from "../../../src/ffi/constants.ts";
import { STATUS } from "../../../src/ffi/status.ts";
import { info, platformName, queuesRecover, version } from "../../support/device.ts";
import { NVIDIA_WORKAROUNDS } from "../../support/quirks.ts";
import { standInDrivers } from "../../support/stand-in.ts";
import { runBun } from "../safety/isolate.ts";

// CI has no NVIDIA GPU. Here a stand-in gives the real driver one of NVIDIA's faults, and the same work runs twice:
// with the workaround it must be right, and without it the fault must show.

const KERNEL_PROGRAM = 0x1194;
/** Some workarounds poll for commands to end, which on Oclgrind happens only inside a wait. */
const canPoll = platformName !== "Oclgrind";
const driverWith = standInDrivers();

/** Runs `work(cl, { context, device, queue })`, whose `cl` unwraps each Result. Gives its values or its errors. */
function withAndWithout(quirk, changes, work, others = {}) {
  const run = driverWith(changes);
  const script = `async (api) => {
    const cl = new Proxy(api, { get: (_, name) => (...args) => api.unwrap(api[name](...args)) });
    const device = cl.selectDevice();
    const context = cl.createContext([device]);
    try {
      return await (${work})(cl, { context, device, queue: cl.createQueue(context, device) });
    } catch (error) {
      return error.kind;
    }
  }`;
  const crash = ({ message }) => /The driver crashed: (.*)/.exec(message)?.[1] ?? message;
  return Promise.all([true, false].map((isOn) => run(script, { quirks: { ...others, [quirk]: isOn } }).catch(crash)));
}

test.if(info.maxMemAllocSize > 2 ** 32 + 16)("a fill past 4 GiB does not wrap round", async () => {
  const changes = { clEnqueueFillBuffer: { before: "a4 = (unsigned)a4;" } };
  const results = await withAndWithout("fillsIn32Bits", changes, (cl, { context, queue }) => {
    const buffer = cl.createBuffer(context, 2 ** 32 + 16);
    const offsets = [0, 2 ** 30];
    for (const offset of offsets) cl.writeBufferI32(queue, buffer, [0], { offset });
    cl.fillBuffer(queue, buffer, Int32Array.of(7), { offset: 2 ** 30 });
    return offsets.map((offset) => cl.readBufferI32(queue, buffer, 1, { offset })[0]).join();
  });
  expect(results).toEqual(["0,7", "7,0"]);
});

test("a copy of a 1D array's later layers is refused with a reason", async () => {
  const changes = { clEnqueueCopyImageToBuffer: { before: `if (((long*)a4)[1] > 1) return ${STATUS.INVALID_VALUE};` } };
  const results = await withAndWithout("copiesFirstLayerOnly", changes, (cl, { context, queue }) => {
    const image = cl.createImage(context, { format: { order: "rgba", type: "unormInt8" }, width: 2, layers: 2 });
    cl.copyImageToBuffer(queue, image, cl.createBuffer(context, 16));
  });
  expect(results).toEqual(["Unsupported", "OpenCLError"]);
});

test("a queue that has waited for a user event gets no migration", async () => {
  const changes = {
    globals: "static int hasWaited;",
    clCreateUserEvent: "hasWaited = 1;",
    clEnqueueMigrateMemObjects: 'if (hasWaited) fault("migration");',
  };
  const results = await withAndWithout("crashesOnDeferredMigration", changes, (cl, { context, queue }) => {
    const [buffer, gate] = [cl.createBufferFrom(context, Int32Array.of(5)), cl.createUserEvent(context)];
    cl.enqueueMarker(queue, { waitFor: [gate] });
    cl.setUserEventStatus(gate, 0);
    cl.migrateMemory(queue, [buffer]);
    return cl.readBufferI32(queue, buffer, 1)[0];
  });
  expect(results).toEqual([5, "migration"]);
});

test("overlapping sub-buffers reach the driver newest first", async () => {
  const changes = {
    globals: "static long made[2]; static int count;",
    clCreateSubBuffer: "made[count++] = result;",
    clReleaseMemObject: `if (count == 2 && a0 == made[0]) fault("oldest first");
      if (count > 0 && a0 == made[count - 1]) count--;`,
    clFinish: 'if (count > 0) fault("leak");',
  };
  const results = await withAndWithout("freesNewestSubBufferFirst", changes, (cl, { context, queue }) => {
    const whole = cl.createBuffer(context, 64);
    for (const part of [32, 16].map((size) => cl.createSubBuffer(whole, 0, size))) cl.releaseBuffer(part);
    cl.finish(queue);
    return "released";
  });
  expect(results).toEqual(["released", "oldest first"]);
});

test.if(version >= 3)("a context's destructor callback is kept from the driver, and still fires", async () => {
  const changes = { clSetContextDestructorCallback: 'fault("callback");' };
  const results = await withAndWithout("hangsAfterContextCallback", changes, async (cl, { context, queue }) => {
    let isDestroyed = false;
    cl.onContextDestroyed(context, () => {
      isDestroyed = true;
    });
    cl.releaseQueue(queue);
    cl.releaseContext(context);
    while (!isDestroyed) await Bun.sleep(5);
    return "destroyed";
  });
  expect(results).toEqual(["destroyed", "callback"]);
});

test("a kernel without parameters builds, and the others keep their types", async () => {
  const changes = {
    globals: "static long parameterless;",
    clCreateProgramWithSource: 'if (strstr(*(char**)a2, "none()")) parameterless = result;',
    clBuildProgram: {
      before: `if (a0 == parameterless && strstr((char*)a3, "-cl-kernel-arg-info")) fault("parameterless");`,
    },
    // Some drivers have the info without the option. NVIDIA does not.
    clGetKernelArgInfo: {
      before: `long program;
        ((long (*)(long, long, long, void*, long))real("clGetKernelInfo"))(a0, ${KERNEL_PROGRAM}, 8, &program, 0);
        if (program == parameterless) return ${STATUS.KERNEL_ARG_INFO_NOT_AVAILABLE};`,
    },
  };
  const results = await withAndWithout("needsKernelParameters", changes, (cl, { context, device }) => {
    const program = cl.createProgram(context, "kernel void none() {} kernel void some(uint n) {}");
    cl.buildProgram(program, [device]);
    return cl.kernelParameters(cl.createKernel(program, "some"))[0].typeName;
  });
  expect(results).toEqual(["uint", "parameterless"]);
});

test("the memory of a command that waited for a user event is kept until it has ended", async () => {
  // Every command seems to run until clFinish.
  const changes = {
    globals: "static long inUse;",
    clEnqueueFillBuffer: "inUse = a1;",
    clGetEventInfo: `if (inUse && (int)a1 == ${CL.EVENT_COMMAND_EXECUTION_STATUS}) *(int*)a3 = ${CL.RUNNING};`,
    clReleaseMemObject: 'if (a0 == inUse) fault("early release");',
    clFinish: "inUse = 0;",
  };
  const results = await withAndWithout("needsObjectsUntilDone", changes, async (cl, { context, queue }) => {
    const [gate, before] = [cl.createUserEvent(context), cl.liveHandleCount()];
    const buffer = cl.createBuffer(context, 4);
    cl.fillBuffer(queue, buffer, Int32Array.of(1), { waitFor: [gate] });
    cl.releaseBuffer(buffer);
    cl.setUserEventStatus(gate, 0);
    await Bun.sleep(30);
    cl.finish(queue);
    while (cl.liveHandleCount() > before) await Bun.sleep(5);
    return "released";
  });
  expect(results).toEqual(["released", "early release"]);
});

test.if(canPoll && queuesRecover)("a command does not share the failure of the one before it", async () => {
  // The fill seems to fail only once its status has been asked for a few times.
  const changes = {
    globals: "static long doomed; static int polls;",
    // Intel's workaround enqueues fills of one byte around it.
    clEnqueueFillBuffer: "if (a3 == 4) doomed = *(long*)a8;",
    clSetUserEventStatus: "polls = 20;",
    clGetEventInfo: `if (a0 == doomed && (int)a1 == ${CL.EVENT_COMMAND_EXECUTION_STATUS} && polls > 0 && polls--)
      *(int*)a3 = ${CL.SUBMITTED};`,
    clEnqueueReadBuffer: { before: 'if (polls > 0) fault("shared failure");' },
  };
  const work = (cl, { context, device }) => {
    const queue = cl.createQueue(context, device, { outOfOrder: true });
    const [buffer, gate] = [cl.createBufferFrom(context, Int32Array.of(5)), cl.createUserEvent(context)];
    cl.fillBuffer(queue, buffer, Int32Array.of(1), { waitFor: [gate] });
    cl.setUserEventStatus(gate, -1);
    return cl.readBufferI32(queue, buffer, 1)[0];
  };
  const others = { needsObjectsUntilDone: true };
  expect(await withAndWithout("failsUnrelatedCommands", changes, work, others)).toEqual([5, "shared failure"]);
});

const LAUNCHES = {
  globals: "static long launched; static int extraReferences, isFollowed;",
  clEnqueueNDRangeKernel: "launched = a1; isFollowed = 0;",
  clEnqueueMarkerWithWaitList: "isFollowed = 1;",
  clRetainKernel: "extraReferences++;",
  clReleaseKernel: `if (a0 == launched && extraReferences-- == 0) {
    if (!isFollowed) fault("early release");
    launched = 0;
  }`,
  // This shows the test whether the kernel still exists.
  clGetContextInfo: `if (a3 && (int)a1 == ${CL.CONTEXT_REFERENCE_COUNT}) *(int*)a3 = launched ? 2 : 1;`,
};

test.if(canPoll).each([
  ["the kernel", "[kernel, other]"],
  ["its queue", "[other, kernel]"],
])("after a user event, a kernel outlasts its launch, if %s is released first", async (_, order) => {
  const work = `async (cl, { context, device, queue }) => {
    const program = cl.createProgram(context, "kernel void idle(int n) {}");
    cl.buildProgram(program, [device]);
    const gate = cl.createUserEvent(context);
    const gated = cl.enqueueMarker(queue, { waitFor: [gate], event: true });
    cl.setUserEventStatus(gate, 0);
    const before = cl.liveHandleCount();
    const [kernel, other] = [cl.createKernel(program, "idle"), cl.createQueue(context, device)];
    cl.setArgInt(kernel, 0, 0);
    cl.enqueueKernel(other, kernel, [1], [1], { waitFor: [gated] });
    const counts = ${order}.map((object) => {
      object[Symbol.dispose]();
      return cl.liveHandleCount() - before;
    });
    while (cl.contextInfo(context).referenceCount > 1) await Bun.sleep(5);
    return counts;
  }`;
  // PoCL's workaround puts a marker on a queue that is still busy, which would hide the fault.
  const results = await withAndWithout("crashesOnEarlyKernelRelease", LAUNCHES, work, {
    abortsOnBinaryWhileRunning: false,
  });
  expect(results).toEqual([[1, 0], "early release"]);
});

test.if(canPoll)("with all of them on, the tests of events and lifetimes pass", async () => {
  const files = ["queue/event", "safety/user-events", "safety/lifetimes"].map((name) => `test/core/${name}.test.ts`);
  await runBun(["test", ...files], { env: { SAFETY_ISOLATED: "1", TEST_QUIRKS: JSON.stringify(NVIDIA_WORKAROUNDS) } });
});
