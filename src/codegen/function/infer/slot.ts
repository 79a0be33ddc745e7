import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { type Expression, read, rootOf, type Statement } from "../tree.ts";
import type { Watch } from "./aliases.ts";
import type { Context } from "./context.ts";
import { holdValue, partName } from "./hold.ts";
import { unpack } from "./places.ts";
import { type Compound, describe, isCompound, mapParts, type Value } from "./values.ts";
import { assignVariable, declareVariable, newVariable } from "./variables.ts";

const COPY = "copy it, with [...array] or { ...object }";

function secondName(node: Node, fix: string): Error {
  return refusal(node, `${quote(node)} would give a second name to an object that is changed in place. ${fix}.`);
}

/**
 * Holds a `let`, or the value of a conditional or a call: a variable for each scalar, shaped like its first value. It
 * copies the objects that JavaScript would share, so it refuses one where that could be seen.
 */
export class Slot {
  readonly is = "slot";
  readonly #context: Context;
  readonly #site: string;
  readonly #name: string;
  readonly #declarations: Statement[] = [];
  #value: Value | undefined;
  /** Some object that it was given has another name. */
  #isShared = false;
  /** On the elements of arrays that it has been given, itself or through other slots. */
  readonly #watches = new Set<Watch>();
  #elements: Watch | undefined;
  /** Where it was first given such an element. */
  #element: Node | undefined;

  constructor(context: Context, site: string, name: string, first?: readonly [Value, Node]) {
    this.#context = context;
    this.#site = site;
    this.#name = name;
    if (first === undefined) {
      context.emit({ is: "group", body: this.#declarations });
      return;
    }
    const [value, node] = first;
    this.#value = this.#shape(this.#copy(value, node), site, name, (site, name, part) =>
      declareVariable(context, site, name, part, node),
    );
  }

  get isAssigned(): boolean {
    return this.#value !== undefined;
  }

  /** Undefined until it is first assigned to. */
  read(node: Node): Value | undefined {
    const value = this.#value;
    if (value === undefined || !isCompound(value)) return value;
    const watches = [...this.#watches];
    // While its parts may change, every name for it shares its variables, and so would see the next value too.
    if (this.#isChanged) {
      const settle: Watch["settle"] = ({ isReplaced }) => {
        if (!isReplaced) return;
        const problem = `${quote(node)} is changed in place, and has a second name that outlasts a new value for it`;
        throw refusal(node, `${problem}. For that name, ${COPY}.`);
      };
      watches.push(this.#context.aliases.watch([[this, []]], settle));
    }
    return this.#marked(value, watches, node);
  }

  assign(given: Value, node: Node): void {
    const context = this.#context;
    const copy = this.#copy(given, node);
    // All parts are read before any is written, as `pair = [pair[1], pair[0]]` needs.
    const value = copy.is === "scalar" ? copy : holdValue(context, copy, "next", node);
    this.#value ??= this.#shape(value, this.#site, this.#name, (site, name, part) => {
      const variable = newVariable(context, site, name, [part], node);
      this.#declarations.push({ is: "declare", variable, value: undefined });
      return read(variable);
    });
    this.#write(this.#value, value, node);
    context.aliases.noteWrite(this);
  }

  get #isChanged(): boolean {
    return this.#context.facts.changed.has(this.#site);
  }

  #marked(value: Compound, watches: readonly Watch[], node: Node): Compound {
    this.#context.spend("expressions", value.parts.size / 8, node);
    const marks = { site: this.#site, isChanged: this.#isChanged, isTemporary: !this.#isShared, watches };
    return { ...mapParts(value, (part) => (isCompound(part) ? this.#marked(part, watches, node) : part)), ...marks };
  }

  #copy(given: Value, node: Node): Value {
    const context = this.#context;
    const value = unpack(context, given, node);
    if (value.is === "scalar") return value;
    if (!isCompound(value)) {
      const problem = `${quote(node)} would choose ${describe(value)} as it runs, where only numbers, tuples and objects can be chosen`;
      throw refusal(node, `${problem}. Use an if statement, with each case written out.`);
    }
    context.spend("expressions", value.parts.size, node);
    const changes = context.facts.changed.get(this.#site);
    if (changes === "indexed") {
      const problem = `${quote(node)} gives a new value to an array that is also changed at a computed index`;
      throw refusal(node, `${problem}. Declare it with const, and assign to its elements.`);
    }
    this.#elements ??= this.#watchElements();
    // A typed array would lose its type here.
    if (!(given as Compound).isTemporary || given.is === "place") {
      this.#isShared = true;
      if (changes || value.isChanged) throw secondName(node, `Declare it with const, or ${COPY}`);
      for (const watch of value.watches ?? []) this.#watches.add(watch);
    }
    if (given.is === "place" && !given.isTemporary) {
      const { memory, path } = rootOf(given);
      this.#elements.targets.push([memory, path]);
      this.#element ??= node;
    }
    return { is: value.is, parts: mapParts(value, (part) => this.#copy(part, node)).parts };
  }

  #watchElements(): Watch {
    const watch = this.#context.aliases.watch([], ({ isChanged }) => {
      if (isChanged) throw secondName(this.#element as Node, `Keep its index instead, or ${COPY}`);
    });
    this.#watches.add(watch);
    return watch;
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
