import { afterAll, expect } from "bun:test";
import { runtimeOf } from "../../src/compute/device.ts";
import { readBuffer, unwrap } from "../../src/index.ts";
import { SCALARS } from "../../src/layout/elements.ts";
import { info } from "../support/device.ts";
import { openForTests } from "../support/gpu.ts";
import { failOnFindings } from "./oclgrind.ts";
import { setTarget, TARGETS, targetOf } from "./targets.ts";

/** A GPU's single-pass kernels without their PTX, and the same with every wait given up at once. */
const LOOK_BACK_TARGETS = {
  "look-back": { ...TARGETS.portable, maxSpins: 100 },
  impatient: { ...TARGETS.portable, maxSpins: 0 },
};

/** Without PTX, those kernels need atomics of 64 bits. */
export const canLookBack = info.extensions.includes("cl_khr_int64_base_atomics");

/** Opens the device in its own target, and unless OWN_TARGET_ONLY is set, again in each other that it can run. */
export function setUp({ lookBack = false } = {}) {
  // Without the pool, an array ends where its allocation does, so Oclgrind sees an access past it.
  const open = (options = {}) => {
    const gpu = openForTests({ pool: false, ...options });
    afterAll(() => gpu.dispose());
    return gpu;
  };
  const gpu = open();
  const own = targetOf(gpu);
  const others = {
    serial: TARGETS.serial,
    portable: TARGETS.portable,
    ...(lookBack && canLookBack && LOOK_BACK_TARGETS),
    ...(lookBack && own.ptx && { impatient: { ...own, maxSpins: 0 } }),
  };
  const targets = [["own", gpu]];
  for (const [name, target] of Object.entries(process.env.OWN_TARGET_ONLY ? {} : others)) {
    if (Object.entries(target).every(([key, value]) => own[key] === value)) continue;
    const other = open();
    setTarget(other, target);
    targets.push([name, other]);
  }
  const simulated = /oclgrind/i.test(gpu.info.name);
  if (simulated) failOnFindings();
  const has = (type) =>
    type === "half" || type === "double"
      ? gpu.info.extensions.includes(type === "half" ? "cl_khr_fp16" : "cl_khr_fp64")
      : true;

  /** 0, 1, a prime, both sides of each edge, and, where kernels run at full speed, a prime past all of them. */
  const lengths = (...edges) => [
    0,
    1,
    37,
    ...edges.flatMap((edge) => [edge - 1, edge, edge + 1]),
    ...(simulated ? [] : [300_007]),
  ];
  return { gpu, targets, simulated, has, lengths, open };
}

/** The ways in which a call can run: at once, with its scope, and after builds on other threads. */
export const CONTEXTS = [
  ["outside a scope", (_, work) => work()],
  ["in a scope", (gpu, work) => gpu.scope(work)],
  ["in prepare", (gpu, work) => gpu.prepare(work)],
];

/** Seeded elements: any bits for an integer type, and within [-1, 1) for a floating one. */
export function sample(type, length, seed = 1) {
  const values = new SCALARS[type].array(length);
  const next = generator(seed + length);
  if (SCALARS[type].range === undefined) return values.map(() => next() / 2 ** 31 - 1);
  return anyBits(type, length, seed);
}

/** Seeded elements of any bits, which for floats include subnormals and NaNs of both signs. */
export function anyBits(type, length, seed = 1) {
  const next = generator(seed + length);
  const bytes = new Uint8Array(length * SCALARS[type].byteSize).map(() => next() >>> 24);
  return new SCALARS[type].array(bytes.buffer);
}

function generator(seed) {
  let count = 0;
  return () => Bun.hash.xxHash32(`${count++}`, seed);
}

export function arrayOf(type, values) {
  const { array, byteSize, range } = SCALARS[type];
  return array.from(Array.from(values, range && byteSize === 8 ? BigInt : Number));
}

/** Reads an array, frees it, and names the first element that differs: a diff of all of them would take minutes. */
export async function expectElements(array, expected, isClose = Object.is) {
  using result = array;
  const actual = await result.read();
  expect(actual.length).toBe(expected.length);
  const at = actual.findIndex((value, i) => !isClose(value, expected[i], i));
  expect(at < 0 ? "" : `element ${at} of ${actual.length} is ${actual[at]}, not ${expected[at]}`).toBe("");
}

/** What an array that starts its buffer holds, read through the functional API, which knows nothing of faults. */
export function memoryOf({ gpu, buffer, type, length }) {
  const values = new SCALARS[type].array(length);
  unwrap(readBuffer(gpu.queue, buffer, values));
  return [...values];
}

/** The error that a call throws or rejects with. */
export async function errorOf(call) {
  try {
    await call();
  } catch (error) {
    return error;
  }
  throw new Error("The call succeeded.");
}

export async function expectRefusal(call, message, kind = "InvalidArgument") {
  const error = await errorOf(call);
  expect(error.message).toMatch(message);
  expect(error.kind).toBe(kind);
}

/** A set that gathers the source of each generated program that the device uses from now on. */
export function sourcesUsedBy(gpu) {
  const { programs } = runtimeOf(gpu);
  const [sources, noteUse] = [new Set(), programs.noteUse.bind(programs)];
  programs.noteUse = (entry) => {
    sources.add(entry.source);
    noteUse(entry);
  };
  return sources;
}
