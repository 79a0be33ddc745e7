// A guard stands between a kernel and a code, and answers in the code's place for some arguments.

import { type Code, makeCode, parameterType } from "../../codegen/index.ts";
import { type FieldType, isStruct, numericType, type ScalarName } from "../../layout/index.ts";

/**
 * A code with one more scalar, `identity`, which has the type of its result. `body` gives its statements, from the C for
 * calling the code and the names of the code's parameters.
 */
export function guarded(code: Code, body: (call: string, parameters: string[]) => string): Code {
  const { resultType, roles, parameters, sites } = code;
  const names = parameters.map((_, at) => `given${at}`);
  const checks = sites.length > 0 ? ["js_checked"] : [];
  // The guard has no interior, so any index may be near an edge.
  const passed = [...names, ...checks, ...(code.interior ? ["true"] : [])];
  const declared = [
    ...parameters.map((parameter, at) => `${parameterType(parameter)} ${names[at]}`),
    `${resultType} identity`,
    ...checks.map((name) => `js_checks* ${name}`),
  ];
  return makeCode({
    ...code,
    interior: undefined,
    sources: code.sources.map((source) => (name) => {
      const statements = body(`${name}_guarded(${passed.join(", ")})`, names);
      const heading = `static inline __attribute__((always_inline)) ${resultType} ${name}(${declared.join(", ")})`;
      return `${source(`${name}_guarded`)}\n${heading} { ${statements} }\n`;
    }),
    roles: [...roles, "scalar"],
    parameters: [...parameters, { type: resultType, source: { is: "value", input: roles.length } }],
  });
}

/** Each scalar in a type, with the C that follows a variable's name to reach it. */
export function scalarsIn(type: FieldType, path = ""): [path: string, type: ScalarName][] {
  if (isStruct(type))
    return Object.entries(type.fields).flatMap(([name, field]) => scalarsIn(field, `${path}.${name}`));
  if (typeof type !== "string")
    return Array.from({ length: type[1] }, (_, at) => scalarsIn(type[0], `${path}[${at}]`)).flat();
  const { scalar, width } = numericType("type", type);
  return Array.from({ length: width }, (_, lane) => [width > 1 ? `${path}.s${lane.toString(16)}` : path, scalar.name]);
}
