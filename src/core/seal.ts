import { invalid } from "../errors.ts";
import type { KernelParameter } from "./parameters.ts";

// A driver's binary in a checksummed envelope, because PoCL segfaults on a damaged one. Users store these, so every
// later release reads this format:
//
//   "BUNCL", 0, version 1 (16 bits) | SHA-256 of the rest | the label's length (32 bits) | the label, as JSON | the binary

const PREFIX = Uint8Array.of(66, 85, 78, 67, 76, 0, 1, 0);
const BODY_START = PREFIX.length + 32;

export interface Label {
  /** The platform's name. Another vendor's driver cannot be trusted to refuse the binary. */
  readonly platform: string;
  readonly product: "object" | "library" | "executable";
  /** By kernel name. Intel's driver forgets them in a binary. */
  readonly parameters: readonly (readonly [string, readonly KernelParameter[]])[];
}

function digest(body: Uint8Array): Uint8Array {
  return Bun.CryptoHasher.hash("sha256", body);
}

export function seal(label: Label, binary: Uint8Array): Uint8Array {
  const json = Buffer.from(JSON.stringify(label));
  const body = Buffer.concat([new Uint8Array(Uint32Array.of(json.length).buffer), json, binary]);
  return new Uint8Array(Buffer.concat([PREFIX, digest(body), body]));
}

export function unseal(name: string, sealed: Uint8Array): { label: Label; binary: Uint8Array } {
  if (Buffer.compare(sealed.subarray(0, PREFIX.length), PREFIX) !== 0) {
    throw invalid(name, sealed, "a binary from getProgramBinaries (for another tool's binary, pass { raw: true })");
  }
  const body = sealed.subarray(BODY_START);
  if (Buffer.compare(sealed.subarray(PREFIX.length, BODY_START), digest(body)) !== 0) {
    throw invalid(name, sealed, "a binary that matches its checksum. This one is damaged: build the source again");
  }
  const labelEnd = 4 + new DataView(body.buffer, body.byteOffset).getUint32(0, true);
  return { label: JSON.parse(new TextDecoder().decode(body.subarray(4, labelEnd))), binary: body.subarray(labelEnd) };
}
