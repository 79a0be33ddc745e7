// signature.ts at the level of types. The driver has the last word at run time, so the one rule here is never to
// reject a right program: whatever the preprocessor could change is reported as unknown.

import type { Blank, Code, HasHole, MostRounds, Trim, Words } from "./source-types.ts";

/** A parameter as the types see it. */
export interface ParameterType {
  name: string;
  /** Where a pointer points, or else `value` or `pipe`. */
  kind: "global" | "constant" | "local" | "value" | "pipe" | "unknown";
  /** The pointee or the value's type, as in `uint` or `Body`. It is "" where a macro may change it. */
  type: string;
}

/** One definition of a kernel. There can be several of one name, in the arms of an `#if`. */
export interface SignatureType {
  name: string;
  parameters: ParameterType | "unknown";
}

/**
 * The union of the `SignatureType`s in a source. It also holds "more" if the source may have kernels that the types
 * cannot see: through an `#include`, a macro, a `${}` or a string that is no literal.
 */
export type Signatures<Source extends string> = Source extends unknown
  ? Code<Source> extends infer Text extends string
    ? Interpret<Scan<Text> | (HasHole<Text> extends true ? "more" : never)>
    : never
  : never;

/** A kernel's name, the text of its parameters, and whether it is in an `#if`. */
type Sighting<Name = string, List = string, Conditional = boolean> = [Name, List, Conditional];
type Macro<Name = string> = { macro: Name };

/** Walks from one directive to the next, and gathers sightings, macros and "more". */
type Scan<
  Text extends string,
  Found = never,
  Ifs extends 0[] = [],
  Rounds extends 0[] = [],
> = Rounds["length"] extends MostRounds
  ? "more"
  : Text extends `${infer Before}#${infer After}`
    ? (After extends `${infer Line}\n${infer Rest}` ? [Line, Rest] : [After, ""]) extends [
        infer Line extends string,
        infer Rest extends string,
      ]
      ? Scan<Rest, Found | Sightings<Before, Ifs> | Directive<Line>, Nesting<Trim<Line>, Ifs>, [...Rounds, 0]>
      : never
    : Found | Sightings<Text, Ifs>;

type Nesting<Line, Ifs extends 0[]> = Line extends `if${string}`
  ? [...Ifs, 0]
  : [Line, Ifs] extends [`endif${string}`, [0, ...infer Outer extends 0[]]]
    ? Outer
    : Ifs;

type Directive<Line extends string> =
  | (Line extends `${infer _}kernel${infer After}` ? MentionsKernel<After> : never)
  | (Trim<Line> extends `include${string}` ? "more" : never)
  | (Trim<Line> extends `define${infer Rest}`
      ? Macro<UpTo<UpTo<UpTo<UpTo<Trim<Rest>, " ">, "(">, "\t">, "\r">>
      : never);

/** Anything but a longer name, such as `kernel_size`, could be a macro that makes kernels. */
type MentionsKernel<After extends string> = After extends `_${infer Rest}`
  ? Rest extends `${infer _}kernel${infer Last}`
    ? MentionsKernel<Last>
    : never
  : "more";

type UpTo<Text extends string, End extends string> = Text extends `${infer Before}${End}${infer _}` ? Before : Text;

type WordStart = "" | "__" | `${string}${Blank | ";" | "}" | ")"}${"" | "__"}`;

/** Walks from one `kernel` to the next, through code without directives. */
type Sightings<Text extends string, Ifs, Found = never, Rounds extends 0[] = []> = Rounds["length"] extends MostRounds
  ? Found | "more"
  : Text extends `${infer Before}kernel${infer After}`
    ? Sightings<
        After,
        Ifs,
        Found | (Before extends WordStart ? Keyword<Before, After, Ifs extends [] ? false : true> : never),
        [...Rounds, 0]
      >
    : Found;

type Keyword<Before, After extends string, Conditional> = After extends `${Blank}${string}`
  ? Header<After, Conditional, Before extends `${string}void${Blank}${"" | "__"}` ? ["void"] : []>
  : After extends `_exec${string}` | `)${string}` | `,${string}`
    ? "more"
    : never;

/** Reads `void name(parameters)`, with attributes anywhere before the name. */
type Header<Text extends string, Conditional, Earlier extends string[]> = Text extends `${infer Head}(${infer Rest}`
  ? [HasHole<Head>, Head] extends [false, `${string}${";" | "{"}${string}`] | [true, string]
    ? "more"
    : [...Earlier, ...Words<Head>] extends infer Seen
      ? Seen extends [...infer Kept extends string[], "__attribute__"]
        ? Header<AfterParentheses<Rest>, Conditional, Kept>
        : Seen extends [...string[], "void", infer Name]
          ? Sighting<Name, Rest extends `${infer List})${infer _}` ? List : string, Conditional>
          : "more"
      : never
  : "more";

type AfterParentheses<Text extends string> = Text extends `${infer Inside})${infer Rest}`
  ? Inside extends `${infer _}(${infer Nested}`
    ? AfterParentheses<`${Nested}${Rest}`>
    : Rest
  : "";

/** Where no kernel is seen at all, the keyword must come from a macro in the `defines` option. */
type Interpret<Found> = [Extract<Found, Sighting>] extends [never]
  ? "more"
  : Resolve<Found, Extract<Found, Macro>["macro"]>;

type Resolve<Found, Macros, More = Extract<Found, "more">> =
  Found extends Sighting<infer Name extends string, infer List extends string, infer Conditional>
    ? Name extends Macros
      ? "more"
      :
          | {
              name: Name;
              // If this arm of the #if is dead, what cannot be seen may define the kernel in another way.
              parameters: [Conditional, "more"] extends [true, More] ? "unknown" : ParameterList<List, Macros>;
            }
          // A name in capitals may be a macro from the `defines` option.
          | (Name extends Uppercase<Name> ? "more" : never)
    : Extract<Found, "more">;

type ParameterList<List extends string, Macros> =
  HasHole<List> extends true
    ? "unknown"
    : List extends `${string}(${string}`
      ? "unknown"
      : EachParameter<List, Macros> extends infer Found
        ? "unknown" extends Found
          ? "unknown"
          : Found
        : never;

type EachParameter<
  List extends string,
  Macros,
  Found = never,
  Rounds extends 0[] = [],
> = Rounds["length"] extends MostRounds
  ? "unknown"
  : List extends `${infer First},${infer Rest}`
    ? EachParameter<Rest, Macros, Found | Parameter<First, Macros>, [...Rounds, 0]>
    : Found | Parameter<List, Macros>;

type Parameter<Text extends string, Macros> = Text extends `${infer Left}*${infer Right}`
  ? Right extends `${string}${"*" | "["}${string}`
    ? "unknown"
    : Declared<Words<`${Left} ${Right}`>, true, Macros>
  : Text extends `${infer Left}[${infer Right}`
    ? Right extends `${string}[${string}`
      ? "unknown"
      : Declared<Words<Left>, true, Macros>
    : Declared<Words<Text>, false, Macros>;

type Underscored<Word extends string> = Word | `__${Word}`;
type Space = "global" | "constant" | "local";
type Qualifier =
  | Underscored<Space | "private" | "const" | "volatile" | "restrict" | "read_only" | "write_only" | "read_write">
  | ("__restrict__" | "struct" | "union" | "enum" | "pipe" | "signed" | "unsigned");

/** A lone word, or a word too many, is a macro that may stand for any number of parameters. */
type Declared<Parts, IsPointer, Macros> = Parts extends [] | ["void"]
  ? never
  : Parts extends [...infer Before extends [string, ...string[]], infer Name]
    ? [Before[number], BaseType<Exclude<Before[number], Qualifier>>] extends [infer Word, infer Base extends string]
      ? [Extract<Name | Exclude<Word, Base>, Macros> | Several<Base>] extends [never]
        ? {
            name: Name;
            kind: IsPointer extends true ? PointerKind<Word> : "pipe" extends Word ? "pipe" : "value";
            type: Base extends Macros ? "" : "unsigned" extends Word ? `u${Base}` : Base;
          }
        : "unknown"
      : never
    : "unknown";

/** `unsigned` alone is an int, and `long int` is a long. */
type BaseType<Word> = [Word] extends [never]
  ? "int"
  : [Extract<Word, "short" | "long">] extends [never]
    ? Word
    : Exclude<Word, "int">;

/** Never, unless `Word` is a union. */
type Several<Word, All = Word> = Word extends unknown ? Exclude<All, Word> : never;

type PointerKind<Word> = {
  [S in Space]: [Extract<Word, Underscored<S>>] extends [never] ? never : S;
}[Space] extends infer Kind
  ? [Kind] extends [never]
    ? "unknown"
    : Kind
  : never;
