// Puts a whole translation together: what the function needs, its heading, and its body.

import { failure } from "../../../errors.ts";
import { type Struct, sameStruct } from "../../../layout/index.ts";
import { type Parameter, parameterType, withNested } from "../../code.ts";
import { costOf } from "../analyze/cost.ts";
import { byteSizeOf, innermost, scalarsIn, storedType } from "../stored.ts";
import type { Output, Translation } from "../translate.ts";
import {
  type Contents,
  type Expression,
  flattened,
  type Memory,
  type Statement,
  type Stored,
  type Tree,
  type TreeParameter,
  type Variable,
} from "../tree.ts";
import { interiorOf, NEAR_EDGE } from "./axes.ts";
import { GENERATOR } from "./effects.ts";
import { expressionCode } from "./expressions.ts";
import { definition, wrapped } from "./lines.ts";
import { contentsText, declaration } from "./memory.ts";
import { StatementWriter } from "./statements.ts";
import { type Job, Writer } from "./writer.ts";

const isMemory = (parameter: Variable | Memory): parameter is Memory => "space" in parameter;

/** The type of all that the function has in memory, but for device arrays of halves, which need no extension. */
function storedTypes({ parameters, results }: Tree, statements: readonly Statement[]): Stored[] {
  const owners = parameters.map(({ owner }) => owner);
  const given = owners.filter(isMemory).map(({ type }) => innermost(type));
  const returned = results.flatMap(({ type }) => (type === "boolean" ? [] : [type]));
  const made = statements.flatMap((each) =>
    each.is === "allocate" && each.memory.isCopy !== false
      ? innermost(each.memory.type)
      : each.is === "macro"
        ? each.type
        : [],
  );
  const plain = owners.flatMap((each): Stored[] =>
    !isMemory(each) && each.declared ? [storedType(each.declared)] : [],
  );
  return [...given.filter((type) => type.is !== "scalar" || type.name !== "half"), ...plain, ...returned, ...made];
}

function parameterOf(writer: Writer, { owner, source }: TreeParameter): Parameter {
  if (!isMemory(owner)) return { type: writer.typeOf(owner), source };
  if (source.is === "offset") return { type: "long", source };
  return { type: writer.typeName(owner.type), source, isRead: owner.isRead, isWritten: owner.isWritten };
}

function nameOf(writer: Writer, parameter: TreeParameter): string {
  const name = writer.nameOf(parameter.owner);
  return parameter.source.is === "offset" ? writer.names.of(parameter, `${name}Offset`) : name;
}

const parameterText = (writer: Writer, parameter: TreeParameter): string =>
  `${parameterType(parameterOf(writer, parameter))} ${nameOf(writer, parameter)}`;

/** Moves each array's pointer from the start of its buffer to its first element. */
function offsetLines(writer: Writer, { parameters }: Tree): string[] {
  return parameters.flatMap((parameter, at) => {
    if (parameter.source.is !== "offset") return [];
    const [name, type] = [
      writer.nameOf(parameter.owner),
      parameterType(parameterOf(writer, parameters[at - 1] as TreeParameter)),
    ];
    return `${name} = (${type})((global char*)${name} + ${nameOf(writer, parameter)});`;
  });
}

function generatorLines(writer: Writer, { generator }: Tree): string[] {
  if (generator === undefined) return [];
  writer.helpers.use("js_generator", "type");
  const place = generator.index
    ? `${writer.nameOf(generator.index)}, 0`
    : "get_global_id(0) + ((ulong)get_global_id(1) << 32), get_global_id(2)";
  return [`js_generator ${GENERATOR} = {${writer.nameOf(generator.key)}, ${place}};`];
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
  const shared = tree.hoisted.flatMap(({ memory }) => (memory.space === "local" ? memory : []));
  const own = tree.parameters.map((parameter) => parameterText(writer, parameter));
  const texts = [...own, ...shared.map((memory) => `local ${writer.typeName(memory.type)}* ${writer.nameOf(memory)}`)];
  const names = [...tree.parameters.map((each) => nameOf(writer, each)), ...shared.map((each) => writer.nameOf(each))];
  const call = (unproved: string) => `${work}(${[...names, "&checks", unproved].join(", ")});`;
  own.push("global uint* faults", "uint first_site");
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
      ...(writer.job.hasBarriers || writer.sites.some((site) => "message" in site) ? ["js_report(checks);"] : []),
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
    [
      ...(writer.multipliesDoubles ? ["#pragma OPENCL FP_CONTRACT OFF"] : []),
      ...offsetLines(writer, tree),
      ...generatorLines(writer, tree),
      ...lines,
      ...returns,
    ],
    type,
    typedef,
  ];
}

function requireOwnNames(structs: Iterable<Struct>): void {
  for (const [name, [first, ...others]] of Map.groupBy(structs, (struct) => struct.name)) {
    if (others.every((other) => sameStruct(other, first as Struct))) continue;
    throw failure("InvalidArgument", `A function uses two different structs named ${name}. Give one another name.`);
  }
}

function bitsOf(result: Contents | undefined): number | undefined {
  const range = result?.is === "scalar" ? result.range : undefined;
  return range && Math.max(...range.map((end) => (end < 0n ? -end : end).toString(2).length));
}

export function render(tree: Tree, job: Job): [Translation, Writer] {
  const { outputs, request } = job;
  const statements = flattened([...tree.hoisted, ...tree.body]);
  const types = storedTypes(tree, statements);
  const structs = new Set(types.flatMap((type): Struct[] => (type.is === "struct" ? [type.struct] : [])));
  requireOwnNames(withNested(structs));
  const typedefs = [...structs].map((struct) => struct.declaration.trim());
  const writer = new Writer(
    tree,
    job,
    Array.from(withNested(structs), ({ name }) => name),
  );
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
  const [limits, isInterior] = interiorOf(writer);
  if (limits.length > 0) parameters.push(`bool ${NEAR_EDGE}`);
  if (request.extraParameters) parameters.push(request.extraParameters);

  const guarded = (name: string, text: string) =>
    `#ifndef ${name.toUpperCase()}\n#define ${name.toUpperCase()}\n${text}\n#endif`;
  const { footprint } = tree;
  const vectorizesInLoop = writer.helpers.vectorizesInLoop || (footprint !== undefined && limits.length === 0);
  // Only once it is inlined is a function vectorized, and does it lose what its interior does not need.
  const inlining = limits.length > 0 || vectorizesInLoop ? " __attribute__((always_inline))" : "";
  const start = `${request.isKernel ? "kernel" : `static inline${inlining}`} ${type} ${writer.name}`;
  const sections = [
    Array.from(writer.extensions, (name) => `#pragma OPENCL EXTENSION ${name} : enable`).join("\n"),
    ...typedefs,
    ...Array.from(writer.helpers.definitions, ([name, text]) => (request.isKernel ? text : guarded(name, text))),
    ...tables.map((table) => wrapped(table).join("\n")),
    typedef,
    limits.length > 0 &&
      definition(
        `static inline bool ${writer.name}_is_interior`,
        limits.map((each) => `${writer.typeOf(each)} ${writer.nameOf(each)}`),
        [`return ${isInterior};`],
      ),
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
  const translation = {
    name: writer.name,
    resultType: type,
    source: `${sections.filter(Boolean).join("\n\n")}\n`,
    parameters: tree.parameters.map((parameter) => parameterOf(writer, parameter)),
    structs: [...structs],
    cost: costOf(tree),
    prints: statements.some(({ is }) => is === "print"),
    interior:
      limits.length > 0 ? limits.map((each) => tree.parameters.findIndex(({ owner }) => owner === each)) : undefined,
    vectorizesInLoop,
    footprint,
    outputs: outputs.map((output, at) => ({ ...output, bits: bitsOf(tree.results[at]?.value) })),
    sites: writer.sites,
    extensions: [...writer.extensions],
    localBytes: bytesIn("local"),
    privateBytes: bytesIn("private"),
    isSplittable: !writer.asksForGroups && !job.hasBarriers && bytesIn("local") === 0,
  };
  return [translation, writer];
}
