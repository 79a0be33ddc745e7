import { capture } from "../../../src/codegen/function/capture.ts";
import { translate } from "../../../src/codegen/function/translate.ts";
import { FAULTS_SOURCE } from "../../../src/codegen/index.ts";
import { NO_WARNINGS, SCALARS } from "../../../src/layout/index.ts";

/** A function from its text, which Bun has then had no chance to rewrite. */
export const fromText = (text) => new Function(`return ${text}`)();

const inputOf = (type) =>
  typeof type === "object" && "kind" in type
    ? type
    : type.endsWith?.("[]")
      ? { kind: "array", type: type.slice(0, -2), writable: true }
      : { kind: "value", type };

export const recordOf = (types) => ({
  kind: "record",
  fields: Object.fromEntries(Object.entries(types).map(([name, type]) => [name, inputOf(type)])),
});

/** Translates as `map` does: `types` describes the first parameter, and the second is the index. */
export function translated(types, fn, { uses, type, fallback, ...request } = {}) {
  const captured = capture("the function", typeof fn === "string" ? fromText(fn) : fn, uses);
  const result = { kind: "value", type, fallback, several: true };
  return {
    captured,
    ...translate(captured, { name: "f", inputs: [recordOf(types), { kind: "index" }], result, ...request }),
  };
}

function literal(value, type) {
  return typeof value === "bigint" || type === "long"
    ? `${value}L`
    : `(${type})${value}${type === "float" && !Number.isInteger(value) ? "f" : ""}`;
}

/**
 * Runs many functions in one program, since a build takes far longer than they do. `columns` has a typed array for each
 * input, and each job is `{ fn, uses, type }`. Gives a typed array of results for each job.
 */
export function runAll(gpu, types, columns, jobs) {
  const names = Object.keys(types);
  const { length } = columns[names[0]];
  const translations = jobs.map(({ fn, ...options }, index) =>
    translated(types, fn, { ...options, name: `f${index}` }),
  );
  const calls = translations.map(({ name, captured, numberTypes, sites, outputs: [{ type }] }, index) => {
    const numbers = captured.numbers.map((value, position) => literal(value, numberTypes[position]));
    const args = [
      ...names.map((each) => `${each}[i]`),
      "i",
      ...numbers,
      ...(sites.length > 0 ? ["faults", index] : []),
    ];
    return `case ${index}: ((global ${type}*)(out + ${index * length}))[i] = ${name}(${args.join(", ")}); break;`;
  });
  const source = `${NO_WARNINGS}${FAULTS_SOURCE}${translations.map(({ source }) => source).join("")}
    kernel void run(global long* out, global uint* faults, ${names.map((name) => `global const ${types[name]}* ${name}`).join(", ")}) {
      const int i = get_global_id(0);
      switch (get_global_id(1)) {\n${calls.join("\n")}\n}
    }`;
  // Oclgrind's optimizer makes funnel shifts, which its interpreter then does not know.
  using program = gpu.compile(source, { options: gpu.info.name.includes("Oclgrind") ? "-cl-opt-disable" : "" });
  return gpu.scope(() => {
    const out = gpu.zeros("long", jobs.length * length);
    const faults = gpu.zeros("uint", 6);
    const arrays = Object.fromEntries(names.map((name) => [name, gpu.array(types[name], columns[name])]));
    program.kernels.run({ out, faults, ...arrays }, { global: [length, jobs.length], local: [1, 1] });
    const [site] = faults.readSync();
    if (site !== 0) throw new Error(`An index strayed, near ${jobs[site - 1]?.fn}`);
    const { buffer, byteOffset } = out.readSync();
    return translations.map(
      ({ outputs: [{ type }] }, index) => new SCALARS[type].array(buffer, byteOffset + 8 * index * length, length),
    );
  });
}

/** What JavaScript gives for each row of `columns`, stored as a typed array of `type` stores it. */
export function inJavaScript(columns, { fn, type }) {
  const entries = Object.entries(columns);
  const { array, range, byteSize } = SCALARS[type];
  return array.from(entries[0][1].keys(), (i) => {
    const value = fn(Object.fromEntries(entries.map(([name, column]) => [name, column[i]])), i);
    return range && byteSize === 8 ? BigInt(value) : Number(value);
  });
}
