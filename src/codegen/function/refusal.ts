import type { Node } from "acorn";
import { failure, type OpenCLError } from "../../errors.ts";

/** The text that a syntax node came from. The parser puts it on every node. */
export interface SourceText {
  readonly label: string;
  readonly text: string;
}

/** Characters shown on each side of the place, since a minified function is one long line. */
const CONTEXT = 50;

function sourceOf(node: Node): SourceText {
  return (node as Node & { sourceFile: SourceText }).sourceFile;
}

/** A node's text, short enough for a sentence. */
export function quote(node: Node): string {
  const text = sourceOf(node).text.slice(node.start, node.end).replace(/\s+/g, " ");
  return text.length > CONTEXT ? `${text.slice(0, CONTEXT)}…` : text;
}

/** The error for what cannot be translated: the problem and its fix, then the line with the place marked. */
export function refusal(node: Node, problem: string): OpenCLError {
  const { label, text } = sourceOf(node);
  const before = (text.slice(0, node.start).split("\n").at(-1) as string).trimStart().slice(-CONTEXT);
  const rest = (text.slice(node.start).split("\n", 1)[0] as string).slice(0, 2 * CONTEXT);
  const marks = " ".repeat(before.length) + "^".repeat(Math.max(1, Math.min(node.end - node.start, rest.length)));
  return failure("InvalidArgument", `Cannot translate ${label}: ${problem}\n\n  ${before}${rest}\n  ${marks}`);
}
