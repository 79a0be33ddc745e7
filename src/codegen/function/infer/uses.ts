// Makes values of what `uses` gives. Each is made when the function first reaches for it, so a large enum or a whole
// module costs only what is used of it.

import type { Function as FunctionNode, Node } from "acorn";
import { remember } from "../../../memo.ts";
import { type Captured, classOfNumber, markAsSize, type Used, type UsedFunction, type UsedObject } from "../capture.ts";
import { parseExport, parseFunction, parseUses } from "../parse/parse.ts";
import { isTable } from "../tables.ts";
import { constant, type Variable, variableOf } from "../tree.ts";
import type { Context } from "./context.ts";
import { partName } from "./hold.ts";
import type { Inputs } from "./inputs.ts";
import { type Outside, tuple, type Value } from "./values.ts";
import { fresh } from "./variables.ts";

/** What one pass has parsed, for the next. */
export interface Parsed {
  readonly functions: Map<UsedFunction, FunctionNode>;
  readonly uses: Map<UsedFunction, Names>;
}

/** By the names in a function's text: the key that the user wrote, and the value. */
type Names = Map<string, readonly [key: string, Used]>;

/** Adds a value that the text spells as `a.b.c`, which is how a bundle reaches an import from CommonJS. */
function addPath(names: Names, [name, ...members]: string[], key: string, used: Used): void {
  const known = names.get(name as string)?.[1];
  if (members.length === 0) names.set(name as string, [key, used]);
  else {
    const fields: Names = new Map(known?.is === "object" ? known.fields.map((field) => [field[0], field]) : []);
    addPath(fields, members, key, used);
    const all = Array.from(fields, ([member, [, value]]) => [member, value] as const);
    names.set(name as string, [name as string, { is: "object", object: {}, fields: all }]);
  }
}

function addExports(names: Names, { object, fields }: UsedObject): void {
  for (const [key, used] of fields) {
    const name = parseExport(Object.getOwnPropertyDescriptor(object, key)?.get);
    if (name !== undefined) names.set(name, [key, used]);
    if (used.is === "object") addExports(names, used);
  }
}

function namesOf({ uses }: UsedFunction): Names {
  const names: Names = new Map();
  // A function's own come last, since they cannot be mistaken.
  for (const { text, values } of uses.toReversed()) {
    const fields = new Map(values.fields);
    addExports(names, values);
    for (const [key, path] of parseUses(text)) addPath(names, path, key, fields.get(key) as Used);
  }
  return names;
}

function table(name: string, entries: ArrayLike<unknown>): Value {
  return {
    ...tuple(Array.from(entries, (entry) => (isTable(entry) ? table(name, entry) : constant(entry as number)))),
    name,
  };
}

export class UsedValues {
  readonly #context: Context;
  readonly #inputs: Inputs;
  readonly #captured: Captured;
  readonly #parsed: Parsed;
  readonly #values = new Map<Used, Value>();
  readonly #numbers = new Map<Variable | undefined, number>();

  constructor(context: Context, inputs: Inputs, captured: Captured, parsed: Parsed) {
    this.#context = context;
    this.#inputs = inputs;
    this.#captured = captured;
    this.#parsed = parsed;
    context.fixedValue = (variable) => {
      const position = this.#numbers.get(variable);
      if (position === undefined) return undefined;
      markAsSize(captured, position);
      return Number(captured.numbers[position]);
    };
  }

  outsideOf(fn: UsedFunction, helper?: string): Outside {
    const names = remember(this.#parsed.uses, fn, () => namesOf(fn));
    const find: Outside["find"] = (name) => {
      const found = names.get(name.name);
      return found && this.#valueOf(...found, name);
    };
    return { helper, find };
  }

  #valueOf(name: string, used: Used, node: Node): Value {
    return fresh(
      this.#context,
      remember(this.#values, used, () => this.#make(name, used, node)),
    );
  }

  #make(name: string, used: Used, node: Node): Value {
    switch (used.is) {
      case "number": {
        const { position } = used;
        this.#context.spend("usedNumbers", 1, node);
        const number = this.#inputs.number(name, classOfNumber(this.#captured.numbers[position] as number), {
          is: "used",
          position,
        });
        this.#numbers.set(variableOf(number), position);
        return number;
      }
      case "function": {
        const label = `${name}, which ${this.#captured.label} uses`;
        const syntax = remember(this.#parsed.functions, used, () => parseFunction(label, used.text));
        return { is: "closure", name, node: syntax, frame: undefined, outside: this.outsideOf(used, name) };
      }
      case "object": {
        const fields = new Map(used.fields);
        const field = (key: string, node: Node) => {
          const found = fields.get(key);
          return found && this.#valueOf(partName(name, key), found, node);
        };
        return { is: "namespace", keys: [...fields.keys()], field };
      }
      case "boolean":
        return constant(used.value);
      case "table":
        if (this.#context.hasFixedUses) return table(name, used.table);
        if (used.items)
          return { ...tuple(used.items.map((item, at) => this.#valueOf(partName(name, `${at}`), item, node))), name };
        return used.position === undefined
          ? table(name, used.table)
          : this.#inputs.table(name, used.form, used.position);
      case "struct":
        return used;
      case "unusable":
        throw used.error();
    }
  }
}
