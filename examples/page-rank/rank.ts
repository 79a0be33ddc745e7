import { map, sum } from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";
import { matmul, type SparseMatrix, transpose } from "bun-opencl/sparse";

/** How often the surfer follows a link. Otherwise they jump to any page. */
export const DAMPING = 0.85;
/** Each round shrinks the error by DAMPING at least, so these leave a few millionths. */
export const ROUNDS = 80;

/** The share of time that a random surfer spends on each page. An entry of `links` leads from its row to its column. */
export function pageRank(links: SparseMatrix<"float">): DeviceArray<"float"> {
  const { gpu } = links;
  const [pages] = links.shape;
  return gpu.scope(() => {
    const incoming = transpose(links);
    const outgoing = matmul(links, gpu.empty("float", pages).fill(1));
    const rank = gpu.empty("float", pages).fill(1 / pages);
    for (let round = 0; round < ROUNDS; round++) {
      gpu.scope(() => {
        const perLink = map({ rank, outgoing }, ({ rank, outgoing }) => (outgoing > 0 ? rank / outgoing : 0));
        const arriving = matmul(incoming, perLink);
        // Whoever follows no link, as on a page that has none, jumps. With `axis`, the sum stays on the device.
        const inputs = { arriving, allArriving: sum(arriving, { axis: 0 }), damping: DAMPING, share: 1 / pages };
        map(
          inputs,
          ({ arriving, allArriving, damping, share }) => damping * arriving + (1 - damping * allArriving) * share,
          {
            out: rank,
          },
        );
      });
    }
    return rank;
  });
}
