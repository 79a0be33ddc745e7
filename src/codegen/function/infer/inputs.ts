// Makes values of a function's parameters.

import type { Pattern } from "acorn";
import { MOST_AXES, type ScalarName } from "../../../layout/index.ts";
import { remember } from "../../../memo.ts";
import type { ArraySource, Source } from "../../code.ts";
import type { NumberClass } from "../capture.ts";
import { NARROW_SIZES } from "../limits.ts";
import { refusal } from "../refusal.ts";
import { arrayOf, kindOfScalar, rangeOfScalar, storedType } from "../stored.ts";
import type { TableForm } from "../tables.ts";
import type { Input, Request } from "../translate.ts";
import {
  type Axes,
  type Expression,
  expression,
  type Memory,
  type Place,
  placeOf,
  type Range,
  read,
  type Stored,
  type Tree,
  type TreeParameter,
  type Variable,
  variableOf,
} from "../tree.ts";
import { localArray } from "./arrays.ts";
import { atomicsMember } from "./atomics.ts";
import { neighbours } from "./axes.ts";
import type { Context } from "./context.ts";
import { hold, partName } from "./hold.ts";
import { BIGINT, REAL, WHOLE } from "./kinds.ts";
import { toContents } from "./places.ts";
import { type Builtin, NOTHING, object, tuple, type Value } from "./values.ts";

const MOST_WHOLE = 2n ** 53n - 1n;
const MOST_INT = 2n ** 31n - 1n;
/** An index or a size that is not `wide` leaves room for a stencil's offsets. */
const MOST_NARROW = BigInt(NARROW_SIZES);
/** Far above any device's work-group size. */
const MOST_LOCAL = 2n ** 16n;

/** The C type and the range of each class of number, as an integer. */
const INTEGERS: Readonly<Record<Exclude<NumberClass, "real">, readonly [ScalarName, Range?]>> = {
  int: ["int"],
  whole: ["long", [-MOST_WHOLE, MOST_WHOLE]],
  bigint: ["long", [0n, 2n ** 63n - 1n]],
  negativeBigint: ["long"],
  largeBigint: ["ulong"],
};

/** Collects the C parameters, in order. */
export class Inputs {
  readonly parameters: TreeParameter[] = [];
  generator: Tree["generator"];
  footprint: Tree["footprint"];
  readonly #context: Context;
  readonly #label: string;
  readonly #isWide: boolean;
  readonly #indexAxes = new Map<number, Variable>();
  #inputs = 0;
  /** The position of the index among the inputs. */
  #index = -1;

  constructor(context: Context, { wide = false }: Request, label: string) {
    this.#label = label;
    this.#context = context;
    this.#isWide = wide;
  }

  /** The index at which the function is called, as its parameter wants it. One that nobody asks for costs no counter. */
  index(parameter: Pattern | undefined): Value {
    this.#index = this.#inputs++;
    const flat = (name: string) => this.#counter(name, { is: "value", input: this.#index });
    this.#offerGenerator(() => flat("index"));
    if (parameter?.type !== "ArrayPattern")
      return parameter ? read(flat(parameter.type === "Identifier" ? parameter.name : "index")) : NOTHING;
    return tuple(
      parameter.elements.map((element, axis) =>
        element ? this.#indexAxis(axis, element.type === "Identifier" ? element.name : "axis") : NOTHING,
      ),
    );
  }

  #indexAxis(axis: number, name = "axis"): Expression {
    return read(remember(this.#indexAxes, axis, () => this.#counter(name, { is: "axis", input: this.#index, axis })));
  }

  #counter(name: string, source: Source): Variable {
    const [declared, most] = this.#isWide ? (["long", MOST_WHOLE] as const) : (["int", MOST_NARROW] as const);
    return variableOf(
      this.#scalar(source, { name, type: WHOLE, declared, range: [0n, most], isIndex: true }),
    ) as Variable;
  }

  /** A table from `uses`, in a buffer. Like a caller's numbers, its reals are floats only where those are enough. */
  table(name: string, { shape = [], holds }: TableForm, position: number): Value {
    const [declared, range] =
      holds === "real" ? [] : holds === "whole" ? INTEGERS.whole : [holds, rangeOfScalar(holds as ScalarName)];
    const type = declared === undefined ? REAL : holds === "whole" ? WHOLE : { kind: kindOfScalar(declared) };
    const elements: Variable = {
      name: "element",
      type,
      isMutable: false,
      declared,
      range,
      isArgument: declared === undefined,
    };
    const stored = shape.reduceRight((element: Stored, length) => arrayOf(element, length), {
      is: "inferred",
      elements,
    });
    return this.#memory({ name, space: "global", type: stored, isWritable: false }, { is: "table", position });
  }

  value(input: Exclude<Input, { kind: "index" }>, name: string): Value {
    const most = this.#isWide ? MOST_WHOLE : MOST_INT;
    const position = input.kind === "value" || input.kind === "number" || input.kind === "array" ? this.#inputs++ : -1;
    const source = { is: "value", input: position } as const;
    switch (input.kind) {
      case "value": {
        const type = storedType(
          typeof input.type === "string" ? (input.type.replace("half", "float") as ScalarName) : input.type,
        );
        if (type.is !== "scalar") return this.#memory({ name, space: "private", type, isWritable: false }, source);
        return this.#scalar(source, {
          name,
          type: { kind: kindOfScalar(type.name) },
          declared: type.name,
          range: rangeOfScalar(type.name),
        });
      }
      case "number":
        return this.number(name, input.class, source);
      case "array": {
        const length: Variable = {
          name: `${name}Length`,
          type: WHOLE,
          isMutable: false,
          declared: "long",
          range: [0n, most],
        };
        const type: Stored = { is: "array", element: storedType(input.type), length: read(length) };
        const memory = {
          name,
          space: "global",
          type,
          isWritable: input.writable ?? false,
          axes: this.#axes(name, position, input.stridedRank),
        } as const;
        const array = this.#memory(memory, { is: "buffer", input: position });
        this.parameters.push(
          { owner: memory, source: { is: "offset", input: position } },
          { owner: length, source: { is: "length", input: position } },
        );
        return array;
      }
      case "neighbours": {
        this.footprint ??= { offsets: Array.from({ length: input.rank }, () => [0, 0]), isShifted: [] };
        const array = this.value({ ...input, kind: "array" }, name) as Place;
        return neighbours(this.#context, array, this.footprint, (axis) => this.#indexAxis(axis));
      }
      case "record":
        return {
          ...object(Object.entries(input.fields).map(([key, field]) => [key, this.value(field as never, key)])),
          name,
        };
      case "tuple":
        return { ...tuple(input.items.map((item, at) => this.value(item as never, partName(name, `${at}`)))), name };
      case "macro":
        return this.#macro(input);
      case "item":
        this.#offerGenerator(() => undefined);
        return this.#item(most);
    }
  }

  /** A caller's plain number. A whole one that only meets reals is taken as a real, so that a fraction changes no code. */
  number(name: string, numberClass: NumberClass, source: Source): Expression {
    const site = JSON.stringify(source);
    const { holdings, loosened } = this.#context.facts;
    if (holdings.get(site) === "real") loosened.add(site);
    if (numberClass === "real" || loosened.has(site))
      return this.#scalar(source, { name, type: REAL, isArgument: true });
    const kind = numberClass === "int" || numberClass === "whole" ? "whole" : "bigint";
    const [declared, range = rangeOfScalar(declared)] = INTEGERS[numberClass];
    return this.#scalar(source, { name, type: { kind }, declared, range, site, isArgument: true });
  }

  #scalar(source: Source, parameter: Omit<Variable, "isMutable">): Expression {
    const variable = { ...parameter, isMutable: false };
    this.parameters.push({ owner: variable, source });
    return read(variable);
  }

  #memory(memory: Memory, source: Source): Value {
    this.parameters.push({ owner: memory, source });
    return placeOf(memory);
  }

  #axes(name: string, input: number, stridedRank: number | undefined): Axes {
    const array: NonNullable<ArraySource["array"]> = { label: `${name} in ${this.#label}` };
    const most = this.#isWide ? MOST_WHOLE : MOST_NARROW;
    const variables = new Map<string, Variable>();
    const part = (is: "rank" | "size" | "stride", axis: number, range: Range): Expression => {
      const parameter = {
        name: partName(name, is === "rank" ? is : `${is}${axis}`),
        type: WHOLE,
        declared: this.#isWide ? "long" : "int",
        range,
      } as const;
      return read(
        remember(
          variables,
          parameter.name,
          () => variableOf(this.#scalar({ is, input, axis, array }, parameter)) as Variable,
        ),
      );
    };
    return {
      stridedRank,
      rank: () => part("rank", 0, [0n, BigInt(MOST_AXES)]),
      size: (axis) => part("size", axis, [0n, most]),
      stride: (axis) => part("stride", axis, [-most, most]),
      fixRank(rank) {
        array.rank ??= rank;
        // It has a parameter even if no index is checked, so that the rank is.
        this.size(0);
        return array.rank === rank;
      },
    };
  }

  #offerGenerator(index: () => Variable | undefined): void {
    this.#context.startGenerator = () => {
      this.generator ??= {
        key: variableOf(this.#scalar({ is: "seed" }, { name: "key", type: BIGINT, declared: "ulong" })) as Variable,
        index: index(),
      };
      return true;
    };
  }

  #macro({ name, argument }: Extract<Input, { kind: "macro" }>): Builtin {
    const type = storedType(argument);
    const call: Builtin["call"] = (args, node) => {
      if (args.length !== 1) throw refusal(node, `${name} is given ${args.length} arguments. Give it one.`);
      this.#context.emit({ is: "macro", name, type, value: toContents(this.#context, args[0] as Value, type, node) });
      return NOTHING;
    };
    return { is: "builtin", call };
  }

  #item(most: bigint): Value {
    const context = this.#context;
    const axes = (name: string, query: string, bounds: Range, varies = false) =>
      ["x", "y", "z"].map((axis, dimension): [string, Value] => {
        const id = Object.assign(expression("id", WHOLE), { call: `${query}(${dimension})`, bounds, varies });
        return [axis, hold(context, id, partName(name, axis))];
      });
    const barrier: Builtin["call"] = (_args, node) => {
      context.emit({ is: "barrier", node });
      return NOTHING;
    };
    const item = object([
      ...axes("item", "get_global_id", [0n, most - 1n], true),
      ["local", object(axes("local", "get_local_id", [0n, MOST_LOCAL - 1n], true))],
      ["group", object(axes("group", "get_group_id", [0n, most - 1n]))],
      ["globalSize", object(axes("globalSize", "get_global_size", [1n, most]))],
      ["localSize", object(axes("localSize", "get_local_size", [1n, MOST_LOCAL]))],
      ["groupCount", object(axes("groupCount", "get_num_groups", [1n, most]))],
      ["barrier", { is: "builtin", call: barrier }],
      ["localArray", { is: "builtin", call: (args, node) => localArray(context, args, node) }],
      ["atomicAdd", atomicsMember(context, "add") as Builtin],
    ]);
    return { ...item, name: "item" };
  }
}
