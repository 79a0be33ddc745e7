import { expect, test } from "bun:test";
import { CL } from "../../src/ffi/constants.ts";
import { STATUS } from "../../src/ffi/status.ts";
import { COMMAND_BUFFER_SYMBOLS, SYMBOLS } from "../../src/ffi/symbols.ts";
import * as api from "../../src/index.ts";
import { scratchFolder } from "../support/cc.ts";
import { constantGroups, evaluate, macros, prototypes } from "../support/headers.ts";

const folder = scratchFolder();
const root = `${import.meta.dir}/../..`;
const core = prototypes();

async function sourcesOf(pattern) {
  const paths = [...new Bun.Glob(pattern).scanSync({ cwd: root, absolute: true })];
  const texts = await Promise.all(paths.map((path) => Bun.file(path).text()));
  return texts.join("\n").replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, "");
}

/** The rows of the table under a heading of docs/api.md, each cell as the names in backticks that it holds. */
async function tableUnder(heading) {
  const [, section] = (await Bun.file(`${root}/docs/api.md`).text()).split(new RegExp(`^#+ ${heading}$`, "m"));
  const rows = section
    .split(/^#/m)[0]
    .match(/^\|.*\|$/gm)
    .slice(2);
  return rows.map((row) =>
    row
      .split("|")
      .slice(1, -1)
      .map((cell) => Array.from(cell.matchAll(/`([\w-]+)`/g), ([, name]) => name)),
  );
}

/** C signatures in the symbol table's terms. The compiler is asked what each type is. */
function ffiSignatures(signatures) {
  const types = [...new Set(signatures.flat())].filter((type) => type !== "void" && type !== "size_t");
  const POINTER = "__builtin_classify_type((void*)0)";
  const facts = evaluate(
    folder,
    types.flatMap((type) => [
      `__builtin_classify_type((${type})0) == ${POINTER}`,
      `sizeof(${type})`,
      `(${type})-1 < (${type})0`,
    ]),
  );
  const names = { void: "void", size_t: "usize" };
  for (const [index, type] of types.entries()) {
    const [isPointer, byteSize, isSigned] = facts.slice(3 * index);
    names[type] = isPointer ? "ptr" : `${isSigned ? "i" : "u"}${8 * byteSize}`;
  }
  return signatures.map((signature) => signature.map((type) => names[type]));
}

test("each of the 114 core entry points is bound, or documented as deprecated", async () => {
  const deprecated = (await tableUnder("Deprecated calls")).flatMap(([names]) => names);
  expect(core.size).toBe(114);
  expect([...Object.keys(SYMBOLS), ...deprecated].sort()).toEqual([...core.keys()].sort());
});

test("each deprecated call has a replacement that the package exports", async () => {
  for (const [[name], replacements] of await tableUnder("Deprecated calls")) {
    expect(
      replacements.filter((replacement) => replacement in api),
      name,
    ).not.toBeEmpty();
  }
});

test("each bound entry point is called by the functional API", async () => {
  // The loader makes the one call that looks up extension functions.
  const source = (await sourcesOf("src/core/**/*.ts")) + (await sourcesOf("src/ffi/loader.ts"));
  const names = Object.keys({ ...SYMBOLS, ...COMMAND_BUFFER_SYMBOLS });
  expect(names.filter((name) => !new RegExp(`["\\.]${name}\\b`).test(source))).toEqual([]);
});

test("the manual's table of names has every function and every bound entry point", async () => {
  const rows = await tableUnder("Names");
  const functions = Object.keys(api).filter((name) => !["ok", "err", "unwrap", "isOpenCLError"].includes(name));
  expect(rows.flatMap(([ours]) => ours).sort()).toEqual(functions.sort());
  expect(new Set(rows.flatMap(([, , c]) => c))).toEqual(
    new Set(Object.keys({ ...SYMBOLS, ...COMMAND_BUFFER_SYMBOLS })),
  );
});

test("signatures are those of cl.h", () => {
  const names = Object.keys(SYMBOLS);
  const declared = ffiSignatures(names.map((name) => core.get(name)));
  expect(SYMBOLS).toEqual(Object.fromEntries(names.map((name, index) => [name, declared[index]])));
});

const extensions = prototypes(300, "cl_ext.h");

test.if(extensions.has("clCreateCommandBufferKHR"))("command buffers' signatures are those of cl_ext.h", () => {
  const names = Object.keys(COMMAND_BUFFER_SYMBOLS);
  const declared = ffiSignatures(names.map((name) => extensions.get(name)));
  const hasProperties = extensions.get("clCommandCopyBufferKHR").some((type) => type.includes("properties"));
  for (const [index, name] of names.entries()) {
    // Before revision 0.9.5, copies and fills had no third parameter.
    const isOlder = !hasProperties && /Copy|Fill/.test(name);
    expect(COMMAND_BUFFER_SYMBOLS[name], name).toEqual(
      isOlder ? declared[index].toSpliced(3, 0, "ptr") : declared[index],
    );
  }
});

test.each([
  ["constants", CL],
  ["statuses", STATUS],
])("%s have the headers' values", (_, table) => {
  const defined = macros(300, "cl_ext.h");
  // Headers from before 2022 have no command buffers.
  const names = Object.keys(table).filter((name) => defined.has(name) || !name.endsWith("_KHR"));
  const values = evaluate(
    folder,
    names.map((name) => `CL_${name}`),
  );
  expect(names.length).toBeGreaterThan(60);
  expect(table).toMatchObject(Object.fromEntries(names.map((name, index) => [name, values[index]])));
});

test("every core status has a name", () => {
  expect(Object.keys(STATUS)).toEqual(expect.arrayContaining(constantGroups().get("Error Codes")));
});

test("every constant is in use", async () => {
  const source = await sourcesOf("src/**/*.ts");
  expect(Object.keys(CL).filter((name) => !new RegExp(`\\bCL\\.${name}\\b`).test(source))).toEqual([]);
});
