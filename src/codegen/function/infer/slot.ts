import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { type Expression, read, type Statement } from "../tree.ts";
import type { Context } from "./context.ts";
import { holdValue, partName } from "./hold.ts";
import { unpack } from "./places.ts";
import { describe, isCompound, mapParts, type Value } from "./values.ts";
import { assignVariable, declareVariable, newVariable } from "./variables.ts";

/** Holds a `let`, or the value of a conditional or a call: a variable for each scalar, shaped like its first value. */
export class Slot {
  readonly is = "slot";
  /** Undefined until it is first assigned to. */
  value: Value | undefined;
  readonly #context: Context;
  readonly #site: string;
  readonly #name: string;
  readonly #declarations: Statement[] = [];

  constructor(context: Context, site: string, name: string, first?: readonly [Value, Node]) {
    this.#context = context;
    this.#site = site;
    this.#name = name;
    if (first === undefined) {
      context.emit({ is: "group", body: this.#declarations });
      return;
    }
    const [value, node] = first;
    this.value = this.#shape(this.#copy(value, node), site, name, (site, name, part) =>
      declareVariable(context, site, name, part, node),
    );
  }

  /**
   * An object that is changed in place is refused, since JavaScript would share it and this would copy it. The exception
   * is one that a returning call made, which nothing else can reach: `dying` is the start of that call's sites.
   */
  assign(given: Value, node: Node, dying?: string): void {
    const context = this.#context;
    const copy = this.#copy(given, node, dying);
    // All parts are read before any is written, as `pair = [pair[1], pair[0]]` needs.
    const value = copy.is === "scalar" || dying !== undefined ? copy : holdValue(context, copy, "next");
    this.value ??= this.#shape(value, this.#site, this.#name, (site, name, part) => {
      const variable = newVariable(context, site, name, [part], node);
      this.#declarations.push({ is: "declare", variable, value: undefined });
      return read(variable);
    });
    this.#write(this.value, value, node);
  }

  #copy(given: Value, node: Node, dying?: string): Value {
    const site =
      given.is === "place" ? given.memory.site : isCompound(given) && given.isChanged ? given.site : undefined;
    const value = given.is === "place" ? unpack(this.#context, given, node) : given;
    if (value.is === "scalar") return value;
    if (!isCompound(value)) {
      const problem = `${quote(node)} would choose ${describe(value)} as it runs, where only numbers, tuples and objects can be chosen`;
      throw refusal(node, `${problem}. Use an if statement, with each case written out.`);
    }
    if (site !== undefined && (dying === undefined || !site.startsWith(dying))) {
      const problem = `${quote(node)} would give a second name to ${describe(value)} that is changed in place`;
      throw refusal(node, `${problem}. Declare it with const, or copy it, with [...array] or { ...object }.`);
    }
    return { is: value.is, parts: mapParts(value, (part) => this.#copy(part, node, dying)).parts };
  }

  #shape(
    value: Value,
    site: string,
    name: string,
    declare: (site: string, name: string, part: Expression) => Value,
  ): Value {
    if (!isCompound(value)) return declare(site, name, value as Expression);
    const { parts } = mapParts(value, (part, key) => this.#shape(part, `${site}.${key}`, partName(name, key), declare));
    return { is: value.is, parts };
  }

  #write(target: Value, value: Value, node: Node): void {
    if (target.is === "scalar" && target.op === "variable" && value.is === "scalar") {
      assignVariable(this.#context, target.variable, value, node);
    } else if (isCompound(target) && value.is === target.is && hasSameKeys(target.parts, value.parts)) {
      for (const [key, part] of target.parts) this.#write(part, value.parts.get(key) as Value, node);
    } else {
      throw refusal(
        node,
        `${quote(node)} gives ${describe(value)}, where there was ${describe(target)}. Give both one shape.`,
      );
    }
  }
}

function hasSameKeys(a: ReadonlyMap<string, unknown>, b: ReadonlyMap<string, unknown>): boolean {
  return a.size === b.size && a.keys().every((key) => b.has(key));
}
