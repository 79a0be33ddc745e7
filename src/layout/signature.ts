import { invalid } from "../errors.ts";
import { blankComments, cleanSource, LITERAL } from "./c-text.ts";

/** One parameter of a kernel, as a driver describes it. */
export interface ParameterDeclaration {
  readonly name: string;
  /** Without qualifiers, and with typedefs unresolved: `uint`, `float4*`, `image2d_t`, `Body*`, `struct Foo*`. */
  readonly typeName: string;
  /** Images and pipes are `global`. */
  readonly addressSpace: "global" | "constant" | "local" | "private";
  /** Whether it points to memory that the kernel cannot write. */
  readonly isConst: boolean;
  /** Present for a pipe, whose `typeName` is that of its packets. */
  readonly isPipe?: true;
}

const SPACE = /^(?:__)?(global|constant|local|private)$/;
const QUALIFIER = /^(?:__)?(?:const|volatile|restrict|read_only|write_only|read_write|pipe|register)(?:__)?$/;
const INTEGER_WORD = /^(?:signed|unsigned|char|short|int|long)$/;
const IDENTIFIER = /^[A-Za-z_]\w*$/;

/**
 * The parameters of each kernel that `source` defines or declares. The preprocessor is not run: directives are
 * passed over, and a kernel whose parameters cannot be read without it is an `InvalidArgument`.
 */
export function parseSignatures(source: string): Map<string, ParameterDeclaration[]> {
  const code = blankComments(cleanSource(source))
    .replace(LITERAL, " ")
    .replace(/^[ \t]*#.*/gm, "#");
  const tokens = withoutAttributes(code.match(/\w+|\S/g) ?? []);
  const signatures = new Map<string, ParameterDeclaration[]>();
  for (const [at, token] of tokens.entries()) {
    if (token !== "kernel" && token !== "__kernel") continue;
    const nameAt = at + (tokens[at + 1] === "void" ? 2 : 1);
    const name = tokens[nameAt] ?? "";
    const close = tokens.indexOf(")", nameAt);
    if (!IDENTIFIER.test(name) || tokens[nameAt + 1] !== "(" || close < 0) {
      const seen = tokens.slice(at, at + 8).join(" ");
      throw invalid("A kernel's signature", seen, 'the form "kernel void name(int n, global float* x)"');
    }
    const list = tokens.slice(nameAt + 2, close).join(" ");
    const parameters = list === "" || list === "void" ? [] : list.split(",").map((text) => parseParameter(name, text));
    if (new Set(parameters.map((parameter) => parameter.name)).size < parameters.length) {
      throw invalid(`The parameter list of kernel ${name}`, list, "a different name for each parameter");
    }
    signatures.set(name, parameters);
  }
  return signatures;
}

function withoutAttributes(tokens: readonly string[]): string[] {
  let depth = 0;
  let inAttribute = false;
  return tokens.filter((token) => {
    inAttribute ||= token === "__attribute__" || token === "__attribute";
    if (!inAttribute) return true;
    if (token === "(") depth++;
    if (token === ")") inAttribute = --depth > 0;
    return false;
  });
}

function parseParameter(kernel: string, text: string): ParameterDeclaration {
  // An array parameter is a pointer.
  const tokens = text
    .replace(/(\w+) \[[^\]]*\]/, "* $1")
    .trim()
    .split(" ");
  const name = tokens.pop() ?? "";
  const stars = tokens.filter((token) => token === "*").join("");
  const pointee = stars ? tokens.slice(0, tokens.indexOf("*")) : tokens;
  const words = tokens.filter((token) => token !== "*" && !SPACE.test(token) && !QUALIFIER.test(token));
  const type = typeNameOf(words);
  const space = pointee.map((token) => SPACE.exec(token)?.[1]).find(Boolean) as "global" | undefined;
  const argument = `A parameter of kernel ${kernel}`;
  if (type === undefined || !IDENTIFIER.test(name) || INTEGER_WORD.test(name)) {
    throw invalid(argument, text.trim(), 'a type and a name, such as "int n" or "global const float* x"');
  }
  const isPipe = tokens.includes("pipe");
  const addressSpace = (
    isPipe || /^image[123]d\w*_t$/.test(type) ? "global" : (space ?? "private")
  ) as ParameterDeclaration["addressSpace"];
  if (stars && addressSpace === "private") {
    throw invalid(argument, text.trim(), "a pointer to global, constant or local memory");
  }
  const isConst = stars !== "" && (addressSpace === "constant" || pointee.includes("const"));
  return { name, typeName: type + stars, addressSpace, isConst, ...(isPipe && { isPipe }) };
}

/** Drivers give each integer type one spelling: `unsigned long int` is `ulong`. */
function typeNameOf(words: readonly string[]): string | undefined {
  if (words.length > 0 && words.every((word) => INTEGER_WORD.test(word))) {
    const size = words.find((word) => word === "char" || word === "short" || word === "long") ?? "int";
    return words.includes("unsigned") ? `u${size}` : size;
  }
  const name = words.join(" ");
  return /^(?:(?:struct|union|enum) )?[A-Za-z_]\w*$/.test(name) ? name : undefined;
}
