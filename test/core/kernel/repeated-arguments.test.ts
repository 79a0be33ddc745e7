import { expect, test } from "bun:test";
import { cl as driver } from "../../../src/ffi/loader.ts";
import * as cl from "../../../src/index.ts";
import { expectInvalid, workbench } from "../../support/core.ts";

// An argument that is set to what it already is does not reach the driver. None of this may show.

const { queue, kernelsOf, upload, download } = workbench();
const kernel = kernelsOf("kernel void store(global float* out, float value) { out[0] = value; }");

function stored(store, out) {
  cl.unwrap(cl.enqueueKernel(queue, store, [1]));
  return download(out, Float32Array)[0];
}

test("the last value counts, whichever way it was set", () => {
  const [store, out] = [kernel("store"), upload(new Float32Array(1))];
  cl.unwrap(cl.setArgBuffer(store, 0, out));
  for (const value of [1, 1, 0, -0, 0, NaN, NaN, 1]) {
    cl.unwrap(cl.setArgFloat(store, 1, value));
    expect(stored(store, out)).toBe(value);
  }
  cl.unwrap(cl.setArgBytes(store, 1, Float32Array.of(2)));
  cl.unwrap(cl.setArgBuffer(store, 0, null));
  cl.unwrap(cl.setArgFloat(store, 1, 1));
  cl.unwrap(cl.setArgBuffer(store, 0, out));
  expect(stored(store, out)).toBe(1);
  cl.unwrap(cl.releaseBuffer(out));
  expectInvalid(cl.setArgBuffer(store, 0, out), "released");
});

test("another library may set arguments through the raw handle", () => {
  const [store, out] = [kernel("store"), upload(new Float32Array(1))];
  cl.unwrap(cl.setArgBuffer(store, 0, out));
  cl.unwrap(cl.setArgFloat(store, 1, 1));
  expect(driver.clSetKernelArg(store.handle, 1, 4, Float32Array.of(2))).toBe(0);
  cl.unwrap(cl.setArgFloat(store, 1, 1));
  expect(stored(store, out)).toBe(1);
});
