import { ptr } from "bun:ffi";
import { expect, test } from "bun:test";
import { bytesOf, cString, decodeString, decodeWords, pointersTo, propertyList, words } from "../../src/ffi/marshal.ts";
import { statusError } from "../../src/ffi/status.ts";

test("words are 64-bit integers, up to 2^53", () => {
  const values = [0, 1, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 32 + 1, 2 ** 47 + 12345, Number.MAX_SAFE_INTEGER];
  expect([...new BigUint64Array(words(values).buffer)]).toEqual(values.map(BigInt));
  expect(decodeWords(bytesOf(BigUint64Array.from(values, BigInt)))).toEqual(values);
  expect(words([])).toBeNull();
});

test("a property list ends in zero, and keeps all 64 bits", () => {
  expect([...new BigUint64Array(propertyList([0x1084, 2n ** 64n - 1n]).buffer)]).toEqual([0x1084n, 2n ** 64n - 1n, 0n]);
});

test("strings are UTF-8 up to the first NUL", () => {
  expect([...cString("é")]).toEqual([0xc3, 0xa9, 0]);
  expect(decodeString(Uint8Array.of(0xc3, 0xa9, 0, 65))).toBe("é");
  expect(decodeString(Uint8Array.of(65, 66))).toBe("AB");
});

test("a pointer to a small typed array stays true", () => {
  const small = new Uint8Array(8);
  const [address, none] = decodeWords(bytesOf(pointersTo([small, new Uint8Array(0)])));
  const part = small.subarray(4);
  Bun.gc(true);
  expect([ptr(small), ptr(part), none]).toEqual([address, address + 4, 0]);
});

test("a status becomes an error that names it and the call", () => {
  expect(statusError(-54, "clX")).toMatchObject({
    kind: "OpenCLError",
    code: -54,
    codeName: "CL_INVALID_WORK_GROUP_SIZE",
    call: "clX",
    message: "clX failed with CL_INVALID_WORK_GROUP_SIZE (-54).",
  });
  expect(statusError(-9999, "clX")).toMatchObject({ code: -9999, codeName: "UNKNOWN_STATUS_9999" });
  expect([-4, -6].map((code) => statusError(code, "clX").kind)).toEqual(["OutOfMemory", "OutOfMemory"]);
});
