import { invalid } from "../../errors.ts";
import type { KernelParameter } from "./parameters.ts";

// A driver's binary in a checksummed envelope, because PoCL segfaults on a damaged one. Users store these, so every
// later release reads this format:
//
//   "BUNCL", 0, version 1 (16 bits) | SHA-256 of the rest | the label's length (32 bits) | the label, as JSON | the binary

const MAGIC = Uint8Array.of(66, 85, 78, 67, 76, 0);
const VERSION = 1;
const PREFIX = Uint8Array.of(...MAGIC, VERSION, 0);
const BODY_START = PREFIX.length + 32;

export interface Label {
  /** The platform's name. Another vendor's driver cannot be trusted to refuse the binary. */
  readonly platform: string;
  readonly product: "object" | "library" | "executable";
  /** By kernel name. Intel's driver forgets them in a binary. */
  readonly parameters: readonly (readonly [string, readonly KernelParameter[]])[];
  /** The kernels whose launches may be split, which only the source can tell. A label may lack it. */
  readonly splittable?: readonly string[] | undefined;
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
  if (sealed.length < PREFIX.length || Buffer.compare(sealed.subarray(0, MAGIC.length), MAGIC) !== 0) {
    throw invalid(
      name,
      sealed,
      "a binary from getProgramBinaries or binary() (for another tool's, pass { raw: true } to createProgramFromBinaries)",
    );
  }
  const version = new DataView(sealed.buffer, sealed.byteOffset).getUint16(MAGIC.length, true);
  if (version !== VERSION) {
    throw invalid(
      name,
      sealed,
      `format version ${VERSION}, not version ${version}: build again, or use a newer release`,
    );
  }
  const body = sealed.subarray(BODY_START);
  if (Buffer.compare(sealed.subarray(PREFIX.length, BODY_START), digest(body)) !== 0) {
    throw invalid(name, sealed, "a binary that matches its checksum. This one is damaged: build the source again");
  }
  const labelEnd = 4 + new DataView(body.buffer, body.byteOffset).getUint32(0, true);
  return { label: JSON.parse(new TextDecoder().decode(body.subarray(4, labelEnd))), binary: body.subarray(labelEnd) };
}
