// The first steps of reading OpenCL C in the type system: dropping comments and strings, and splitting into words.
// tsc allows a loop 1,000 rounds, so a round jumps to the next thing of interest and never takes a single character.

export type Blank = " " | "\n" | "\t" | "\r";

/** Where a loop gives up, short of the point at which tsc would report an error. */
export type MostRounds = 950;

/** Whether this is `string`, or the type of a template with a `${}` of unknown text. */
export type HasHole<Text extends string> = Record<never, never> extends Record<Text, 0> ? true : false;

/** The source without its comments, strings and `Struct.declaration`s, or `string` if that cannot be worked out. */
export type Code<
  Source extends string,
  Done extends string = "",
  Rounds extends 0[] = [],
> = Rounds["length"] extends MostRounds
  ? string
  : FirstOpening<Source> extends [infer Before extends string, infer Opening, infer After extends string]
    ? Opening extends ""
      ? `${Done}${Before}`
      : Skip<Opening, After> extends [infer Rest extends string]
        ? Code<Rest, `${Done}${Before} `, [...Rounds, 0]>
        : string
    : never;

type Declaration = "#ifndef BUN_OPENCL_STRUCT_";

/** `'"` is the start of the character `'"'`, which opens no string. */
type FirstOpening<Source extends string> = Cut<
  Cut<Cut<Cut<Cut<Cut<[Source, "", ""], "//">, "/*">, `'"'`>, '"'>, "\\">,
  Declaration
>;

/** Moves a split of [before, opening, after] to `Opening`, if that comes earlier. */
type Cut<
  Split extends [string, string, string],
  Opening extends string,
> = Split[0] extends `${infer Before}${Opening}${infer After}`
  ? [Before, Opening, `${After}${Split[1]}${Split[2]}`]
  : Split;

/** `[what follows the construct]`, or undefined if it has no end. */
type Skip<Opening, Text extends string> = Opening extends "//"
  ? AfterLine<Text>
  : Opening extends "/*"
    ? After<Text, "*/">
    : Opening extends '"'
      ? AfterString<Text>
      : Opening extends Declaration
        ? After<Text, "\n#endif\n">
        : Opening extends "\\"
          ? Text extends `\r\n${infer Rest}` | `${"\n" | '"' | "\\"}${infer Rest}`
            ? [Rest]
            : [Text]
          : [Text];

type After<Text extends string, End extends string> = Text extends `${infer _}${End}${infer Rest}` ? [Rest] : undefined;

type AfterLine<Text extends string> = Text extends `${infer Line}\n${infer Rest}`
  ? Line extends `${string}\\` | `${string}\\\r`
    ? AfterLine<Rest>
    : [`\n${Rest}`]
  : HasHole<Text> extends true
    ? [string]
    : [""];

type AfterString<Text extends string, Rounds extends 0[] = []> = Rounds["length"] extends MostRounds
  ? undefined
  : Text extends `${infer Inside}"${infer Rest}`
    ? Inside extends `${infer _}\\${infer Escaped}`
      ? Escaped extends `${infer _}${infer More}`
        ? AfterString<`${More}"${Rest}`, [...Rounds, 0]>
        : AfterString<Rest, [...Rounds, 0]>
      : Inside extends `${string}\n${string}`
        ? undefined
        : [Rest]
    : undefined;

/** The words of a short text, in order. One that is too long counts as a single word. */
export type Words<Text extends string> = Split<Spaced<Spaced<Spaced<Text, "\n">, "\t">, "\r">>;

type Spaced<Text extends string, From extends string, Rounds extends 0[] = []> = Rounds["length"] extends MostRounds
  ? "?"
  : Text extends `${infer Before}${From}${infer After}`
    ? Spaced<`${Before} ${After}`, From, [...Rounds, 0]>
    : Text;

type Split<
  Text extends string,
  Found extends string[] = [],
  Rounds extends 0[] = [],
> = Rounds["length"] extends MostRounds
  ? ["?"]
  : Trim<Text> extends `${infer Word} ${infer Rest}`
    ? Split<Rest, [...Found, Word], [...Rounds, 0]>
    : Trim<Text> extends ""
      ? Found
      : [...Found, Trim<Text>];

/** Without the blanks at its start. */
export type Trim<Text extends string> = Text extends `        ${infer Rest}`
  ? Trim<Rest>
  : Text extends `${Blank}${infer Rest}`
    ? Trim<Rest>
    : Text;
