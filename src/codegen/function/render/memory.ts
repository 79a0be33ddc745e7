// Reads and writes of memory in C, with the checks of their indices.

import { SCALARS, type ScalarName } from "../../../layout/index.ts";
import { fits, INT, union } from "../analyze/intervals.ts";
import { fixedLength, partsOf } from "../stored.ts";
import {
  type Bounded,
  type Contents,
  type Expression,
  type Memory,
  type Place,
  type Range,
  resolved,
  rootOf,
  type Step,
  type Stored,
} from "../tree.ts";
import { unlessInterior } from "./axes.ts";
import { type Code, type CType, called, cast, conditional, infix, primary } from "./code.ts";
import { asHeld, type Render } from "./integers.ts";
import { realAs } from "./reals.ts";
import type { Writer } from "./writer.ts";

export interface Access {
  /** The C lvalue. */
  readonly text: string;
  /** Holds if every index is in range, and reports one that is not. Undefined if nothing needs checking. */
  readonly check: Code | undefined;
  /** For an element that is reached through functions: a half on the device, or one of a view of other bytes. */
  readonly through?: { readonly load: Code; readonly store: (value: string) => string } | undefined;
}

/** What errors call a place: its array, and the fields on the way. */
function labelOf(place: Place, steps: number): string {
  const { memory, path } = rootOf({ ...place, path: place.path.slice(0, steps) });
  return (memory.name ?? "an array") + path.map((step) => ("field" in step ? `.${step.field}` : "[…]")).join("");
}

function indexCheck(
  writer: Writer,
  label: string,
  index: Expression,
  length: Expression,
  render: Render,
): Code | undefined {
  const [indices, lengths] = [index.range as Range, length.range as Range];
  const check = !fits(indices, [0n, lengths[0] - 1n]) && writer.checkIndex(label);
  if (!check) return undefined;
  const type = fits(union(indices, lengths), INT) ? "int" : "long";
  return called(
    writer.helpers.use(writer.job.hasBarriers ? "js_inside_noting" : "js_inside", type),
    [render(writer, index), render(writer, length), ...check],
    "bool",
  );
}

function stepCheck(writer: Writer, label: string, step: Extract<Step, Bounded>, render: Render): Code[] {
  const { checks = [step] } = step;
  return checks.flatMap(({ index, length }, axis) => {
    const check = indexCheck(writer, checks.length > 1 ? `axis ${axis} of ${label}` : label, index, length, render);
    return check === undefined ? [] : step.checks ? unlessInterior(writer, index, length, check) : check;
  });
}

function asHalf(index: string, array: string): Access["through"] {
  return {
    load: called("vload_half", [index, array], "float"),
    store: (value) => `vstore_half_rte(${value}, ${index}, ${array})`,
  };
}

/** C lets only bytes stand for any other type. */
function asBytes(index: string, array: string, type: ScalarName): Access["through"] {
  const [size, bytes] = [SCALARS[type].byteSize, `(private uchar*)${array}`];
  const load = called(
    `as_${type}`,
    [size > 1 ? `vload${size}(${index}, ${bytes})` : `(${bytes})[${index}]`],
    type as CType,
  );
  const store = (value: string) =>
    size > 1
      ? `vstore${size}(as_uchar${size}((${type})(${value})), ${index}, ${bytes})`
      : `(${bytes})[${index}] = ${value}`;
  return { load, store };
}

export function access(writer: Writer, given: Place, render: Render): Access {
  const place = resolved(given);
  const { memory, path, type } = place;
  let text = writer.nameOf(memory);
  const checks: Code[] = [];
  let through: Access["through"];
  for (const [position, step] of path.entries()) {
    if ("field" in step) {
      text += `.${step.field}`;
      continue;
    }
    checks.push(...stepCheck(writer, labelOf(place, position), step, render));
    const index = render(writer, step.index).text;
    if (type.is === "scalar" && path.length === 1) {
      if (memory.space === "global" && type.name === "half") through = asHalf(index, text);
      else if (step.of.is === "array" && step.of.isView) through = asBytes(index, text, type.name);
    }
    // A table in a buffer comes as a pointer to its numbers, whatever its rows.
    const row =
      position === 0 && memory.space === "global" && step.of.is === "array" ? dimensionsOf(step.of.element) : "";
    if (row) text = `((global const ${writer.typeName(type)} (*)${row})${text})`;
    if (step.of.is !== "vector") text += `[${index}]`;
    else if (step.index.op === "constant") text += `.s${step.index.value.toString(16)}`;
    else text = `((${memory.space} ${step.of.scalar}*)&${text})[${index}]`;
  }
  return { text, check: checks.length > 0 ? checks.reduce((a, b) => infix(a, "&&", b, "bool")) : undefined, through };
}

function dimensionsOf(type: Stored): string {
  return type.is === "array" ? `[${fixedLength(type)}]${dimensionsOf(type.element)}` : "";
}

/** A stray read gives zeros. */
export function load(writer: Writer, place: Place, render: Render): Code {
  const { text, check, through } = access(writer, place, render);
  rootOf(place).memory.isRead = true;
  const type = writer.typeName(place.type) as CType;
  const value = through?.load ?? primary(text, type);
  const zero =
    place.type.is === "struct" ? `(${type}){0}` : place.type.is === "vector" || type === "ulong2" ? `(${type})0` : "0";
  const checked = check ? conditional(check, value, primary(zero, type)) : value;
  // C promotes the narrow types in a conditional.
  return check && place.type.is === "scalar" && /char|short/.test(type) ? { ...checked, type: "int" } : checked;
}

/** An expression of `type`. In an initializer, a struct or an array is a bare list. */
export function contentsText(writer: Writer, contents: Contents, type: Stored, render: Render, inList = false): string {
  if (contents.is === "place") return load(writer, contents, render).text;
  if (contents.is === "scalar") {
    return (
      type.is === "inferred"
        ? asHeld(writer, type.elements, contents, render)
        : contents.kind === "real"
          ? realAs(writer, contents, type.is === "scalar" && type.name === "double" ? "double" : "float", render)
          : cast(render(writer, contents), writer.typeName(type) as CType)
    ).text;
  }
  const name = writer.typeName(type);
  const parts = partsOf(type).map(([, part], index) =>
    contentsText(writer, contents.parts[index] as Contents, part, render, true),
  );
  if (type.is === "vector") return `(${name})(${parts.join(", ")})`;
  return `${inList ? "" : `(${name})`}{${parts.join(", ")}}`;
}

export function storeText(writer: Writer, place: Place, value: Contents, render: Render): string {
  const { text, check, through } = access(writer, place, render);
  // A struct goes from place to place, since a temporary for each work-item could overflow a CPU's stack.
  const from = value.is === "place" ? access(writer, value, render) : undefined;
  if (value.is === "place") rootOf(value).memory.isRead = true;
  const given = from?.text ?? contentsText(writer, value, place.type, render);
  const write = through?.store(given) ?? `${text} = ${given}`;
  const checks = [from?.check, check].flatMap((each) => each?.text ?? []);
  return checks.length > 0 ? `if (${checks.join(" && ")}) ${write};` : `${write};`;
}

export function declaration(writer: Writer, memory: Memory, value: Contents | undefined, render: Render): string {
  const declarator = writer.nameOf(memory) + dimensionsOf(memory.type);
  const qualifier = memory.space !== "private" ? `${memory.space} ` : memory.isWritten ? "" : "const ";
  const start = value
    ? ` = ${contentsText(writer, value, memory.type, render, true)}`
    : memory.space === "local"
      ? ""
      : " = {0}";
  return `${qualifier}${writer.typeName(memory.type)} ${declarator}${start};`;
}

/** Rusticl takes long to compile an initializer for more elements than this. */
const MOST_INITIALIZED = 128;

/** Declares a work-item's own memory. Only a typed array can be without a value, and starts as zeros. */
export function allocationLines(writer: Writer, memory: Memory, value: Contents | undefined, render: Render): string[] {
  const length = fixedLength(memory.type) ?? 0;
  if (value || length <= MOST_INITIALIZED) return [declaration(writer, memory, value, render)];
  // There, a loop over single elements would take twice as long to run as the initializer.
  const [type, vectors] = [writer.typeName(memory.type), Math.ceil(length / 16)];
  const [name, at] = [writer.nameOf(memory), writer.names.of({}, "at")];
  return [
    `${type} ${name}[${16 * vectors}];`,
    `for (int ${at} = 0; ${at} < ${vectors}; ${at}++) vstore16((${type}16)0, ${at}, ${name});`,
  ];
}
