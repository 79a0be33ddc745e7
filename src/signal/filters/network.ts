// Writes a network of minima and maxima that finds the medians of some windows, each one row lower than the last.
// They share work as in Adams, "Fast median filters using separable sorting networks": the rows that they all have are
// merged first, the values that cannot be a median are dropped, and each half of the windows goes on from there.

import { remember } from "../../memo.ts";

/** An input, or the lesser or greater of two values. */
interface Value {
  readonly name: string;
  readonly of?: readonly [operation: "LESSER" | "GREATER", Value, Value];
}

const range = (start: number, end: number): number[] => Array.from({ length: end - start }, (_, at) => start + at);

class Network {
  /** In the order in which they were made. The same step is never made twice. */
  readonly #steps = new Map<string, Value>();

  step(operation: "LESSER" | "GREATER", a: Value, b: Value): Value {
    const make = (): Value => ({ name: `v${this.#steps.size}`, of: [operation, a, b] });
    return remember(this.#steps, `${operation} ${a.name} ${b.name}`, make);
  }

  /** Batcher's odd-even merge of two sorted lists, of any lengths. */
  merge(a: readonly Value[], b: readonly Value[]): Value[] {
    const ordered = (pair: Value[]): Value[] => {
      const [x, y] = pair;
      return x && y ? [this.step("LESSER", x, y), this.step("GREATER", x, y)] : pair;
    };
    if (a.length === 0 || b.length === 0) return [...a, ...b];
    if (a.length === 1 && b.length === 1) return ordered([...a, ...b]);
    const every = (parity: number) => (list: readonly Value[]) => list.filter((_, at) => at % 2 === parity);
    const [[least, ...even], odd] = [0, 1].map((parity) => this.merge(every(parity)(a), every(parity)(b))) as [
      Value[],
      Value[],
    ];
    const pairs = range(0, Math.max(even.length, odd.length)).map((at) => [
      ...odd.slice(at, at + 1),
      ...even.slice(at, at + 1),
    ]);
    return [least as Value, ...pairs.flatMap(ordered)];
  }

  mergeAll(lists: readonly (readonly Value[])[]): readonly Value[] {
    if (lists.length <= 1) return lists[0] ?? [];
    const half = lists.length >> 1;
    return this.merge(this.mergeAll(lists.slice(0, half)), this.mergeAll(lists.slice(half)));
  }

  /**
   * The statements that these values need. Most of each merge is not among them. No variable is `const`, since clang
   * would try to evaluate each one through all those before it, which takes minutes.
   */
  statements(results: readonly Value[]): string[] {
    const needed = new Set(results);
    for (const { of } of needed) if (of) needed.add(of[1]).add(of[2]);
    return [...this.#steps.values()]
      .filter((value) => needed.has(value))
      .map(({ name, of }) => `V ${name} = ${of?.[0]}(${of?.[1].name}, ${of?.[2].name});`);
  }
}

/**
 * Statements that set `medians[r]` and `highest[r]` for each of `count` windows of `height` rows, from
 * `values[column][row]`. Of the two in the middle of an even number, the median is the greater.
 */
export function medianNetwork(columns: number, height: number, count: number): string[] {
  const network = new Network();
  const rows = range(0, height + count - 1).map((row) =>
    network.mergeAll(range(0, columns).map((column) => [{ name: `values[${column}][${row}]` }])),
  );

  /** `candidates` are what is left of the rows `seen`, and each median is at `rank` once the other rows have joined them. */
  const select = (
    first: number,
    end: number,
    seen: readonly number[],
    candidates: readonly Value[],
    rank: number,
  ): Value[] => {
    const common = range(first, first + height).filter((row) => row >= end - 1);
    const joining = common.filter((row) => !seen.includes(row)).map((row) => rows[row] as Value[]);
    const tooLow = Math.max(0, rank - (height - common.length) * columns);
    const left = network.merge(candidates, network.mergeAll(joining)).slice(tooLow, rank + 1);
    if (end - first === 1) return left;
    const middle = (first + end) >> 1;
    return [...select(first, middle, common, left, rank - tooLow), ...select(middle, end, common, left, rank - tooLow)];
  };

  const medians = select(0, count, [], [], (columns * height) >> 1);
  const highest = range(0, count).map((first) =>
    rows
      .slice(first, first + height)
      .map((row) => row.at(-1) as Value)
      .reduce((a, b) => network.step("GREATER", a, b)),
  );
  return [
    ...network.statements([...medians, ...highest]),
    ...medians.map(({ name }, at) => `medians[${at}] = ${name}, highest[${at}] = ${highest[at]?.name};`),
  ];
}
