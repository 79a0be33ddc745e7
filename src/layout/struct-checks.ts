// Makes the compiler confirm each `struct()`: a pragma, a macro or the source's own declaration can give a struct
// another layout than the host's. Each fact about a field becomes an assertion that fails the build if it is false,
// which costs no second build.

import { blankComments } from "./c-text.ts";
import { layoutOf, type Struct, structsDeclaredIn } from "./struct.ts";
import type { Layout, StructLayout } from "./struct-codec.ts";

/** The assertions need Clang's built-ins for C. OpenCL C 1.2 has no `_Static_assert`, but refuses a negative length. */
const ASSERT_MACRO = `#if defined(__clang__) && !defined(__cplusplus)
#define BUN_OPENCL_ASSERT(id, fact) typedef char bun_opencl_assertion_##id[(fact) ? 1 : -1];
#else
#define BUN_OPENCL_ASSERT(id, fact)
#endif
`;

/** One typedef of a `Struct.declaration`, up to its semicolon. */
const PASTED_TYPEDEF = /^#define BUN_OPENCL_STRUCT_\w+\ntypedef struct \w+ \{[^}]*\} \w+;/gm;
const ATTRIBUTES = String.raw`(?:\s*__attribute__\s*\(\([^;{}]*\)\))*\s*`;

/** A source with its structs declared and checked. */
export interface CheckedStructs {
  /** The text to put ahead of the source. */
  readonly before: string;
  /** The source, with its lines where they were. */
  readonly source: string;
  readonly after: string;
  /** Those that were given, those that were pasted into the source, and those nested in either. */
  readonly structs: readonly Struct[];
  /** The names of the given structs that the source seems to declare itself. */
  readonly declaredBySource: readonly string[];
  /** If this place in a line of the whole text is in an assertion, what is wrong. */
  explain(line: string, column: number): string | undefined;
}

/** How the source names a struct that it declares itself, or undefined if it declares none of this name. */
function spellingIn(code: string, name: string): string | undefined {
  if (new RegExp(String.raw`\bstruct\b${ATTRIBUTES}\b${name}\s*\{`).test(code)) return `struct ${name}`;
  return new RegExp(String.raw`(?:\}${ATTRIBUTES}|\btypedef\b[^;{}]*)\b${name}\b${ATTRIBUTES}[;,]`).test(code)
    ? name
    : undefined;
}

/** What must hold of the part of struct `type` at `path`, as a C condition and in words. */
function* factsOf(type: string, path: string, offset: number, layout: Layout): Generator<[string, string]> {
  const field = `((${type}*)0)->${path}`;
  const place = `__builtin_offsetof(${type}, ${path}) == ${offset} && sizeof(${field}) == ${layout.byteSize}`;
  if (layout.kind === "numeric") {
    const is = (name: string): string => `__builtin_types_compatible_p(__typeof__(${field}), ${name})`;
    // Either byte type also describes a `bool`, and `char` a `signed char`.
    const sameType = layout.byteSize === 1 ? `!${is(layout.name === "char" ? "uchar" : "char")}` : is(layout.name);
    yield [`${place} && ${sameType}`, `has ${layout.name} ${path} at byte ${offset}`];
    return;
  }
  if (layout.kind === "array") yield* factsOf(type, `${path}[0]`, offset, layout.element);
  else
    for (const member of layout.members)
      yield* factsOf(type, `${path}.${member.name}`, offset + member.offset, member.layout);
  yield [place, `has ${layout.byteSize} bytes of ${path} at byte ${offset}`];
}

/** Declares the `given` structs, but for those that the source declares and `alwaysDeclared` does not name. */
export function withStructs(
  source: string,
  given: readonly Struct[],
  alwaysDeclared: readonly string[] = [],
): CheckedStructs {
  const problems: string[] = [];
  const assertions = (type: string, { name, members, byteSize }: StructLayout): string => {
    const facts = members.flatMap((member) => [...factsOf(type, member.name, member.offset, member.layout)]);
    facts.push([`sizeof(${type}) == ${byteSize}`, `takes ${byteSize} bytes`]);
    const assertion = ([condition, words]: [string, string]): string =>
      ` BUN_OPENCL_ASSERT(${problems.push(`The struct() of ${name} ${words}, but the compiler's ${name} does not`) - 1}, ${condition})`;
    return facts.map(assertion).join("");
  };
  // On the typedef's own last line, the assertions share its scope, its `#if` and the macros that it saw.
  const withAssertions = (text: string): string =>
    text.replace(PASTED_TYPEDEF, (typedef) => {
      const [struct] = structsDeclaredIn(typedef);
      return struct ? typedef + assertions(struct.name, layoutOf(struct)) : typedef;
    });

  const named = new Set(structsDeclaredIn(given.map((struct) => struct.declaration).join("")));
  const code = named.size > 0 ? blankComments(source).replace(PASTED_TYPEDEF, "") : "";
  const declaredBySource: string[] = [];
  let [before, after] = ["", ""];
  for (const struct of named) {
    const layout = layoutOf(struct);
    const spelling = alwaysDeclared.includes(struct.name) ? undefined : spellingIn(code, struct.name);
    if (spelling === undefined) {
      before += withAssertions(layout.typedefs.get(struct.name) as string);
    } else {
      after += `${assertions(spelling, layout)}\n`;
      declaredBySource.push(struct.name);
    }
  }
  const checkedSource = withAssertions(source);
  return {
    before: problems.length > 0 ? ASSERT_MACRO + before : "",
    source: checkedSource,
    after,
    structs: [...named, ...structsDeclaredIn(source)],
    declaredBySource,
    explain(line, column) {
      const started = [...line.matchAll(/BUN_OPENCL_ASSERT\((\d+)/g)].findLast(({ index }) => index < column);
      return started && problems[Number(started[1])];
    },
  };
}
