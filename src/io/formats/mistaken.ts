import type { OpenCLError } from "../../errors.ts";
import { badFile } from "../source.ts";

/** Enough of a file's start to tell what it is. */
export const TELLING_BYTES = 64;

/** What files often turn out to be, by how they start in Latin-1. */
const SIGNS: readonly (readonly [format: string, start: RegExp, problem: string])[] = [
  ["", /^$/, "it is empty. Copy or save it again"],
  ["npy", /^\x93NUMPY/, 'it is a .npy file. Pass { format: "npy" }'],
  ["npz", /^PK[^ -~]{2}/, 'it is a zip archive. If NumPy wrote it, pass { format: "npz" }'],
  ["safetensors", /^.{4}\0{4}\{/s, 'it is a .safetensors file. Pass { format: "safetensors" }'],
  ["mtx", /^%%MatrixMarket/i, 'it is a Matrix Market file. Pass { format: "mtx" }'],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: gzip's magic number
  ["", /^\x1f\x8b\x08/, "it is compressed by gzip. Unpack it with gunzip"],
  ["", /^version https:\/\/git-lfs/, "it is a pointer of Git LFS, and not the data. Run git lfs pull"],
  ["", /^\s*<(!doctype|html|\?xml)/i, "it is a web page, and not the data. Download it again"],
];

/** The error for a file that is not of this format. `otherwise` is the problem if it is of no other. */
export function notOfFormat(label: string, format: string, start: Uint8Array, otherwise: string): OpenCLError {
  const text = Buffer.from(start).toString("latin1");
  return badFile(label, SIGNS.find(([name, sign]) => name !== format && sign.test(text))?.[2] ?? otherwise);
}
