// Finds the kernels that cannot tell how their launch is divided: they read nothing of the grid but get_global_id, and
// share nothing within a work-group. Such a launch may be split into parts (see work-groups.ts).
//
// No driver reports this, so it is read from the source, without running the preprocessor. A wrong "can tell" costs
// only speed, while a wrong "cannot" would change results. So every branch of an #if counts, a kernel is taken to use
// everything that it names, and whatever is too unusual to follow counts as telling.

/** Names and tokens through which a kernel could learn of its groups. */
const TELLS = new RegExp(
  [
    "^get_(local_|group_|num_|enqueued_|work_dim|global_(size|offset|linear))",
    "barrier|work_?group|sub_?group|group_events|^local$",
    // Kernels that this one enqueues, and vendors' own functions.
    "^(enqueue_|ndrange|(amd|arm|intel|qcom)_)",
    // Token pasting can spell any name. Assembly and aliases hide one in a string.
    "^(##|asm|alias)$",
    // The compiler's own names, such as __local, __asm__ and __builtin_*, but for those that are known to be harmless.
    "^_(?!_(kernel|global|constant|private|(read|write)_(only|write)|restrict|inline|attribute|const|volatile)(__)?$" +
      "|_OPENCL_|_opencl_c_|_(FILE|LINE|VA_ARGS)__$|Pragma$|Static_assert$)",
  ].join("|"),
);

/** Trigraphs and digraphs are other spellings of `#`, `\` and the brackets. */
const ODD_SPELLING = /\?\?[=/'()!<>-]/;
const DIGRAPHS = new Set(["%:", "<%", "%>", "<:", ":>"]);
/** A comment, a string or character (which ends with its line at the latest), a word, a line's end, or punctuation. */
const TOKEN = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[\w$]+|\n|##|%[:>]|<[%:]|:>|\S/g;
const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };

/** Compiler options that neither bring in text nor change the language. */
const HARMLESS_OPTION = /^-(cl-(?!std=clc\+\+)|[IUWO]|[gw]$)/i;

/** The tokens of each line, after the lines that end in a backslash have been joined. Comments are left out. */
function tokenize(source: string): string[][] {
  const lines: string[][] = [[]];
  const joined = source.replace(/\r\n?/g, "\n").replace(/\\[ \t\f\v]*\n/g, "");
  for (const token of joined.match(TOKEN) ?? []) {
    if (token === "\n") lines.push([]);
    else if (!token.startsWith("//") && !token.startsWith("/*")) lines.at(-1)?.push(token);
  }
  return lines;
}

/** The options' macros as lines of source; undefined if some option could do more than that. */
function optionsAsSource(options: string): string | undefined {
  const words = options.replace(/(^|\s)(-[DIU])\s+/g, "$1$2").match(/(?:"[^"]*"|\S)+/g) ?? [];
  if (!words.every((word) => word.startsWith("-D") || HARMLESS_OPTION.test(word))) return undefined;
  const macros = words.filter((word) => word.startsWith("-D")).map((word) => word.slice(2).replaceAll('"', ""));
  if (macros.some((macro) => /\/\*|\\/.test(macro))) return undefined;
  return macros.map((macro) => `#define ${macro.replace("=", " ")}\n`).join("");
}

/** Follows one token's effect on the list of open brackets. It gives false for a bracket that closes the wrong one. */
function nest(open: string[], token: string): boolean {
  if (Object.hasOwn(CLOSERS, token)) open.push(CLOSERS[token] as string);
  else if (token === ")" || token === "]" || token === "}") return open.pop() === token;
  return true;
}

function isBalanced(tokens: readonly string[]): boolean {
  const open: string[] = [];
  return tokens.every((token) => nest(open, token)) && open.length === 0;
}

/** A declaration or a definition at file scope. */
interface Declaration {
  readonly tokens: string[];
  /** The tokens that are inside no bracket, with the opening brackets and a `#` for each conditional among them. */
  readonly outline: string[];
}

/** The code's declarations; undefined if its brackets depend on the preprocessor. */
function declarationsIn(lines: readonly string[][]): Declaration[] | undefined {
  const declarations: Declaration[] = [];
  let current: Declaration = { tokens: [], outline: [] };
  const open: string[] = [];
  const conditionals: string[] = [];
  for (const line of lines) {
    if (line[0] === "#") {
      const directive = line[1] ?? "";
      if (directive.startsWith("if")) conditionals.push(open.join(""));
      else if (!/^(el|endif)/.test(directive)) continue;
      // Each branch must leave the same brackets open that it found, and within a function must stay inside it.
      if (conditionals.at(-1) !== open.join("")) return undefined;
      if (directive === "endif") conditionals.pop();
      if (open.length === 0 && current.tokens.length > 0) current.outline.push("#");
      continue;
    }
    for (const token of line) {
      current.tokens.push(token);
      if (open.length === 0) current.outline.push(token);
      if (!nest(open, token)) return undefined;
      if (open.length > 0) continue;
      if (conditionals.some((brackets) => brackets !== "")) return undefined;
      if (token !== "}" && token !== ";") continue;
      declarations.push(current);
      current = { tokens: [], outline: [] };
    }
  }
  return [...declarations, current];
}

/** For each macro and function, the tokens of all its definitions. */
type Definitions = Map<string, string[][]>;

function define(definitions: Definitions, name: string, tokens: string[]): void {
  if (definitions.get(name)?.push(tokens) === undefined) definitions.set(name, [tokens]);
}

/** Whether `matches` holds for one of the tokens, or for one that they lead to through definitions. */
function reaches(tokens: readonly string[], definitions: Definitions, matches: (token: string) => boolean): boolean {
  const seen = new Set(tokens);
  for (const token of seen) {
    if (matches(token)) return true;
    for (const body of definitions.get(token) ?? []) for (const next of body) seen.add(next);
  }
  return false;
}

/** The name of a function that is declared in the ordinary way, `words name(...)`; otherwise undefined. */
function functionName({ outline }: Declaration, macros: Definitions): string | undefined {
  const heading = outline.join(" ").replaceAll("__attribute__ ( ", "");
  const name = /^(?:[\w*]+ )+?(\w+) \( [{;]$/.exec(heading)?.[1];
  if (name === undefined || macros.has(name)) return undefined;
  // A macro among the words could hold a whole function of another name.
  const macrosUsed = outline.filter((token) => macros.has(token));
  return reaches(macrosUsed, macros, (token) => token === "{" || token === "##") ? undefined : name;
}

/** Those of the kernels in `names` that cannot tell how their launch is divided. */
export function splittableKernels(source: string, options: string, names: readonly string[]): string[] {
  const prelude = optionsAsSource(options);
  if (prelude === undefined || ODD_SPELLING.test(prelude + source)) return [];
  const lines = tokenize(prelude + source);
  const macros: Definitions = new Map();
  let areMacrosBalanced = true;
  for (const line of lines) {
    const [hash, directive = "", name = "", ...body] = line;
    if (line.some((token) => DIGRAPHS.has(token))) return [];
    if (hash === "#" && /^(include|import|embed)/.test(directive)) return [];
    if (hash !== "#" || directive !== "define") continue;
    define(macros, name, body);
    areMacrosBalanced &&= isBalanced(body);
  }
  // Where the functions cannot be told apart, the code is one piece.
  const code = (): Declaration[] => [{ tokens: lines.filter(([first]) => first !== "#").flat(), outline: [] }];
  const declarations = (areMacrosBalanced && declarationsIn(lines)) || code();
  const definitions: Definitions = new Map(macros);
  /** Everything but the ordinary functions counts as part of every kernel. */
  const common: string[][] = [];
  for (const declaration of declarations) {
    const name = functionName(declaration, macros);
    if (name === undefined) common.push(declaration.tokens);
    else define(definitions, name, declaration.tokens);
  }
  const tells = (token: string): boolean => !/^["']/.test(token) && TELLS.test(token);
  if (reaches(common.flat(), definitions, tells)) return [];
  return names.filter((name) => !reaches([name], definitions, tells));
}
