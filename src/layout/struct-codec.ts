// Moves values to and from a struct's bytes. Each layout gets generated code, so that every property access and
// object literal has one shape and the JIT inlines it. Only numbers and quoted field names go into that code.

import { failure, invalid } from "../errors.ts";
import { expectedScalar, MAX_VIEW_BYTES, type NumericType, type Scalar, toScalar } from "./elements.ts";

interface Extent {
  readonly byteSize: number;
  readonly alignment: number;
}

interface NumericLayout extends Extent, NumericType {
  readonly kind: "numeric";
}

interface ArrayLayout extends Extent {
  readonly kind: "array";
  readonly element: Layout;
  readonly length: number;
}

export interface StructLayout extends Extent {
  readonly kind: "struct";
  readonly name: string;
  readonly members: readonly { name: string; type: unknown; layout: Layout; offset: number }[];
  /** The OpenCL C of this struct and of those in it, by name, in the order that they must be declared. */
  readonly typedefs: ReadonlyMap<string, string>;
}

export type Layout = NumericLayout | ArrayLayout | StructLayout;

interface Codec {
  read(view: DataView, at: number): unknown;
  /** False if the value does not fit. `explain` then finds out why, which keeps paths out of the hot loop. */
  write(view: DataView, at: number, value: unknown): boolean;
}

export function packAll(layout: StructLayout, values: unknown, path = (i: number) => `values[${i}]`): Uint8Array {
  if (!Array.isArray(values)) throw invalid("values", values, `an array of ${layout.name} objects`);
  const { byteSize } = layout;
  const { length } = values;
  if (length * byteSize > MAX_VIEW_BYTES) {
    throw invalid("values", values, `at most 4 GiB of ${layout.name}, at ${byteSize} bytes each`);
  }
  const bytes = new Uint8Array(length * byteSize);
  const view = new DataView(bytes.buffer);
  const { write } = codecOf(layout);
  for (let i = 0; i < length; i++) {
    if (write(view, i * byteSize, values[i])) continue;
    explain(layout, path(i), values[i]);
    throw failure("InvalidArgument", `${path(i)} changed while it was being packed.`);
  }
  return bytes;
}

export function unpackAll(layout: StructLayout, bytes: unknown): unknown[] {
  const view = viewOf(bytes);
  const { byteSize } = layout;
  if (view.byteLength % byteSize !== 0) {
    throw invalid("bytes.byteLength", view.byteLength, `a multiple of ${byteSize}, the size of ${layout.name}`);
  }
  const { read } = codecOf(layout);
  const values = new Array(view.byteLength / byteSize);
  for (let i = 0; i < values.length; i++) values[i] = read(view, i * byteSize);
  return values;
}

function viewOf(bytes: unknown): DataView {
  const isBuffer = bytes instanceof ArrayBuffer || bytes instanceof SharedArrayBuffer;
  if (!isBuffer && !ArrayBuffer.isView(bytes)) throw invalid("bytes", bytes, "a typed array or an ArrayBuffer");
  const buffer = isBuffer ? bytes : bytes.buffer;
  if ((buffer as ArrayBuffer).detached) throw failure("InvalidArgument", "bytes is detached: it was transferred.");
  return new DataView(buffer, isBuffer ? 0 : bytes.byteOffset, bytes.byteLength);
}

/** Throws the error for the first part of `value` that does not fit. */
function explain(layout: Layout, path: string, value: unknown): void {
  const parts = (typeof value === "object" ? value : null) as Record<string, unknown> | null;
  if (layout.kind === "struct") {
    const names = layout.members.map(({ name }) => name).join(", ");
    if (parts === null) throw invalid(path, value, `an object with the fields of ${layout.name}: ${names}`);
    for (const member of layout.members) explain(member.layout, `${path}.${member.name}`, parts[member.name]);
  } else if (layout.kind === "numeric" && layout.width === 1) {
    if (toScalar(layout.scalar, value) === undefined) throw invalid(path, value, expectedScalar(layout.scalar));
  } else {
    const [length, element, items] =
      layout.kind === "array"
        ? [layout.length, layout.element, "elements"]
        : [layout.width, { ...layout, width: 1 }, `numbers (${layout.name})`];
    if (parts?.length !== length) throw invalid(path, value, `an array of ${length} ${items}`);
    for (let i = 0; i < length; i++) explain(element, `${path}[${i}]`, parts[i]);
  }
}

const codecs = new WeakMap<Layout, Codec>();

function codecOf(layout: ArrayLayout | StructLayout): Codec {
  let codec = codecs.get(layout);
  try {
    codec ??= generate(layout);
  } catch (error) {
    if (!(error instanceof EvalError)) throw error;
    codec = interpreted(layout);
  }
  codecs.set(layout, codec);
  return codec;
}

/** The same codec without generated code, which --disallow-code-generation-from-strings forbids. It is slower. */
function interpreted(layout: Layout): Codec {
  if (layout.kind === "numeric" && layout.width === 1) {
    const { scalar } = layout;
    const accessor = scalar.array.name.replace("Array", "") as "Int32";
    const [get, set] = [`get${accessor}`, `set${accessor}`] as const;
    return {
      read: (view, at) => view[get](at, true),
      write(view, at, value) {
        const stored = toScalar(scalar, value);
        if (stored !== undefined) view[set](at, stored as number, true);
        return stored !== undefined;
      },
    };
  }
  const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;
  if (layout.kind === "struct") {
    const members = layout.members.map(({ name, offset, layout }) => ({ name, offset, ...interpreted(layout) }));
    return {
      read: (view, at) => Object.fromEntries(members.map(({ name, offset, read }) => [name, read(view, at + offset)])),
      write: (view, at, value) =>
        isObject(value) && members.every(({ name, offset, write }) => write(view, at + offset, value[name])),
    };
  }
  const [length, element] =
    layout.kind === "array"
      ? [layout.length, layout.element]
      : [layout.width, { ...layout, width: 1, byteSize: layout.scalar.byteSize }];
  const { read, write } = interpreted(element);
  return {
    read: (view, at) => Array.from({ length }, (_, i) => read(view, at + i * element.byteSize)),
    write(view, at, value) {
      if (!isObject(value) || value.length !== length) return false;
      for (let i = 0; i < length; i++) if (!write(view, at + i * element.byteSize, value[i])) return false;
      return true;
    },
  };
}

function generate(layout: ArrayLayout | StructLayout): Codec {
  const nested: Codec[] = [];
  const codeFor = (part: Layout, at: string): Code => {
    if (part.kind === "numeric") return numericCode(part, at);
    const codec = `codec${nested.push(codecOf(part)) - 1}`;
    return { read: `${codec}.read(view, ${at})`, write: `if (!${codec}.write(view, ${at}, part)) return false;` };
  };
  let read: string;
  let write: string;
  if (layout.kind === "array") {
    const code = codeFor(layout.element, `at + i * ${layout.element.byteSize}`);
    const each = `for (let i = 0; i < ${layout.length}; i++)`;
    read = `const items = new Array(${layout.length}); ${each} items[i] = ${code.read}; return items;`;
    write = `if (value.length !== ${layout.length}) return false; ${each} { part = value[i]; ${code.write} }`;
  } else {
    const members = layout.members.map((member) => ({
      key: JSON.stringify(member.name),
      ...codeFor(member.layout, `at + ${member.offset}`),
    }));
    read = `return { ${members.map((member) => `${member.key}: ${member.read}`).join(", ")} };`;
    write = members.map((member) => `part = value[${member.key}]; ${member.write}`).join("\n");
  }
  const body = `"use strict"; return {
    read(view, at) { ${read} },
    write(view, at, value) {
      if (typeof value !== "object" || value === null) return false;
      let part, x; ${write} return true;
    },
  };`;
  return new Function(...nested.map((_, index) => `codec${index}`), body)(...nested);
}

interface Code {
  /** An expression. */
  readonly read: string;
  /** Statements that store the variable `part`, or return false. */
  readonly write: string;
}

function numericCode({ scalar, width }: NumericType, at: string): Code {
  const accessor = scalar.array.name.replace("Array", "");
  const store = (place: string, given: string) =>
    `x = ${given}; if (!(${fitsCode(scalar)})) return false;
    view.set${accessor}(${place}, ${accessor.startsWith("Big") ? "BigInt" : "Number"}(x), true);`;
  const load = (place: string) => `view.get${accessor}(${place}, true)`;
  if (width === 1) return { read: load(at), write: store(at, "part") };
  const places = Array.from({ length: width }, (_, lane) => `${at} + ${lane * scalar.byteSize}`);
  return {
    read: `[${places.map(load).join(", ")}]`,
    write: `if (typeof part !== "object" || part?.length !== ${width}) return false;
      ${places.map((place, lane) => store(place, `part[${lane}]`)).join("\n")}`,
  };
}

/** The test of `toScalar`, on the variable `x`. */
function fitsCode({ range, overflow }: Scalar): string {
  if (range === undefined) return `typeof x === "number" && (Math.abs(x) < ${overflow} || !Number.isFinite(x))`;
  const [min, max] = range.map((bound) => (typeof bound === "bigint" ? `${bound}n` : bound));
  return `(Number.isSafeInteger(x) || typeof x === "bigint") && x >= ${min} && x <= ${max}`;
}
