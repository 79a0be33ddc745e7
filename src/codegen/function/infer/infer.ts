// From syntax to the typed tree, in as many passes as it takes for the facts to settle. Most functions take two or three.

import type { Function as FunctionNode, Node } from "acorn";
import { isOpenCLError } from "../../../errors.ts";
import { type ElementType, isStruct, type NumericName } from "../../../layout/index.ts";
import type { Budget } from "../budget.ts";
import type { Captured } from "../capture.ts";
import { parseFunction } from "../parse/parse.ts";
import { refusal } from "../refusal.ts";
import { scalarsIn, storedType } from "../stored.ts";
import type { Input, Output, Request } from "../translate.ts";
import type { Precision, Stored, Tree } from "../tree.ts";
import { inline } from "./calls.ts";
import { Context, Facts } from "./context.ts";
import { Inputs } from "./inputs.ts";
import { resultsOf } from "./results.ts";
import { type Parsed, UsedValues } from "./uses.ts";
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
  if (input.kind === "tuple") return input.items.flatMap(typesIn);
  return input.kind === "macro" ? [input.argument] : "type" in input ? [input.type] : [];
}

/** The type of all reals, if the request settles that. */
function precisionOf({ inputs, result, precision, lacksDoubles }: Request): Precision | undefined {
  const { type, fallback } = result.kind === "value" ? result : { type: undefined, fallback: undefined };
  const asked = typeof type === "object" && !isStruct(type) ? Object.values(type) : [type];
  const types = [...inputs.flatMap(typesIn), ...asked, fallback];
  const hasDoubles = types.some((each) => each && scalarsIn(storedType(each)).includes("double"));
  return precision ?? (hasDoubles ? "double" : lacksDoubles ? "float" : undefined);
}

/** A function takes and gives halves as floats. */
function asFloats(type: ElementType): Stored {
  return storedType(typeof type === "string" ? (type.replace("half", "float") as NumericName) : type);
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
  readonly #budget: Budget;
  readonly #node: FunctionNode;
  readonly #parsed: Parsed = { functions: new Map(), uses: new Map() };

  constructor(captured: Captured, request: Request, budget: Budget) {
    this.#captured = captured;
    this.#request = request;
    this.#budget = budget;
    this.#node = parseFunction(captured.label, captured.function.text);
    this.facts.precision = precisionOf(request);
    if (request.result.kind === "nothing" && WITHOUT_EFFECT.has(lastValueOf(this.#node).type)) {
      throw refusal(lastValueOf(this.#node), "what it returns would be lost. Write it to an array instead.");
    }
  }

  run(): [Tree, Output[]] {
    // Other holdings give other types.
    this.facts.types.clear();
    for (;;) {
      const context = new Context(this.facts, this.#budget, inline, this.#request);
      try {
        const made = this.#pass(context);
        if (context.isStale) continue;
        context.aliases.settle();
        return made;
      } catch (error) {
        // A pass that went on from a wrong assumption may object to something that is right.
        if (!isOpenCLError(error) || !(context.isStale || this.#keepArgumentsWhole())) throw error;
      }
    }
  }

  /** Code whose result is never used has no say in how an argument is held, yet may need it whole. */
  #keepArgumentsWhole(): boolean {
    const { loosened, holdings, types } = this.facts;
    if (loosened.size === 0) return false;
    for (const site of loosened) holdings.set(site, "integer");
    loosened.clear();
    types.clear();
    return true;
  }

  #pass(context: Context): [Tree, Output[]] {
    const node = this.#node;
    const { result } = this.#request;
    const inputs = new Inputs(context, this.#request, this.#captured.label);
    const uses = new UsedValues(context, inputs, this.#captured, this.#parsed);
    const [body, [results, outputs]] = context.collect(node, (): [Tree["results"], Output[]] => {
      const args = this.#request.inputs.map((input, index) => {
        const parameter = node.params[index];
        if (input.kind === "index") return inputs.index(parameter);
        return inputs.value(input, parameter?.type === "Identifier" ? parameter.name : input.kind);
      });
      const extra = node.params.slice(args.length).find(({ type }) => type !== "AssignmentPattern");
      if (extra) throw refusal(extra, `it is called with only ${args.length} arguments. Remove this parameter.`);
      const outside = uses.outsideOf(this.#captured.function);
      const callee = { is: "closure", name: "", node, frame: undefined, outside } as const;
      const value = inline(context, callee, args, node, USES[result.kind]);
      const shown = lastValueOf(node);
      if (result.kind === "nothing") return [[], []];
      if (result.kind === "condition") return [[{ type: "boolean", value: scalar(value, shown) }], []];
      const all = resultsOf(context, value, result, shown);
      return [
        all.map(({ type, value }) => ({ type: asFloats(type), value })),
        all.map(({ name, type }) => ({ name, type })),
      ];
    });
    const { parameters, generator, footprint } = inputs;
    const { precision } = this.facts;
    return [{ precision, parameters, generator, footprint, hoisted: context.hoisted, body, results }, outputs];
  }
}
