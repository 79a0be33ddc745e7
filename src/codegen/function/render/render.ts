// Puts a whole translation together: what the function needs, its heading, and its body.

import type { ScalarName, Struct } from "../../../layout/index.ts";
import type { Usage } from "../analyze/usage.ts";
import type { Captured } from "../capture.ts";
import { byteSizeOf, innermost, scalarsIn } from "../stored.ts";
import type { Output, Request, Translation } from "../translate.ts";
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
import { Writer } from "./writer.ts";

const isMemory = (parameter: Variable | Memory): parameter is Memory => "space" in parameter;

/** The type of all that the function has in memory, but for device arrays of halves, which need no extension. */
function storedTypes({ parameters, results }: Tree, statements: readonly Statement[]): Stored[] {
  const given = parameters.filter(isMemory).map(({ type }) => innermost(type));
  const returned = results.flatMap(({ type }) => (type === "boolean" ? [] : [type]));
  const made = statements.flatMap((each) =>
    each.is === "allocate" ? innermost(each.memory.type) : each.is === "macro" ? each.type : [],
  );
  return [...given.filter(({ is }) => is !== "scalar"), ...returned, ...made];
}

function parameterText(writer: Writer, parameter: Variable | Memory): string {
  const name = writer.nameOf(parameter);
  if (!isMemory(parameter)) return `${writer.typeOf(parameter)} ${name}`;
  const type = writer.typeName(parameter.type);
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
 * A kernel that inlines its body twice: with its checks, and with a null `faults`, which lets the driver's compiler
 * remove them. A test of `faults` at each access would keep that compiler from using a CPU's vector instructions.
 */
function skippingChecks(writer: Writer, tree: Tree, parameters: readonly string[], body: readonly string[]): string[] {
  const work = `${writer.name}_work_item`;
  const args = tree.parameters.map((parameter) => `${writer.nameOf(parameter)}, `).join("");
  return [
    definition(`static inline __attribute__((always_inline)) void ${work}`, parameters, body),
    definition(`kernel void ${writer.name}`, parameters, [
      "// faults is null if the host has shown that every index of this launch is in range.",
      `if (faults) ${work}(${args}faults, first_site);`,
      `else ${work}(${args}0, 0);`,
    ]),
  ];
}

export interface Job {
  readonly outputs: readonly Output[];
  readonly captured: Captured;
  readonly request: Request;
  readonly maySkipChecks: boolean;
}

export function render(tree: Tree, usage: Usage, { outputs, captured, request, maySkipChecks }: Job): Translation {
  const statements = flattened([...tree.hoisted, ...tree.body]);
  const types = storedTypes(tree, statements);
  const structs = new Set(types.flatMap((type): Struct[] => (type.is === "struct" ? [type.struct] : [])));
  const typedefs = [...structs].map((struct) => struct.declaration.trim());
  const writer = new Writer(tree.real, usage, request, typedefs.join().match(/(?<=typedef struct )\w+/g) ?? []);
  for (const scalar of types.flatMap(scalarsIn)) writer.needScalar(scalar);

  const parameters = tree.parameters.map((parameter) => parameterText(writer, parameter));
  const declared = (space: Memory["space"]) =>
    tree.hoisted
      .filter(({ memory }) => memory.space === space)
      .map(({ memory, value }) => declaration(writer, memory, value, expressionCode));
  const last = tree.body.at(-1);
  const end = tree.results.length === 0 && last?.is === "group" ? last.exit : undefined;
  const body = [...declared("local"), ...new StatementWriter(writer).block(tree.body, { return: end })];
  const [type, typedef, returns] = returnOf(writer, tree, outputs);
  const tables = declared("constant");
  if (writer.sites.length > 0) parameters.push("global uint* faults", "uint first_site");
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
    ...(maySkipChecks && writer.sites.length > 0
      ? skippingChecks(writer, tree, parameters, body)
      : [definition(start, parameters, [...body, ...returns])]),
  ];

  const bytesIn = (space: Memory["space"]) =>
    statements.reduce(
      (sum, each) => sum + (each.is === "allocate" && each.memory.space === space ? byteSizeOf(each.memory.type) : 0),
      0,
    );
  const firstUsed = tree.parameters.length - captured.numbers.length;
  const isLength = (position: number) => (tree.parameters[position - 1] as Memory | undefined)?.space === "global";
  const typeOf = (parameter: Variable | Memory) =>
    isMemory(parameter) ? writer.typeName(parameter.type) : writer.typeOf(parameter);
  return {
    name: writer.name,
    resultType: type,
    source: `${sections.filter(Boolean).join("\n\n")}\n`,
    inputTypes: tree.parameters
      .slice(0, firstUsed)
      .filter((_, position) => !isLength(position))
      .map(typeOf),
    numberTypes: tree.parameters.slice(firstUsed).map(typeOf) as ScalarName[],
    outputs,
    sites: writer.sites.map((name) => `${name} in ${captured.label}`),
    extensions: [...writer.extensions],
    localBytes: bytesIn("local"),
    privateBytes: bytesIn("private"),
  };
}
