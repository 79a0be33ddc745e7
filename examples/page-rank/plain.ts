// A sample graph, and the ranking in plain Bun to check and to time against.
import { repeatableRandom } from "../shared/random.ts";
import { DAMPING, ROUNDS } from "./rank.ts";

export interface Web {
  pages: number;
  /** For each link. */
  from: Uint32Array;
  to: Uint32Array;
  weights: Float32Array;
}

/** Ten links for each page, of which most lead to a few favourites. */
export function randomWeb(pages: number): Web {
  const random = repeatableRandom();
  const from = new Uint32Array(10 * pages).map(() => pages * random());
  const to = from.map(() => pages * random() ** 4);
  return { pages, from, to, weights: new Float32Array(from.length).fill(1) };
}

export function plainPageRank({ pages, from, to, weights }: Web): Float64Array {
  const outgoing = new Float64Array(pages);
  for (let link = 0; link < from.length; link++) outgoing[from[link]!]! += weights[link]!;
  let rank = new Float64Array(pages).fill(1 / pages);
  for (let round = 0; round < ROUNDS; round++) {
    const perLink = rank.map((share, page) => (outgoing[page]! > 0 ? share / outgoing[page]! : 0));
    const arriving = new Float64Array(pages);
    for (let link = 0; link < from.length; link++) arriving[to[link]!]! += weights[link]! * perLink[from[link]!]!;
    const jumping = 1 - DAMPING * arriving.reduce((a, b) => a + b, 0);
    rank = arriving.map((share) => DAMPING * share + jumping / pages);
  }
  return rank;
}
