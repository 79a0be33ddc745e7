import { loaderPath } from "../../src/ffi/loader.ts";
import { sharedLibrary } from "./cc.ts";

/**
 * A library of the `declared` functions, which passes each call on to the real loader. `changes` has C for some of
 * them, which runs after the call and sees the arguments as `a0`, `a1`... and the `result`.
 */
export function standIn(path, declared, changes = {}) {
  const forwarder = ([name, [, ...parameters]]) => {
    const names = parameters.map((_, index) => `a${index}`);
    const list = names.map((parameter) => `long ${parameter}`).join(", ") || "void";
    const call = `((long (*)(${list}))real("${name}"))(${names.join(", ")})`;
    return `long ${name}(${list}) { long result = ${call}; ${changes[name] ?? ""} return result; }`;
  };
  const source = `#include <dlfcn.h>
    static void* real(const char* name) { return dlsym(dlopen(${JSON.stringify(loaderPath())}, RTLD_LAZY), name); }
    ${Array.from(declared, forwarder).join("\n")}`;
  return sharedLibrary(path, source);
}
