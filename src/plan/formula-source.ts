// Writes formulas (formula.ts) in OpenCL C. Each load and each counter becomes a track of the kernel's walk, and each
// argument a parameter. Numbers and strides are all arguments, so formulas of one structure share a source.

import { type Code, FAULTS_SOURCE, forEachLane, inline, type ParameterCode, valueTypeName } from "../codegen/index.ts";
import { typeKey } from "../layout/index.ts";
import { remember } from "../memo.ts";
import {
  type Applied,
  type BoundOperator,
  type Counter,
  LEFT,
  type Load,
  operandsOf,
  RIGHT,
  resultTypeOf,
  type Total,
  type Value,
  valuesIn,
  variesAlong,
} from "./formula.ts";
import type { Argument } from "./operand.ts";
import { type Device, valueType } from "./target.ts";

/** One function to write. It has `Place place` among its parameters, unless it reaches no array. */
export interface Piece {
  readonly heading: string;
  readonly results: readonly Value[];
  /** It works on each `lane` of the pack at `place`. */
  readonly isPack?: boolean | undefined;
  /** The C for values that it is given. */
  readonly known?: ReadonlyMap<Value, string> | undefined;
  /** What to do with the results, given their C. */
  readonly use: (results: string[]) => string[];
}

const indented = (lines: readonly string[]): string[] =>
  lines.map((line) => (line.startsWith("#") ? line : `  ${line}`));

export class FormulaWriter {
  /** The same only for formulas with the same source. */
  key = "";
  readonly loads = new Map<Load, string>();
  readonly counters = new Map<Counter, string>();
  readonly parameters: ParameterCode[] = [];
  readonly arguments: Argument[] = [];
  /** The loads that move one element at a time, whatever the others do. */
  readonly unpacked = new Set<Load>();
  readonly #device: Device;
  readonly #shape: readonly number[];
  readonly #numbers = new Map<Value, number>();
  readonly #codes = new Map<Code, string>();
  readonly #parameterNames = new Map<unknown, string>();
  /** For each track, the parameters with its strides along the axes of inner totals. */
  readonly #innerStrides = new Map<Value, Map<number, string>>();
  readonly #innerTotals: Total[] = [];
  /** The calls that are known to be in their interior, in the code that is being written. */
  #interior: readonly Applied[] = [];

  constructor(device: Device, shape: readonly number[]) {
    this.#device = device;
    this.#shape = shape;
  }

  /** Takes in all that some formulas need. */
  add(roots: readonly Value[]): this {
    const values = valuesIn(roots);
    const innerAxes = values.flatMap((value) => (value.is === "total" && value.isInner ? value.axes : []));
    for (const value of values) {
      if (this.#numbers.has(value)) continue;
      const own = this.#describe(value, innerAxes);
      this.#numbers.set(value, this.#numbers.size);
      this.key += `${value.is[0]}${own}(${operandsOf(value).map((operand) => this.#numbers.get(operand))})`;
    }
    this.key += `>${roots.map((root) => this.#numbers.get(root))};`;
    return this;
  }

  /** The name of a parameter for an argument. */
  parameter(type: string, value: Argument, owner: unknown = {}): string {
    return remember(this.#parameterNames, owner, () => {
      const name = `argument${this.arguments.push(value) - 1}`;
      this.parameters.push([type, name]);
      return name;
    });
  }

  identityOf(total: Total): string {
    return this.parameter(total.operator.type, total.operator.identity, total);
  }

  typeOf(value: Value): string {
    switch (value.is) {
      case "load":
        return valueTypeName(value.array.type, valueType(this.#device, "half"));
      case "counter":
        return "long";
      case "applied":
        return resultTypeOf(value.code, this.#codes.get(value.code) as string);
      case "total":
        return value.operator.type;
      case "side":
        return "";
      default:
        return value.type;
    }
  }

  /** What comes before a template's macros. If the first does not compile, the next is tried. */
  functions(): string[][] {
    const codes = [...this.#codes];
    const checks = codes.some(([{ sites }]) => sites.length > 0) ? [FAULTS_SOURCE] : [];
    return Array.from({ length: Math.max(1, ...codes.map(([{ sources }]) => sources.length)) }, (_, choice) => [
      ...checks,
      ...codes.map(([{ sources }, name]) => (sources[choice] ?? sources[0])?.(name) as string),
    ]);
  }

  /** The operators of the inner totals, which come before any piece. */
  innerOperators(): string[] {
    return this.#innerTotals.map((total) => this.operator(`combine_${this.#nameOf(total)}`, total.operator));
  }

  /** `type name(type a, type b PARAMETERS)`. */
  operator(name: string, { type, combine }: BoundOperator): string {
    const known = new Map<Value, string>().set(LEFT, "a").set(RIGHT, "b");
    const heading = `${type} ${name}(${type} a, ${type} b PARAMETERS)`;
    return this.write({ heading, results: [combine], known, use: ([result]) => [`return ${result};`] });
  }

  write({ heading, results, isPack, known = new Map(), use }: Piece): string {
    const needed = valuesIn(results, (value) => known.has(value)).filter((value) => !known.has(value));
    const texts = new Map(known);
    const wantsLoop = needed.some((value) => value.is === "applied" && value.code.vectorizesInLoop);
    // Loaded in that loop, an element that repeats is seen to, and what depends on it alone is calculated once.
    const isPacked = (load: Load) => !this.unpacked.has(load) && (!wantsLoop || load.array.type === "half");
    const packed = needed.filter((value): value is Load => isPack === true && value.is === "load" && isPacked(value));
    for (const value of packed) texts.set(value, `${this.loads.get(value)}_pack[lane]`);
    const checked = needed.filter((value): value is Applied => value.is === "applied" && value.check !== undefined);
    const before = checked.map((value) => `js_checks ${this.#nameOf(value)}_all = ${this.#checksOf(value)};`);
    const after = checked.map((value) => `js_report(${this.#nameOf(value)}_all);`);
    const loads = packed.flatMap((value) => {
      const name = this.loads.get(value);
      return [`${this.typeOf(value)} ${name}_pack[PACK];`, `load_pack_${name}(${name}_pack, place);`];
    });
    const stencils = needed.filter((value): value is Applied => this.#hasInterior(value));
    const body = (interior: readonly Applied[]): string[] => {
      this.#interior = interior;
      const own = new Map(texts);
      const statements = this.#statements(results, own, isPack ? "here" : "place");
      const ending = use(results.map((result) => own.get(result) as string));
      if (!isPack) return [...statements, ...after, ...ending];
      // Few packs are near an edge, so their code is kept short. A CPU's compiler finds a stencil's neighbours only in a loop.
      const [unrolled, loop] = forEachLane("{") as [string, string];
      const isNearEdge = interior.length < stencils.length;
      const wide = wantsLoop ? ["#pragma clang loop vectorize_width(PACK)"] : [];
      const rolledOnCpu = ["#if GROUP == 1", "#pragma nounroll", ...wide, "#else", unrolled, "#endif"];
      return [
        ...(isNearEdge ? ["#pragma nounroll"] : wantsLoop || stencils.length > 0 ? rolledOnCpu : [unrolled]),
        loop,
        ...indented(["const Place here = further(place, lane ARGUMENTS);", ...statements, ...ending]),
        "}",
        ...after,
      ];
    };
    if (stencils.length === 0) return inline(heading, ...loads, ...before, ...body([]));
    // An index moves steadily along a pack, so its ends tell.
    const ends = isPack ? ["place", "further(place, PACK - 1 ARGUMENTS)"] : ["place"];
    const isInterior = stencils.flatMap((value) => ends.map((end) => this.#isInterior(value, end))).join(" & ");
    return inline(
      heading,
      ...loads,
      ...before,
      `if (${isInterior}) {`,
      ...indented(body(stencils)),
      "} else {",
      ...indented(body([])),
      "}",
    );
  }

  #limitsOf({ code, operands }: Applied): Value[] {
    return (code.interior ?? []).map((position) => operands[position] as Value);
  }

  #hasInterior(value: Value): boolean {
    return (
      value.is === "applied" &&
      value.code.interior !== undefined &&
      this.#limitsOf(value).every((limit) => !this.#innerStrides.get(limit)?.size)
    );
  }

  #isInterior(value: Applied, place: string): string {
    const limits = this.#limitsOf(value).map((limit) =>
      limit.is === "counter" ? this.#count(limit, place) : this.#parameterNames.get(limit),
    );
    return `${this.#codes.get(value.code)}_is_interior(${limits.join(", ")})`;
  }

  /** A lane's count as the pack's plus a step, from which a compiler sees that neighbours read neighbours. */
  #asInt(value: Counter, text: string | undefined): string {
    const first = `(${this.#count(value, "place")})`;
    return `(int)${first} + (int)(${text} - ${first})`;
  }

  #count(value: Counter, place: string): string {
    const first = this.#parameterNames.get(value);
    return `${place}.${this.counters.get(value)}${first ? ` + ${first}` : ""}`;
  }

  #nameOf(value: Value): string {
    return `value${this.#numbers.get(value)}`;
  }

  /** Notes what a value needs, and gives its part of the key. */
  #describe(value: Value, innerAxes: readonly number[]): string {
    if (value.is === "load" || value.is === "counter") {
      const moved = innerAxes.filter((axis) => value.strides[axis]);
      this.#innerStrides.set(
        value,
        new Map(moved.map((axis) => [axis, this.parameter("long", value.strides[axis] as number)])),
      );
      if (value.is === "counter") {
        this.counters.set(value, `count${this.counters.size}`);
        return `${moved}${value.start === 0 ? "" : this.parameter("long", value.start, value)}`;
      }
      this.loads.set(value, `in${this.loads.size}`);
      if (moved.length > 0) this.unpacked.add(value);
      return `${typeKey(value.array.type)}${moved}`;
    }
    if (value.is === "argument") return `${value.type}${this.parameter(value.type, value.argument, value)}`;
    if (value.is === "applied") {
      const { code, check } = value;
      remember(this.#codes, code, () => `formula${this.#codes.size}`);
      const record = check && this.parameter("global uint*", check.record, "record");
      return `${code.id}${check ? record + this.parameter("uint", check.site, check) : ""}`;
    }
    if (value.is !== "total") return value.is === "part" ? value.field : value.is === "side" ? value.name : value.type;
    const { operator, axes, isInner } = value;
    this.add([operator.combine]);
    if (!isInner) return operator.type;
    this.#innerTotals.push(value);
    return `${operator.type}${axes.map((axis) => `${axis}:${this.#shape[axis]}`)}${this.identityOf(value)}`;
  }

  #checksOf({ check }: Applied): string {
    return `(js_checks){${this.#parameterNames.get("record")}, ${this.#parameterNames.get(check)}, 0}`;
  }

  /** Works out what `texts` lacks of the results, and adds it there. */
  #statements(results: readonly Value[], texts: Map<Value, string>, place: string): string[] {
    const isInner = (value: Value) => value.is === "total" && value.isInner === true;
    const lines: string[] = [];
    for (const value of valuesIn(results, (each) => texts.has(each) || isInner(each))) {
      if (texts.has(value)) continue;
      if (value.is === "argument") texts.set(value, this.#parameterNames.get(value) as string);
      else {
        lines.push(
          ...(value.is === "total" ? this.#innerLoop(value, texts, place) : this.#declaration(value, texts, place)),
        );
        texts.set(value, this.#nameOf(value));
      }
    }
    return lines;
  }

  #declaration(value: Value, texts: ReadonlyMap<Value, string>, place: string): string[] {
    const name = this.#nameOf(value);
    const start = `const ${this.typeOf(value)} ${name} =`;
    const operands = operandsOf(value).map((operand) => texts.get(operand));
    if (value.is === "part") return [`${start} ${operands[0]}.${value.field};`];
    if (value.is === "applied") {
      const nearEdge = value.code.interior ? [String(!this.#interior.includes(value))] : [];
      const args = value.operands.map((operand, at) =>
        place === "here" && value.code.parameters[at]?.type === "int" && operand.is === "counter"
          ? this.#asInt(operand, operands[at])
          : operands[at],
      );
      const call = (...more: string[]) =>
        `${start} ${this.#codes.get(value.code)}(${[...args, ...more, ...nearEdge].join(", ")});`;
      if (value.check === undefined) return [call()];
      // Each call has checks of its own, so that no lane depends on another.
      const checks = `js_checks ${name}_checks = ${this.#checksOf(value)};`;
      return [checks, call(`&${name}_checks`), `js_merge(&${name}_all, ${name}_checks);`];
    }
    const steps = Array.from(
      this.#innerStrides.get(value) ?? [],
      ([axis, stride]) => ` + step${axis} * ${stride}`,
    ).join("");
    if (value.is === "counter") return [`${start} ${this.#count(value, place)}${steps};`];
    const track = this.loads.get(value as Load);
    if (steps === "") return [`${start} load_${track}(${place});`];
    return [
      `Place ${name}_place = ${place};`,
      `${name}_place.${track} += 0${steps};`,
      `${start} load_${track}(${name}_place);`,
    ];
  }

  #innerLoop(total: Total, texts: Map<Value, string>, place: string): string[] {
    const { operands, axes, operator } = total;
    const name = this.#nameOf(total);
    const fixed = valuesIn(operands, (value) => texts.has(value) || !variesAlong(value, axes));
    const before = this.#statements(
      fixed.filter((value) => !variesAlong(value, axes)),
      texts,
      place,
    );
    const own = new Map(texts);
    const body = this.#statements(operands, own, place);
    const loops = axes.flatMap((axis) => [
      "#pragma unroll",
      `for (int step${axis} = 0; step${axis} < ${this.#shape[axis]}; step${axis}++)`,
    ]);
    const fold = `${name} = combine_${name}(${name}, ${own.get(operands[0])} ARGUMENTS);`;
    const first = `${operator.type} ${name} = ${this.identityOf(total)};`;
    return [...before, first, ...loops, "{", ...[...body, fold].map((line) => `  ${line}`), "}"];
  }
}
