// Writes types/ while the package is packed, and removes it afterwards.
//
// With declarations, a user's tsc need not check our source under the user's settings. Where types/ is missing, as in
// an install from git, tsc falls back to the source. Our own tsconfig.json asks for the source by the export condition
// "bun-opencl-source", so that the remains of an interrupted pack cannot mislead it.

import { rmSync } from "node:fs";

rmSync("types", { recursive: true, force: true });
if (process.argv[2] === "write") {
  await Bun.$`${process.execPath} node_modules/typescript/bin/tsc --project tsconfig.declarations.json`;
}
