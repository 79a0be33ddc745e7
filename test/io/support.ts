import { afterAll, expect } from "bun:test";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isOpenCLError } from "../../src/index.ts";
import { PYTHON, PYTHON_ENV } from "../support/python.ts";

/** A folder for one test file, in which Python runs. */
export function makeFolder() {
  const folder = mkdtempSync(join(tmpdir(), "bun-opencl io "));
  afterAll(() => rmSync(folder, { recursive: true }));
  const path = (name) => join(folder, name);
  return {
    folder,
    path,
    bytes: (name) => readFileSync(path(name)),
    write(name, bytes) {
      writeFileSync(path(name), bytes);
      return path(name);
    },
    /** What a script prints. */
    python(script) {
      const stdin = Buffer.from(`import io, json, struct, zipfile, numpy as np\n${script}`);
      const { stdout, stderr } = Bun.spawnSync([PYTHON, "-W", "ignore", "-"], {
        cwd: folder,
        env: PYTHON_ENV,
        stdin,
      });
      expect(stderr.toString()).toBe("");
      return stdout.toString();
    },
  };
}

export const bytesOf = (view) => Buffer.from(view.buffer, view.byteOffset, view.byteLength);

/** Asserts that a promise rejects with an error of this package, whose message has every part. */
export async function expectRejected(promise, kind, ...parts) {
  const error = await promise.then(
    () => "no error",
    (error) => error,
  );
  if (!isOpenCLError(error)) throw error;
  for (const part of parts) expect(error.message).toContain(part);
  expect(error.kind).toBe(kind);
}

/** A .safetensors file with any header. */
export function rawSafetensors(header, data) {
  const json = Buffer.from(typeof header === "string" ? header : JSON.stringify(header));
  return Buffer.concat([bytesOf(BigUint64Array.of(BigInt(json.length))), json, bytesOf(data)]);
}

/** A .safetensors file of `[dtype, shape, typed array]` by name. */
export function safetensorsOf(tensors) {
  let end = 0;
  const header = Object.entries(tensors).map(([name, [dtype, shape, { byteLength }]]) => {
    end += byteLength;
    return [name, { dtype, shape, data_offsets: [end - byteLength, end] }];
  });
  return rawSafetensors(
    Object.fromEntries(header),
    Buffer.concat(Object.values(tensors).map(([, , data]) => bytesOf(data))),
  );
}

/** A .npy file with any header. */
export function rawNpy(header, data = new Uint8Array()) {
  return Buffer.concat([
    Buffer.from("\x93NUMPY\x01\0", "latin1"),
    bytesOf(Uint16Array.of(header.length)),
    Buffer.from(header),
    bytesOf(data),
  ]);
}
