// `bun --hot` runs every module again on each save, this package's too. A second copy of the package would refuse the
// first one's devices and arrays, and the first copy's finalizers would be collected before they had freed anything.
// So once a driver is loaded, a plugin gives later reloads the modules that are already there. What the old script
// made is then ordinary garbage, which is collected on each reload.

import { attempt } from "./result.ts";

/** Time for the new script to replace what still refers to the old one, such as a server's handler. */
const SETTLING_MS = 50;

export function keepModulesAcrossReloads(): void {
  // In a bundle this folder holds the user's code, which must reload.
  if (!process.execArgv.includes("--hot") || !Bun.isMainThread || import.meta.file !== "hot-reload.ts") return;
  const folder = import.meta.path.slice(0, -import.meta.file.length);
  const ours = new RegExp(`^${RegExp.escape(folder)}.*\\.ts$`);
  const kept = new Map<string, object>();
  let settling: Timer | undefined;

  // Bun has emptied its list of modules by the time that a reload starts, so they are noted beforehand.
  const keepLoaded = (): void => {
    const { cache } = require;
    for (const path of Object.keys(cache).filter((path) => ours.test(path) && !kept.has(path))) {
      const namespace = cache[path]?.exports;
      if (namespace) kept.set(path, namespace);
    }
  };
  const settleSoon = (): void => {
    clearTimeout(settling);
    settling = setTimeout(() => {
      settling = undefined;
      keepLoaded();
      Bun.gc(true);
    }, SETTLING_MS);
  };
  const load = ({ path }: Bun.OnLoadArgs): Bun.OnLoadResult => {
    // The collector does not see device memory, and the new script is about to need it.
    if (settling === undefined) Bun.gc(true);
    settleSoon();
    // The exports of a module that never ran, because the script threw first, cannot be read.
    const exports = attempt(() => ({ ...kept.get(path) }));
    if (kept.has(path) && exports.ok) return { exports: exports.value, loader: "object" };
    kept.delete(path);
    return { contents: process.getBuiltinModule("node:fs").readFileSync(path, "utf8"), loader: "ts" };
  };

  keepLoaded();
  settleSoon();
  Bun.plugin({ name: "bun-opencl", setup: (build) => void build.onLoad({ filter: ours }, load) });
}
