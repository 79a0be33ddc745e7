import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { scratchFolder } from "../support/cc.ts";
import { inChild } from "../support/child.ts";

// Scripts stand in for Apple's two commands, and C's `system` for Bun's `cc`, which passes on the same environment.

const folder = scratchFolder();
const script = (name, body) => writeFileSync(`${folder}/${name}`, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
const DIALOG = 7;
script("xcode-select", 'test -n "$HAS_TOOLS"');
script("xcrun", `if [ -n "$DEVELOPER_DIR" ]; then exit 1; elif [ -z "$HAS_TOOLS" ]; then exit ${DIALOG}; fi`);

async function xcrunDuringAndAfter(_, { path, folder }) {
  const { withoutInstallDialog } = await import(path);
  const { system } = require("bun:ffi").dlopen("libc.so.6", { system: { args: ["ptr"], returns: "i32" } }).symbols;
  const xcrun = () => system(Buffer.from("xcrun\0")) >> 8;
  const guard = withoutInstallDialog("darwin", folder);
  const during = xcrun();
  guard?.[Symbol.dispose]();
  return [during, xcrun()];
}

test.each([
  ["without developer tools, xcrun fails and opens no dialog", "", [1, DIALOG]],
  ["with developer tools, xcrun is left alone", "yes", [0, 0]],
])("on a Mac %s", async (_, HAS_TOOLS, statuses) => {
  const env = { PATH: `${folder}:${process.env.PATH}`, HAS_TOOLS };
  const input = { path: `${import.meta.dir}/../../src/ffi/developer-tools.ts`, folder };
  expect((await inChild(xcrunDuringAndAfter, { env, input })).value).toEqual(statuses);
});
