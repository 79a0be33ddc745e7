import { expect, test } from "bun:test";
import { seal, unseal } from "../../../src/core/program/binary-format.ts";

// Users store sealed binaries, so this file must open in every later release. Never regenerate it.
const stored = await Bun.file(`${import.meta.dir}/../../fixtures/sealed-v1.bin`).bytes();

const pointer = {
  name: "x",
  typeName: "real*",
  addressSpace: "global",
  access: "none",
  qualifiers: ["const"],
  kind: "pointer",
  type: "float",
  byteSize: 4,
};
const label = { platform: "Example", product: "executable", parameters: [["scale", [pointer, { kind: "value" }]]] };
const binary = Uint8Array.of(0, 1, 2, 253, 254, 255);

test("version 1 is read, at any offset in memory", () => {
  expect(unseal("bytes", stored)).toEqual({ label, binary });
  expect(unseal("bytes", Uint8Array.of(9, ...stored).subarray(1))).toEqual({ label, binary });
});

test("version 1 is written, byte for byte", () => {
  expect(seal(label, binary)).toEqual(stored);
});

test("any changed byte and any cut is noticed", () => {
  for (const [index, byte] of stored.entries()) {
    expect(() => unseal("bytes", stored.with(index, byte ^ 0x10))).toThrow(/^bytes is /);
    expect(() => unseal("bytes", stored.subarray(0, index))).toThrow(/^bytes is /);
  }
});

test("a later version asks for a later release, not for raw loading", () => {
  expect(() => unseal("bytes", stored.with(6, 2))).toThrow(/version 2.*newer release/);
});
