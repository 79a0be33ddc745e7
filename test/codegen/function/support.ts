import { capture } from "../../../src/codegen/function/capture.ts";
import { integerLiteral, realLiteral } from "../../../src/codegen/function/render/code.ts";
import { translate } from "../../../src/codegen/function/translate.ts";
import { FAULTS_SOURCE, numberArgument } from "../../../src/codegen/index.ts";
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

/** A caller's number as the C type that the translation chose for it. */
function literal(value, type) {
  const given = numberArgument(value, type);
  if (!/float|double/.test(type)) return integerLiteral(BigInt(given), type).text;
  if (type !== "float3") return realLiteral(given, type).text;
  return `(float3)(${given.map((part) => realLiteral(part, "float").text)})`;
}

/**
 * Runs many functions in one program, since a build takes far longer than they do. `columns` has a typed array for each
 * input, and each job is `{ fn, uses, type }`. Gives the results of each job, with an Error for each row that failed.
 */
export function runAll(gpu, types, columns, jobs) {
  const names = Object.keys(types);
  const { length } = columns[names[0]];
  const lacksDoubles = !gpu.info.extensions.includes("cl_khr_fp64");
  const translations = jobs.map(({ fn, ...options }, index) => {
    try {
      return translated(types, fn, { ...options, lacksDoubles, hasFixedUses: true, name: `f${index}` });
    } catch (refusal) {
      if (refusal.kind !== "InvalidArgument") throw refusal;
      return { refusal, source: "" };
    }
  });
  const calls = translations.map(
    ({ refusal, name, captured, parameters, sites, outputs: [{ type } = {}] = [] }, index) => {
      if (refusal) return "";
      const inputs = [...names.map((each) => `${each}[i]`), "i"];
      const args = parameters.map(
        ({ source, type }) => inputs[source.input] ?? literal(captured.numbers[source.position], type),
      );
      if (sites.length > 0) args.push("&checks");
      return `case ${index}: ((global ${type}*)(out + ${index * length}))[i] = ${name}(${args.join(", ")}); break;`;
    },
  );
  const source = `${NO_WARNINGS}${FAULTS_SOURCE}${translations.map(({ source }) => source).join("")}
    kernel void run(global long* out, global uint* failed, global uint* record, ${names.map((name) => `global const ${types[name]}* ${name}`).join(", ")}) {
      const int i = get_global_id(0);
      js_checks checks = {record, 0, 0};
      switch (get_global_id(1)) {\n${calls.join("\n")}\n}
      failed[get_global_id(1) * ${length} + i] = checks.failed;
    }`;
  // Oclgrind's optimizer makes funnel shifts, which its interpreter then does not know.
  using program = gpu.compile(source, { options: gpu.info.name.includes("Oclgrind") ? "-cl-opt-disable" : "" });
  return gpu.scope(() => {
    const [out, failed] = ["long", "uint"].map((type) => gpu.zeros(type, jobs.length * length));
    const arrays = Object.fromEntries(names.map((name) => [name, gpu.array(types[name], columns[name])]));
    program.kernels.run(
      { out, failed, record: gpu.zeros("uint", 6), ...arrays },
      { global: [length, jobs.length], local: [1, 1] },
    );
    const [{ buffer, byteOffset }, faults] = [out.readSync(), failed.readSync()];
    return translations.map(({ refusal, sites, outputs }, index) =>
      refusal
        ? new Array(length).fill(refusal)
        : Array.from(
            new SCALARS[outputs[0].type].array(buffer, byteOffset + 8 * index * length, length),
            (value, row) => {
              const site = sites[faults[index * length + row] - 1];
              return site ? new Error(site.message ?? site.array) : value;
            },
          ),
    );
  });
}

/** What JavaScript gives or throws for each row of `columns`. With a `type`, it is stored as a typed array stores it. */
export function inJavaScript(columns, { fn, type }) {
  const entries = Object.entries(columns);
  const stored = (value) => {
    // An integer has no sign of zero.
    if (type === undefined) return typeof value === "bigint" ? value : Number(value) + 0;
    const { array, range, byteSize } = SCALARS[type];
    if (!range || byteSize < 8) return array.of(Number(value))[0];
    return array.of(
      typeof value === "number" ? BigInt(Number.isFinite(value) ? Math.trunc(value) : 0) : BigInt(value),
    )[0];
  };
  return Array.from(entries[0][1].keys(), (i) => {
    try {
      return stored(fn(Object.fromEntries(entries.map(([name, column]) => [name, column[i]])), i));
    } catch (error) {
      return error;
    }
  });
}
