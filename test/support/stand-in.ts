import { loaderPath } from "../../src/ffi/loader.ts";
import { scratchFolder, sharedLibrary } from "./cc.ts";
import { inChild } from "./child.ts";
import { prototypes } from "./headers.ts";

/**
 * A library of the `declared` functions, which passes each call on to the real loader. `changes` has C for some of
 * them, which runs after the call and sees the arguments as `a0`, `a1`... and the `result`. `{ before, after }` also
 * has C to run first. `changes.globals` has C declarations, and `fault("text")` ends the process as a crash would.
 */
export function standIn(path, declared, changes = {}) {
  const forwarder = ([name, [, ...parameters]]) => {
    const { before = "", after = "" } = typeof changes[name] === "object" ? changes[name] : { after: changes[name] };
    const names = parameters.map((_, index) => `a${index}`);
    const list = names.map((parameter) => `long ${parameter}`).join(", ") || "void";
    const call = `((long (*)(${list}))real("${name}"))(${names.join(", ")})`;
    return `long ${name}(${list}) { ${before} long result = ${call}; ${after} return result; }`;
  };
  const source = `#include <dlfcn.h>
    #include <stdio.h>
    #include <string.h>
    #include <unistd.h>
    static void* real(const char* name) { return dlsym(dlopen(${JSON.stringify(loaderPath())}, RTLD_LAZY), name); }
    static void fault(const char* text) { fprintf(stderr, "The driver crashed: %s\\n", text); _exit(1); }
    ${changes.globals ?? ""}
    ${Array.from(declared, forwarder).join("\n")}`;
  return sharedLibrary(path, source);
}

/**
 * For one test file. Gives a function that builds a stand-in with `changes`, and in turn gives one that runs
 * `work(cl, srcFolder)` on it in a child process. That one also takes the `env` and `quirks` of `inChild`.
 */
export function standInDrivers() {
  const [folder, declared] = [scratchFolder(), prototypes()];
  let libraries = 0;
  return (changes) => {
    const library = standIn(`${folder}/${libraries++}.so`, declared, changes);
    return async (work, { env = {}, quirks = null } = {}) => {
      const options = { env: { ...env, BUN_OPENCL_LIBRARY: library }, quirks, input: `${import.meta.dir}/../../src` };
      return (await inChild(work, options)).value;
    };
  };
}

/** C that replaces the text which a query answers for `parameter`. */
export function answerText(parameter, text, when = "1") {
  return `if ((int)a1 == ${parameter} && ${when}) {
    if (a3) strcpy((char*)a3, "${text}");
    if (a4) *(long*)a4 = ${text.length + 1};
    return 0;
  }`;
}
