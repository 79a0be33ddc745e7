// In what order to multiply the operands of an einsum, two at a time. A poor one can take many times the work.

import type { Label } from "./subscripts.ts";

interface Node {
  /** Those that something outside it still needs. */
  readonly labels: readonly Label[];
  /** Of all that is in it, in multiplications. */
  readonly cost: number;
}

type Pair = Node & { readonly factors: readonly [Tree, Tree] };

/** An operand, or the product of two trees. */
export type Tree = (Node & { readonly operand: number }) | Pair;

/** Every order of up to this many trees is tried, in time that triples with each. */
const MOST_SEARCHED = 8;
/** Storing an element and reading it back takes as long as this many multiplications. */
const COST_OF_STORING = 8;

type SizeOf = (labels: readonly Label[]) => number;

function pairOf(a: Tree, b: Tree, isNeeded: (label: Label) => boolean, sizeOf: SizeOf): Pair {
  const all = [...a.labels, ...b.labels.filter((label) => !a.labels.includes(label))];
  const labels = all.filter(isNeeded);
  return { labels, factors: [a, b], cost: a.cost + b.cost + sizeOf(all) + COST_OF_STORING * sizeOf(labels) };
}

/** Joins the pair with the least score, again and again, until few trees are left. Pairs that share no label go last. */
function joinGreedily(
  leaves: readonly Tree[],
  output: readonly Label[],
  sizeOf: SizeOf,
  scoreOf: (pair: Pair) => number,
): Tree[] {
  const uses = new Map<Label, number>();
  const count = (labels: readonly Label[], change: number): void => {
    for (const label of labels) uses.set(label, (uses.get(label) ?? 0) + change);
  };
  const candidate = (a: Tree, b: Tree) => {
    const ownUses = (label: Label) => Number(a.labels.includes(label)) + Number(b.labels.includes(label));
    const pair = pairOf(a, b, (label) => uses.get(label) !== ownUses(label), sizeOf);
    return { pair, score: a.labels.some((label) => b.labels.includes(label)) ? scoreOf(pair) : Infinity };
  };
  for (const labels of [output, ...leaves.map((leaf) => leaf.labels)]) count(labels, 1);
  let trees = [...leaves];
  let candidates = trees.flatMap((a, at) => trees.slice(at + 1).map((b) => candidate(a, b)));
  while (trees.length > MOST_SEARCHED) {
    const { pair: best } = candidates.reduce((a, b) => ((b.score - a.score || b.pair.cost - a.pair.cost) < 0 ? b : a));
    const isLeft = (tree: Tree) => !best.factors.includes(tree);
    for (const { labels } of best.factors) count(labels, -1);
    count(best.labels, 1);
    trees = trees.filter(isLeft);
    // The other pairs stay as they are, since the new tree keeps every label that one of them has.
    candidates = candidates
      .filter(({ pair }) => pair.factors.every(isLeft))
      .concat(trees.map((other) => candidate(other, best)));
    trees.push(best);
  }
  return trees;
}

/** The cheapest of all orders. A set of trees is a number with a bit for each. */
function joinBest(trees: readonly Tree[], output: readonly Label[], sizeOf: SizeOf): Tree {
  const best: Tree[] = [];
  for (const [at, tree] of trees.entries()) best[1 << at] = tree;
  for (let set = 1; set < 1 << trees.length; set++) {
    const needed = new Set([...output, ...trees.flatMap(({ labels }, at) => (set & (1 << at) ? [] : labels))]);
    for (let part = (set - 1) & set; part > (set ^ part); part = (part - 1) & set) {
      const pair = pairOf(best[set ^ part] as Tree, best[part] as Tree, (label) => needed.has(label), sizeOf);
      const soFar = best[set];
      if (soFar === undefined || pair.cost < soFar.cost) best[set] = pair;
    }
  }
  return best.at(-1) as Tree;
}

/** No label comes twice in one input. */
export function orderOf(inputs: readonly (readonly Label[])[], output: readonly Label[], sizeOf: SizeOf): Tree {
  const leaves = inputs.map((own, operand): Tree => {
    const isNeeded = (label: Label) =>
      output.includes(label) || inputs.some((other, at) => at !== operand && other.includes(label));
    return { labels: own.filter(isNeeded), cost: 0, operand };
  });
  if (leaves.length <= MOST_SEARCHED) return joinBest(leaves, output, sizeOf);
  // Freeing the most memory suits a network, and doing the least work suits a chain.
  const growth = ({ labels, factors: [a, b] }: Pair) => sizeOf(labels) - sizeOf(a.labels) - sizeOf(b.labels);
  const work = ({ cost, factors: [a, b] }: Pair) => cost - a.cost - b.cost;
  return [growth, work]
    .map((scoreOf) => joinBest(joinGreedily(leaves, output, sizeOf, scoreOf), output, sizeOf))
    .reduce((a, b) => (b.cost < a.cost ? b : a));
}
