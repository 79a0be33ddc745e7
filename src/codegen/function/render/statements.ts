// Statements of the typed tree as lines of C.

import { union } from "../analyze/intervals.ts";
import { unrollingOf } from "../analyze/unrolling.ts";
import { type Label, type Loop, type Range, type Statement, variableSetBy } from "../tree.ts";
import { cast, integerLiteral, integerType, prefixed } from "./code.ts";
import { atomicText, printText, randomText } from "./effects.ts";
import { expressionCode } from "./expressions.ts";
import { asHeld } from "./integers.ts";
import { indent } from "./lines.ts";
import { allocationLines, contentsText, storeText } from "./memory.ts";
import { fitLines } from "./risks.ts";
import type { Writer } from "./writer.ts";

/** Where C's `break`, `continue` and `return` would land. Any other jump is a `goto`. */
export interface Landings {
  readonly break?: Label | undefined;
  readonly continue?: Label | undefined;
  readonly return?: Label | undefined;
}

type Setting = Extract<Statement, { is: "declare" | "assign" }>;

/** Without its semicolon. Undefined if nothing uses the variable. */
function settingText(writer: Writer, { is, variable, value }: Setting): string | undefined {
  if (!variable.need) return undefined;
  const code = value && asHeld(writer, variable, value, expressionCode);
  const text = code?.text ?? "0";
  const name = writer.nameOf(variable);
  if (is === "declare") return `${variable.isMutable ? "" : "const "}${writer.typeOf(variable)} ${name} = ${text}`;
  const step = code?.parts?.[0] === name && /^[-+*]$/.test(code.parts[1]) ? code.parts : undefined;
  if (step === undefined) return `${name} = ${text}`;
  const [, operator, by] = step;
  return by === "1" && operator !== "*" ? `${name}${operator}${operator}` : `${name} ${operator}= ${by}`;
}

export class StatementWriter {
  readonly #writer: Writer;
  readonly #jumpedTo = new Set<Label>();
  readonly #stop: readonly string[];

  /** `stop` leads each turn of a loop that a wrong value could keep from ending. */
  constructor(writer: Writer, stop: readonly string[] = []) {
    this.#writer = writer;
    this.#stop = stop;
  }

  block(statements: readonly Statement[], landings: Landings): string[] {
    const lines: string[] = [];
    for (const [index, statement] of statements.entries()) {
      const [before, after] = [statements[index - 1], statements[index + 1]];
      if (statement.is === "declare" && after?.is === "loop" && after.counter === statement.variable) continue;
      const counter =
        statement.is === "loop" && before?.is === "declare" && statement.counter === before.variable
          ? before
          : undefined;
      for (const line of statement.is === "loop"
        ? this.#loop(statement, counter, landings)
        : this.#statement(statement, landings))
        lines.push(line);
    }
    return lines;
  }

  #label(label: Label | undefined): string[] {
    return label && this.#jumpedTo.has(label) ? [`${this.#writer.names.of(label, label.name)}:;`] : [];
  }

  #loop(loop: Loop, counter: Setting | undefined, outer: Landings): string[] {
    const writer = this.#writer;
    const start = (counter && settingText(writer, counter)) ?? "";
    const setup = this.block(loop.setup, outer);
    const condition = expressionCode(writer, loop.condition);
    const test = [...setup, `if (${prefixed("!", condition).text}) break;`];
    const steps = loop.update.every(({ is }) => is === "assign")
      ? (loop.update as Setting[]).flatMap((step) => settingText(writer, step) ?? [])
      : undefined;
    // What C's loops have no place for ends the body, where a `continue` would skip it.
    const tail = [
      ...(steps ? [] : this.block(loop.update, outer)),
      ...(!loop.testsFirst && setup.length > 0 ? test : []),
    ];
    const body = this.block(loop.body, {
      ...outer,
      break: loop.exit,
      continue: tail.length === 0 ? loop.next : undefined,
    });
    const isOpen = loop.mostTurns === undefined || loop.mostTurns > 2n ** 32n;
    writer.hasOpenLoops ||= isOpen;
    const lines = indent([
      ...(isOpen ? this.#stop : []),
      ...(loop.testsFirst && setup.length > 0 ? test : []),
      ...body,
      ...this.#label(loop.next),
      ...tail,
    ]);
    const holds = setup.length === 0 ? condition.text : "true";
    if (!loop.testsFirst) return ["do {", ...lines, `} while (${holds});`, ...this.#label(loop.exit)];
    const heading =
      start || steps?.length ? `for (${start}; ${holds}; ${steps?.join(", ") ?? ""})` : `while (${holds})`;
    return [
      ...unrollingOf(loop, this.#writer.job.request.ptx === true),
      `${heading} {`,
      ...lines,
      "}",
      ...this.#label(loop.exit),
    ];
  }

  #if({ condition, body, otherwise }: Extract<Statement, { is: "if" }>, landings: Landings): string[] {
    const test = expressionCode(this.#writer, condition);
    const [yes, no] = [this.block(body, landings), this.block(otherwise, landings)];
    if (yes.length === 0) return no.length === 0 ? [] : [`if (${prefixed("!", test).text}) {`, ...indent(no), "}"];
    const opening = [`if (${test.text}) {`, ...indent(yes)];
    if (no.length === 0) return [...opening, "}"];
    const isChain = otherwise.length === 1 && otherwise[0]?.is === "if";
    return isChain ? [...opening, `} else ${no[0]}`, ...no.slice(1)] : [...opening, "} else {", ...indent(no), "}"];
  }

  #switch({ value, cases, exit }: Extract<Statement, { is: "switch" }>, landings: Landings): string[] {
    const values = cases.flatMap((each) => (each.value === undefined ? [] : [BigInt(each.value)]));
    const type = integerType(values.reduce<Range>((span, each) => union(span, [each, each]), value.range as Range));
    const subject = cast(expressionCode(this.#writer, value), type);
    const lines = cases.flatMap((each) => {
      const label = each.value === undefined ? "default:" : `case ${integerLiteral(BigInt(each.value), type).text}:`;
      return [`${label} {`, ...indent(this.block(each.body, { ...landings, break: exit })), "}"];
    });
    return [`switch (${subject.text}) {`, ...indent(lines), "}", ...this.#label(exit)];
  }

  #statement(statement: Exclude<Statement, Loop>, landings: Landings): string[] {
    const writer = this.#writer;
    const target = variableSetBy(statement);
    if (target && !target.need) return [];
    switch (statement.is) {
      case "declare":
      case "assign":
        return [`${settingText(writer, statement)};`];
      case "allocate":
        if (statement.memory.aliasOf && !statement.memory.isCopy) return [];
        return allocationLines(writer, statement.memory, statement.value, expressionCode);
      case "store":
        return [storeText(writer, statement.place, statement.value, expressionCode)];
      case "if":
        return this.#if(statement, landings);
      case "switch":
        return this.#switch(statement, landings);
      case "group": {
        const lines = this.block(statement.body, landings);
        const comment = statement.comment && lines.length > 1 ? [`// ${statement.comment.replace(/\W/g, "_")}()`] : [];
        return [...comment, ...lines, ...this.#label(statement.exit)];
      }
      case "jump": {
        const keyword = (["break", "continue", "return"] as const).find((each) => landings[each] === statement.to);
        if (keyword === undefined) this.#jumpedTo.add(statement.to);
        return [`${keyword ?? `goto ${writer.names.of(statement.to, statement.to.name)}`};`];
      }
      case "random":
        return [randomText(writer, statement)];
      case "atomic":
        return [atomicText(writer, statement)];
      case "fit":
        return fitLines(writer, statement, expressionCode);
      case "barrier":
        return ["barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"];
      case "print":
        return [printText(writer, statement)];
      case "macro":
        // The brackets keep the commas of a list from splitting the macro's argument.
        return [`${statement.name}((${contentsText(writer, statement.value, statement.type, expressionCode)}));`];
    }
  }
}
