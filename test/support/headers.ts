import { readFileSync } from "node:fs";
import { cc } from "./cc.ts";

// The Khronos headers, as the system's C compiler finds them.

function include(version, header) {
  const switches = [`TARGET_OPENCL_VERSION ${version}`, "USE_DEPRECATED_OPENCL_1_0_APIS", "ENABLE_BETA_EXTENSIONS"];
  return `${switches.map((name) => `#define CL_${name}\n`).join("")}#include <CL/${header}>\n`;
}

/** The functions that a header declares up to a version such as 120, as name -> [result, ...parameters] in C. */
export function prototypes(version = 300, header = "cl.h") {
  const code = cc(include(version, header), "-E", "-P").replace(/\s+/g, " ");
  const declarations = code.matchAll(/extern ([^;]*?)\b(cl[A-Z]\w+) ?(\((?:[^();]|\([^()]*\))*\))[^;]*;/g);
  return new Map(
    Array.from(declarations, ([, result, name, list]) => {
      const parameters = list
        .slice(1, -1)
        .replace(/\([^()]*\) ?\([^()]*\)/g, "* callback")
        .split(",");
      const types = parameters.map((parameter) =>
        parameter
          .trim()
          .replace(/\w+ ?\[\]$/, "* array")
          .replace(/\w+$/, ""),
      );
      return [
        name,
        [result.replace(/__attribute__ ?\(\(.*\)\)/, ""), ...types].map((type) => type.trim()).filter(Boolean),
      ];
    }),
  );
}

/** The values of integer expressions in C, with the headers in scope. */
export function evaluate(folder, expressions) {
  const lines = expressions.map((expression) => `printf("%lld\\n", (long long)(${expression}));`);
  cc(
    `${include(300, "cl_ext.h")}#include <stdio.h>\nint main(void) {\n${lines.join("\n")}\n}`,
    "-o",
    `${folder}/evaluate`,
  );
  return Bun.spawnSync([`${folder}/evaluate`])
    .stdout.toString()
    .trim()
    .split("\n")
    .map(Number);
}

/** The names of the macros that a header defines up to a version, without `CL_`. */
export function macros(version = 300, header = "cl.h") {
  const definitions = cc(include(version, header), "-E", "-dM").matchAll(/^#define CL_(\w+) /gm);
  return new Set(Array.from(definitions, ([, name]) => name));
}

/** The constants of OpenCL 3.0 under each comment of cl.h, such as `cl_device_info`, without `CL_`. */
export function constantGroups() {
  const [path] = /\S+\/CL\/cl\.h/.exec(cc(include(300, "cl.h"), "-M"));
  const known = macros();
  const [, ...sections] = readFileSync(path, "utf8").split(/^\/\* (cl_\w+|Error Codes|command execution status).*$/m);
  const groups = new Map();
  for (let index = 0; index < sections.length; index += 2) {
    const names = Array.from(sections[index + 1].matchAll(/^#define CL_(\w+) /gm), ([, name]) => name);
    groups.set(
      sections[index],
      names.filter((name) => known.has(name)),
    );
  }
  return groups;
}
