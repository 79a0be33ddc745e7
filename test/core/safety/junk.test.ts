import { expect, test } from "bun:test";
import { isolated } from "./isolate.ts";
import { built, cl, device, filled, has, info, kindOf, must, RGBA } from "./kit.ts";

const SOURCE = `
  kernel void k(global int* p, int n, float x, local int* scratch) {}
  #ifdef __IMAGE_SUPPORT__
  kernel void sample(read_only image2d_t image, sampler_t sampler) {}
  #endif`;

/** They take any value, or give no Result. */
const HELPERS = ["ok", "err", "unwrap", "isOpenCLError"];

function throwing() {
  throw new Error("The caller's own mistake");
}

function junkValues(released) {
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();
  const circular = { junk: [] };
  circular.junk.push(circular);
  return [
    Number.NaN,
    -1.5,
    -(2n ** 70n),
    Symbol("junk"),
    "junk\0",
    [Symbol("junk")],
    circular,
    released,
    revoked.proxy,
    new Proxy({}, { get: throwing, ownKeys: throwing, getPrototypeOf: throwing }),
    Object.defineProperty({}, "junk", { get: throwing, enumerable: true }),
  ];
}

/** Arguments that each function accepts, where the device has the feature. */
function validArguments(context) {
  const orNothing = (result) => result.value;
  const queue = must.createQueue(context, device);
  const program = built(context, SOURCE);
  const fresh = () => must.createProgram(context, "kernel void k(int n) {}");
  const [kernel, sample] = ["k", "sample"].map((name) => orNothing(cl.createKernel(program, name)));
  const [buffer, other] = [filled(context, 1024), filled(context, 1024)];
  const newImage = () => orNothing(cl.createImage(context, { format: RGBA, width: 2, height: 2 }));
  const [image, sampler, pipe] = [
    newImage(),
    orNothing(cl.createSampler(context)),
    orNothing(cl.createPipe(context, 4, 4)),
  ];
  const [svm, commands] = [orNothing(cl.createSvm(context, 64)), orNothing(cl.createCommandBuffer(queue))];
  const event = must.enqueueMarker(queue, { event: true });
  const [bytes, callback, { platform }] = [new Uint8Array(16), () => {}, info];
  const wait = { waitFor: [event], event: false };
  const range = { offset: 0, count: 1 };
  const copy = { sourceByteOffset: 0, targetByteOffset: 32, byteSize: 16 };
  const box = { origin: [0, 0], region: [1, 1] };
  const rect = { source: { rowBytePitch: 4 }, target: { byteOrigin: [0] }, ...wait };
  const signal = new AbortController().signal;
  const flags = { access: "readWrite", hostAccess: "readWrite", pinned: false };
  must.setArgBuffer(kernel, 0, buffer);
  must.setArgInt(kernel, 1, 0);
  must.setArgFloat(kernel, 2, 0);
  must.setArgLocal(kernel, 3, 4);
  const rows = {
    "getPlatforms liveHandleCount": [],
    "selectDevice selectDevices": [{ fp64: false, extensions: [], memoryBytes: 1, bound: "memory" }],
    "platformInfo unloadCompiler": [platform],
    getDevices: [platform, "all"],
    getExtensionFunction: [platform, "clIcdGetPlatformIDsKHR"],
    "deviceInfo getHostTimer getDeviceAndHostTimer releaseDevice": [device],
    createSubDevices: [device, { equally: 1 }],
    createContext: [[device], { onError: callback, interopUserSync: false, properties: [] }],
    createContextFromType: [platform, "all", {}],
    "contextInfo createUserEvent releaseContext retainHandle": [context],
    onContextDestroyed: [context, callback],
    createQueue: [context, device, { outOfOrder: false, profiling: false, onDevice: false }],
    "queueInfo flush finish releaseQueue setDefaultDeviceQueue createCommandBuffer": [queue],
    finishAsync: [queue, { signal }],
    "enqueueMarker enqueueBarrier": [queue, wait],
    "eventInfo eventProfile releaseEvent": [event],
    setUserEventStatus: [must.createUserEvent(context), 0],
    onEventStatus: [event, "complete", callback],
    wait: [[event]],
    waitAsync: [[event], { signal }],
    createBuffer: [context, 4, flags],
    createBufferFrom: [context, bytes, flags],
    createSubBuffer: [buffer, 0, 4, "readWrite"],
    "bufferInfo releaseBuffer": [buffer],
    onMemoryDestroyed: [buffer, callback],
    "readBuffer writeBuffer": [queue, buffer, bytes, { offset: 0, ...wait }],
    "readBufferAsync writeBufferAsync": [queue, buffer, bytes, { offset: 0, waitFor: [event], signal }],
    "readBufferF32 readBufferI32": [queue, buffer, 1, { offset: 0 }],
    writeBufferF32: [queue, buffer, Float32Array.of(1), wait],
    writeBufferI32: [queue, buffer, [1], wait],
    copyBuffer: [queue, buffer, other, { ...copy, ...wait }],
    fillBuffer: [queue, buffer, bytes, { ...range, ...wait }],
    "readBufferRect writeBufferRect": [queue, buffer, bytes, [4, 2], rect],
    copyBufferRect: [queue, buffer, other, [4, 2], rect],
    migrateMemory: [queue, [buffer], { toHost: false, discard: false, ...wait }],
    mapBuffer: [queue, other, "int", { ...range, access: "read" }],
    unmap: [must.mapBuffer(queue, filled(context, 4), "int"), wait],
    getImageFormats: [context, "image2d", "readWrite"],
    createImage: [context, { format: RGBA, width: 2, height: 2, data: bytes }, flags],
    "imageInfo releaseImage": [image],
    "readImage writeImage": [queue, image, bytes, { ...box, ...wait }],
    fillImage: [queue, image, [1, 2, 3, 4], { ...box, ...wait }],
    copyImage: [queue, image, newImage(), { ...box, targetOrigin: [1, 1], ...wait }],
    copyImageToBuffer: [queue, image, buffer, { ...box, byteOffset: 0 }],
    copyBufferToImage: [queue, buffer, image, { ...box, byteOffset: 0 }],
    mapImage: [queue, newImage(), { ...box, access: "read" }],
    createSampler: [context, { normalized: false, addressing: "clamp", filter: "nearest" }],
    "samplerInfo releaseSampler": [sampler],
    createPipe: [context, 4, 4],
    "pipeInfo releasePipe": [pipe],
    createSvm: [context, 4, { sharing: "coarse", access: "readWrite" }],
    copySvm: [queue, svm, svm, copy],
    fillSvm: [queue, svm, bytes, range],
    migrateSvm: [queue, [svm], wait],
    mapSvm: [queue, orNothing(cl.createSvm(context, 4)), "int", range],
    releaseSvm: [svm],
    createProgram: [context, SOURCE],
    createProgramFromBinaries: [context, must.getProgramBinaries(program), { raw: false }],
    createProgramFromBuiltIns: [context, [device], ["missing"]],
    createProgramFromIL: [context, bytes],
    setSpecializationConstant: [program, 0, true],
    "buildProgram buildProgramAsync": [fresh(), [device], ""],
    compileProgram: [fresh(), [device], "", { "a.h": "" }],
    linkProgram: [context, [device], [program], ""],
    getProgramBinaries: [program, { raw: false }],
    "programInfo createKernels releaseProgram": [program],
    programBuildInfo: [program, device],
    createKernel: [program, "k"],
    "kernelInfo kernelParameters cloneKernel releaseKernel": [kernel],
    kernelWorkGroupInfo: [kernel, device],
    kernelSubGroupInfo: [kernel, device, [1], 1],
    setArgBuffer: [kernel, 0, buffer],
    setArgInt: [kernel, 1, 1],
    setArgFloat: [kernel, 2, 1],
    setArgValue: [kernel, 1, 1, "int"],
    setArgBytes: [kernel, 1, Int32Array.of(1)],
    setArgLocal: [kernel, 3, 4],
    setArgImage: [sample, 0, image],
    setArgSampler: [sample, 1, sampler],
    setArgPipe: [kernel, 0, pipe],
    setArgQueue: [kernel, 0, queue],
    setArgSvm: [kernel, 0, svm, 0],
    setIndirectSvm: [kernel, [svm]],
    enqueueKernel: [queue, kernel, [1], [1], { offset: [0], ...wait }],
    enqueueNativeKernel: [queue, 0, { buffers: [buffer], data: bytes }],
    recordKernel: [commands, kernel, [1], [1], { offset: [0] }],
    recordCopy: [commands, buffer, other, copy],
    recordFill: [commands, buffer, bytes, range],
    enqueueCommandBuffer: [commands, wait],
    "commandBufferInfo releaseCommandBuffer": [commands],
  };
  return new Map(Object.entries(rows).flatMap(([names, args]) => names.split(" ").map((name) => [name, args])));
}

/** Copies of `value` in which one part, at any depth, is `junk`; each with the path of that part. */
function* spoiled(value, junk) {
  if (!Array.isArray(value) && value?.constructor !== Object) return;
  for (const [key, part] of Object.entries(value)) {
    const withPart = (replacement) =>
      Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: replacement });
    yield [key, withPart(junk)];
    for (const [path, inner] of spoiled(part, junk)) yield [`${key}.${path}`, withPart(inner)];
  }
}

isolated("junk in any position is an Err", import.meta.path, () => {
  const context = must.createContext([device]);
  const table = validArguments(context);
  const released = filled(context, 4);
  must.releaseBuffer(released);
  const junk = junkValues(released);

  test("every exported function is covered", () => {
    expect([...table.keys(), ...HELPERS].sort()).toEqual(Object.keys(cl).sort());
  });

  test.each([...table.keys()])("%s", async (name) => {
    const before = must.liveHandleCount();
    const accepted = [];
    for (const [index, value] of junk.entries()) {
      for (const [path, args] of spoiled(table.get(name), value)) {
        const isFloat = name === "setArgFloat" && path === "2" && typeof value === "number";
        const isHarmless =
          value === released && (name === "releaseBuffer" || (name === "compileProgram" && path === "3"));
        if (isFloat || isHarmless) continue;
        const result = await cl[name](...args);
        if (result.ok || !cl.isOpenCLError(result.error) || result.error.kind === "Internal")
          accepted.push(`junk ${index} at ${path}`);
      }
    }
    expect(accepted).toEqual([]);
    expect(must.liveHandleCount()).toBeLessThanOrEqual(before);
  });

  test("so is a missing first argument, or null", async () => {
    for (const [name, args] of table) {
      if (args.length === 0 || name.startsWith("select")) continue;
      expect([name, (await cl[name]()).ok, (await cl[name](...args.map(() => null))).ok]).toEqual([name, false, false]);
    }
  });

  test("so is an argument too many", async () => {
    const accepted = [];
    for (const [name, args] of validArguments(must.createContext([device]))) {
      const { error } = await cl[name](...args, { more: true });
      if (name !== "liveHandleCount" && !error?.message.includes(`takes only ${args.length}.`)) accepted.push(name);
    }
    expect(accepted).toEqual([]);
  });

  test("so is an object of another kind in the place of options", async () => {
    const accepted = [];
    const others = [
      new Uint8Array(0),
      new ArrayBuffer(0),
      Promise.resolve({}),
      new Map(),
      context,
      AbortSignal.any([]),
    ];
    for (const [name, args] of table) {
      for (const [index, value] of args.entries()) {
        for (const other of value?.constructor === Object ? others : []) {
          const kind = kindOf(await cl[name](...args.with(index, other)));
          if (kind !== "InvalidArgument" && kind !== "Unsupported") accepted.push(name);
        }
      }
    }
    expect([...new Set(accepted)]).toEqual([]);
  });

  test("without the junk, the calls succeed", async () => {
    const needsMore = /^release|Pipe|pipe|Timer|BuiltIns|IL$|Specialization|link|Native|DeviceQueue|ArgQueue|Profile/;
    const optional = /Svm|[cC]ommandBuffer|^record|SubDevices|SubGroup|clone|ContextDestroyed|Extension|retain|unload/;
    const failed = [];
    for (const [name, args] of table) {
      if (needsMore.test(name) || optional.test(name) || (!has.images && /image|sampler/i.test(name))) continue;
      const result = await cl[name](...args);
      if (!result.ok) failed.push(`${name}: ${result.error.message}`);
    }
    expect(failed).toEqual([]);
  });
});
