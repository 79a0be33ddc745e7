// The `-I` options for the few includes that the driver must follow itself.

import { mkdtempSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { remember } from "../../memo.ts";
import { attempt } from "../../result.ts";

/** Most drivers split an option at its spaces, quoted or not. */
const SURVIVES_PARSING = /^[^\s"'-][^\s"']*$/;

/** By the folder that each leads to. */
const links = new Map<string, string>();
let linkFolder: string | undefined;

/** One by one, since a recursive removal that followed a link would delete the user's headers. */
function removeLinks(): void {
  for (const link of links.values()) attempt(() => unlinkSync(link));
  attempt(() => rmdirSync(linkFolder as string));
}

/** A link to the folder under a plain name. It lasts as long as the process, since a program may be built again. */
function linkTo(folder: string): string {
  if (linkFolder === undefined) {
    linkFolder = mkdtempSync(join(tmpdir(), "bun-opencl-"));
    process.prependOnceListener("exit", removeLinks);
  }
  const link = join(linkFolder, String(links.size));
  symlinkSync(folder, link, "junction");
  return link;
}

function spelling(folder: string): string {
  if (SURVIVES_PARSING.test(folder)) return folder;
  const link = attempt(() => remember(links, resolve(folder), () => linkTo(resolve(folder))));
  return link.ok && SURVIVES_PARSING.test(link.value) ? link.value : `"${folder}"`;
}

export function includeFlags(folders: readonly string[]): string[] {
  return Array.from(new Set(folders), (folder) => `-I ${spelling(folder || ".")}`);
}
