// Turns a function's text into syntax. The text is what Bun prints, which may be minified, and has no types or comments.

import { type Expression, type Function as FunctionNode, type Node, type Options, parseExpressionAt } from "acorn";
import { failure } from "../../../errors.ts";
import { LIMITS } from "../limits.ts";
import { refusal, type SourceText } from "../refusal.ts";
import { resolveNames } from "./resolve.ts";

function parseExpression(source: SourceText): Expression {
  // acorn copies `directSourceFile` onto each node without looking at it.
  const options = { ecmaVersion: "latest", directSourceFile: source, allowImportExportEverywhere: true };
  return parseExpressionAt(source.text, 0, options as unknown as Options);
}

/** A method's text, `name(x) { … }`, is no expression until it is put in an object. */
function parseFunctionOrMethod(label: string, text: string): Node {
  try {
    const node = parseExpression({ label, text });
    if (node.end === text.length) return node;
  } catch {
    // It may be a method. If not, the error is the same again.
  }
  const object = parseExpression({ label, text: `{ ${text} }` });
  const method = object.type === "ObjectExpression" ? object.properties[0] : undefined;
  return method?.type === "Property" ? method.value : object;
}

function parseSyntax(label: string, text: string): FunctionNode {
  const refuse = (problem: string) => failure("InvalidArgument", `Cannot translate ${label}: ${problem}`);
  if (text.length > LIMITS.characters) {
    throw refuse(`it has ${text.length} characters, and the most is ${LIMITS.characters}. Move its tables to uses.`);
  }
  if (/\{\s*\[native code\]\s*\}$/.test(text)) {
    throw refuse("it is bound or built in, so it has no text. Write an arrow function, such as (x) => Math.abs(x).");
  }
  let node: Node;
  try {
    node = parseFunctionOrMethod(label, text);
  } catch (error) {
    throw refuse(`its text could not be parsed (${(error as Error).message}). Write a plain arrow function.`);
  }
  if (node.type === "ArrowFunctionExpression" || node.type === "FunctionExpression") return node as FunctionNode;
  throw refusal(node, "this is not a plain function. Write an arrow function.");
}

/** A function whose syntax is all in the language, with its names resolved. */
export function parseFunction(label: string, text: string): FunctionNode {
  const node = parseSyntax(label, text);
  resolveNames(node);
  return node;
}

/** `a.b.c` as its names. Undefined for any other expression. */
function pathOf(node: Node): string[] | undefined {
  const syntax = node as Expression;
  if (syntax.type === "Identifier") return [syntax.name];
  if (syntax.type !== "MemberExpression" || syntax.computed) return undefined;
  return pathOf(syntax.object)?.concat(pathOf(syntax.property) ?? []);
}

/**
 * How a function's text spells each key of its `uses`: a name, and any members after it. A minifier turns
 * `() => ({ gain })` into `()=>({gain:r})`, and the function then says `r`. The keys that Bun has given a constant's
 * value here, perhaps without doing so in the function, are spelt as themselves and come first, so that others win.
 */
export function parseUses(text: string): [key: string, path: string[]][] {
  const { body } = parseSyntax("uses", text);
  const last = body.type === "BlockStatement" ? body.body.at(-1) : undefined;
  const object = last?.type === "ReturnStatement" ? last.argument : body;
  if (object?.type !== "ObjectExpression") {
    throw refusal(body, "its text must list the names. Write the object in place, as in () => ({ gelu, gain }).");
  }
  const spellings: [string, string[]][] = [];
  for (const property of object.properties) {
    if (property.type !== "Property" || property.computed) {
      throw refusal(property, "its text must list the names. Write each one, as in () => ({ gelu, gain }).");
    }
    const { key, value } = property;
    const name = key.type === "Identifier" ? key.name : String((key as { value?: unknown }).value);
    const path = pathOf(value);
    if (path?.length !== 1) spellings.unshift([name, [name]]);
    if (path) spellings.push([name, path]);
  }
  return spellings;
}

/** In a bundle, each export of `import * as lib` is a getter, `() => r`, and a function says `r` for `lib.gain`. */
export function parseExport(getter: unknown): string | undefined {
  return typeof getter === "function" ? /^\(\) ?=> ?([\p{ID_Continue}$]+)$/u.exec(String(getter))?.[1] : undefined;
}
