// Puts a whole translation together: what the function needs, its heading, and its body.

import type { NumericName, Struct } from "../../../layout/index.ts";
import { byteSizeOf, innermost, scalarsIn, storedType } from "../stored.ts";
import type { Output, Translation } from "../translate.ts";
import {
  type Expression,
  flattened,
  type Memory,
  type Statement,
  type Stored,
  type Tree,
  type Variable,
} from "../tree.ts";
import { expressionCode } from "./expressions.ts";
import { definition, wrapped } from "./lines.ts";
import { contentsText, declaration } from "./memory.ts";
import { StatementWriter } from "./statements.ts";
import { type Job, Writer } from "./writer.ts";

const isMemory = (parameter: Variable | Memory): parameter is Memory => "space" in parameter;

/** The type of all that the function has in memory, but for device arrays of halves, which need no extension. */
function storedTypes({ parameters, results }: Tree, statements: readonly Statement[]): Stored[] {
  const given = parameters.filter(isMemory).map(({ type }) => innermost(type));
  const returned = results.flatMap(({ type }) => (type === "boolean" ? [] : [type]));
  const made = statements.flatMap((each) =>
    each.is === "allocate" && each.memory.isCopy !== false
      ? innermost(each.memory.type)
      : each.is === "macro"
        ? each.type
        : [],
  );
  const plain = parameters.flatMap((each): Stored[] =>
    !isMemory(each) && each.declared ? [storedType(each.declared)] : [],
  );
  return [...given.filter((type) => type.is !== "scalar" || type.name !== "half"), ...plain, ...returned, ...made];
}

function parameterText(writer: Writer, parameter: Variable | Memory): string {
  const name = writer.nameOf(parameter);
  if (!isMemory(parameter)) return `${writer.typeOf(parameter)} ${name}`;
  const type = writer.typeName(parameter.type);
  if (parameter.space === "local") return `local ${type}* ${name}`;
  return parameter.space === "global"
    ? `global ${parameter.isWritten ? "" : "const "}${type}* ${name}`
    : `${type} ${name}`;
}

/** The C function's type, any struct that it takes to return several outputs, and its last line. */
function returnOf(
  writer: Writer,
  { results }: Tree,
  outputs: readonly Output[],
): [type: string, typedef: string, lines: string[]] {
  const types = results.map(({ type }) => (type === "boolean" ? "bool" : writer.typeName(type)));
  const values = results.map(({ type, value }) =>
    type === "boolean"
      ? expressionCode(writer, value as Expression).text
      : contentsText(writer, value, type, expressionCode),
  );
  if (outputs[0]?.name === undefined) return [types[0] ?? "void", "", values.map((value) => `return ${value};`)];
  const name = `${writer.name}_result`;
  const typedef = `typedef struct { ${types.map((type, index) => `${type} out${index};`).join(" ")} } ${name};`;
  return [name, typedef, [`return (${name}){${values.join(", ")}};`]];
}

/**
 * A kernel with checks. One that can skip some inlines its body twice, once with a null `unproved`, which lets the
 * driver's compiler remove them. A test at each access would keep that compiler from using a CPU's vector instructions.
 */
function checkedKernel(writer: Writer, tree: Tree, locals: readonly string[], body: readonly string[]): string[] {
  const work = `${writer.name}_work_item`;
  const given = [...tree.parameters, ...tree.hoisted.flatMap(({ memory }) => (memory.space === "local" ? memory : []))];
  const texts = given.map((parameter) => parameterText(writer, parameter));
  const call = (unproved: string) =>
    `${work}(${given.map((each) => `${writer.nameOf(each)}, `).join("")}&checks, ${unproved});`;
  const own = [...texts.slice(0, tree.parameters.length), "global uint* faults", "uint first_site"];
  return [
    definition(
      `static inline __attribute__((always_inline)) void ${work}`,
      [...texts, "js_checks* checks", "js_checks* unproved"],
      body,
    ),
    definition(`kernel void ${writer.name}`, writer.skipsChecks ? [...own, "uint proved"] : own, [
      ...locals,
      "js_checks checks = {faults, first_site, 0};",
      ...(writer.skipsChecks ? [`if (proved) ${call("0")}`, `else ${call("&checks")}`] : [call("&checks")]),
      ...(writer.sites.some((site) => "message" in site) ? ["js_report(checks);"] : []),
    ]),
  ];
}

/** The lines of the body, with its `return`; the C function's type; and any struct that it needs for that. */
function bodyOf(writer: Writer, tree: Tree): [lines: string[], type: string, typedef: string] {
  const last = tree.body.at(-1);
  const end = tree.results.length === 0 && last?.is === "group" ? last.exit : undefined;
  let lines = new StatementWriter(writer).block(tree.body, { return: end });
  const [type, typedef, returns] = returnOf(writer, tree, writer.job.outputs);
  // With a barrier, no work-item may leave before the others.
  if (writer.hasOpenLoops && writer.sites.length > 0 && !writer.job.hasBarriers) {
    const stop = `if (checks->failed) return${type === "void" ? "" : ` (${type}){0}`};`;
    lines = new StatementWriter(writer, [stop]).block(tree.body, { return: end });
  }
  // JavaScript rounds a product before it adds to it.
  return [
    [...(writer.multipliesDoubles ? ["#pragma OPENCL FP_CONTRACT OFF"] : []), ...lines, ...returns],
    type,
    typedef,
  ];
}

export function render(tree: Tree, job: Job): [Translation, Writer] {
  const { outputs, request } = job;
  const statements = flattened([...tree.hoisted, ...tree.body]);
  const types = storedTypes(tree, statements);
  const structs = new Set(types.flatMap((type): Struct[] => (type.is === "struct" ? [type.struct] : [])));
  const typedefs = [...structs].map((struct) => struct.declaration.trim());
  const writer = new Writer(tree, job, typedefs.join().match(/(?<=typedef struct )\w+/g) ?? []);
  for (const scalar of types.flatMap(scalarsIn)) writer.needScalar(scalar);

  const parameters = tree.parameters.map((parameter) => parameterText(writer, parameter));
  const declared = (space: Memory["space"]) =>
    tree.hoisted
      .filter(({ memory }) => memory.space === space)
      .map(({ memory, value }) => declaration(writer, memory, value, expressionCode));
  const [body, type, typedef] = bodyOf(writer, tree);
  const [locals, tables] = [declared("local"), declared("constant")];
  const hasChecks = writer.sites.length > 0;
  if (hasChecks) parameters.push("js_checks* checks");
  if (request.extraParameters) parameters.push(request.extraParameters);

  const guarded = (name: string, text: string) =>
    `#ifndef ${name.toUpperCase()}\n#define ${name.toUpperCase()}\n${text}\n#endif`;
  const start = `${request.isKernel ? "kernel" : "static inline"} ${type} ${writer.name}`;
  const sections = [
    Array.from(writer.extensions, (name) => `#pragma OPENCL EXTENSION ${name} : enable`).join("\n"),
    ...typedefs,
    ...Array.from(writer.helpers.definitions, ([name, text]) => (request.isKernel ? text : guarded(name, text))),
    ...tables.map((table) => wrapped(table).join("\n")),
    typedef,
    ...(request.isKernel && hasChecks
      ? checkedKernel(writer, tree, locals, body)
      : [definition(start, parameters, body.toSpliced(Number(writer.multipliesDoubles), 0, ...locals))]),
  ];

  const bytesIn = (space: Memory["space"]) =>
    statements.reduce(
      (sum, each) =>
        sum +
        (each.is === "allocate" && each.memory.space === space && each.memory.isCopy !== false
          ? byteSizeOf(each.memory.type)
          : 0),
      0,
    );
  const firstUsed = tree.parameters.length - tree.usedNumbers.length;
  const isLength = (position: number) => (tree.parameters[position - 1] as Memory | undefined)?.space === "global";
  const typeOf = (parameter: Variable | Memory) =>
    isMemory(parameter) ? writer.typeName(parameter.type) : writer.typeOf(parameter);
  const translation = {
    name: writer.name,
    resultType: type,
    source: `${sections.filter(Boolean).join("\n\n")}\n`,
    inputTypes: tree.parameters
      .slice(0, firstUsed)
      .filter((_, position) => !isLength(position))
      .map(typeOf),
    numbers: tree.usedNumbers.map((position, at) => ({
      position,
      type: typeOf(tree.parameters[firstUsed + at] as Variable) as NumericName,
    })),
    outputs,
    sites: writer.sites,
    extensions: [...writer.extensions],
    localBytes: bytesIn("local"),
    privateBytes: bytesIn("private"),
  };
  return [translation, writer];
}
