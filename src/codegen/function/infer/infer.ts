// From syntax to the typed tree, in as many passes as it takes for the facts to settle. Most functions take two or three.

import type { Function as FunctionNode, Node } from "acorn";
import { isOpenCLError } from "../../../errors.ts";
import { type ElementType, isStruct } from "../../../layout/index.ts";
import { remember } from "../../../memo.ts";
import type { Captured } from "../capture.ts";
import { parseFunction, parseUses } from "../parse/parse.ts";
import { refusal } from "../refusal.ts";
import { scalarsIn, storedType } from "../stored.ts";
import type { Input, Output, Request } from "../translate.ts";
import type { Tree } from "../tree.ts";
import { inline } from "./calls.ts";
import { Context, Facts } from "./context.ts";
import { Inputs } from "./inputs.ts";
import { resultsOf } from "./results.ts";
import { scalar } from "./values.ts";

/** Returning one of these from a function that gives nothing is a mistake, and not just an arrow without braces. */
const WITHOUT_EFFECT = new Set([
  "BinaryExpression",
  "MemberExpression",
  "Literal",
  "ArrayExpression",
  "ObjectExpression",
]);
const USES = { nothing: "effect", condition: "condition", value: "value" } as const;

function typesIn(input: Input): ElementType[] {
  if (input.kind === "record") return Object.values(input.fields).flatMap(typesIn);
  return input.kind === "macro" ? [input.argument] : "type" in input ? [input.type] : [];
}

function realOf({ inputs, result }: Request): Tree["real"] {
  const { type, fallback } = result.kind === "value" ? result : { type: undefined, fallback: undefined };
  const asked = typeof type === "object" && !isStruct(type) ? Object.values(type) : [type];
  const types = [...inputs.flatMap(typesIn), ...asked, fallback];
  return types.some((each) => each && scalarsIn(storedType(each)).includes("double")) ? "double" : "float";
}

/** The value of a function's last `return`, or else the function. */
function lastValueOf(node: FunctionNode): Node {
  if (node.body.type !== "BlockStatement") return node.body;
  return node.body.body.findLast((statement) => statement.type === "ReturnStatement")?.argument ?? node;
}

export class Inference {
  readonly facts = new Facts();
  readonly #captured: Captured;
  readonly #request: Request;
  readonly #node: FunctionNode;
  readonly #usedNames: ReadonlyMap<string, string>;
  readonly #helpers = new Map<unknown, FunctionNode>();

  constructor(captured: Captured, request: Request) {
    const { label, text, usesText, values } = captured;
    this.#captured = captured;
    this.#request = request;
    this.#node = parseFunction(label, text);
    this.#usedNames = usesText === undefined ? new Map() : parseUses(usesText, Object.keys(values));
    if (request.result.kind === "nothing" && WITHOUT_EFFECT.has(lastValueOf(this.#node).type)) {
      throw refusal(lastValueOf(this.#node), "what it returns would be lost. Write it to an array instead.");
    }
  }

  run(): [Tree, Output[]] {
    const { facts } = this;
    facts.forgetStandIns();
    for (;;) {
      const context = new Context(facts, realOf(this.#request), inline);
      try {
        const made = this.#pass(context);
        if (context.isStale) continue;
        const known = facts.exact.size;
        for (const source of context.demanded) facts.exact.add(source);
        if (facts.exact.size === known) return made;
        facts.forgetStandIns();
      } catch (error) {
        // A pass that went on from a wrong assumption may object to something that is right.
        if (!context.isStale || !isOpenCLError(error)) throw error;
      }
    }
  }

  #pass(context: Context): [Tree, Output[]] {
    const node = this.#node;
    const { result } = this.#request;
    const inputs = new Inputs(context, this.#request);
    const parseHelper = (name: string, fn: unknown) =>
      remember(this.#helpers, fn, () =>
        parseFunction(`${name}, which ${this.#captured.label} uses`, Function.prototype.toString.call(fn)),
      );
    const [body, [results, outputs]] = context.collect(node, (): [Tree["results"], Output[]] => {
      const args = this.#request.inputs.map((input, index) => {
        const parameter = node.params[index];
        return inputs.value(input, parameter?.type === "Identifier" ? parameter.name : input.kind);
      });
      inputs.uses(this.#captured, this.#usedNames, parseHelper);
      const extra = node.params.slice(args.length).find(({ type }) => type !== "AssignmentPattern");
      if (extra) throw refusal(extra, `it is called with only ${args.length} arguments. Remove this parameter.`);
      const value = inline(context, { is: "closure", name: "", node, frame: undefined }, args, node, USES[result.kind]);
      const shown = lastValueOf(node);
      if (result.kind === "nothing") return [[], []];
      if (result.kind === "condition") return [[{ type: "boolean", value: scalar(value, shown) }], []];
      const all = resultsOf(context, value, result, shown);
      return [all.map(({ stored, value }) => ({ type: stored, value })), all.map(({ name, type }) => ({ name, type }))];
    });
    return [{ real: context.real, parameters: inputs.parameters, hoisted: context.hoisted, body, results }, outputs];
  }
}
