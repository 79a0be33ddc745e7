import { map, matmul, mean, std } from "bun-opencl/algorithms";
import type { ComputeDevice } from "bun-opencl/compute";
import { load } from "bun-opencl/io";
import { lstsq, svd } from "bun-opencl/linalg";

/**
 * Principal component regression, for columns that say nearly the same things. The file has `features`, with a row for
 * each observation, and a `target` for each row. The fit uses only the components that explain `share` of the variance.
 */
export async function regress(gpu: ComputeDevice, path: string, share: number) {
  using table = await load(gpu, path, { names: ["features", "target"], type: "float" });
  const { features: x, target: y } = table;

  using centre = mean(x, { axis: 0 });
  using spread = std(x, { axis: 0 });
  using standard = map({ x, centre, spread }, ({ x, centre, spread }) => (x - centre) / spread);

  // The rows of vt are the components, and s² is in proportion to the variance along each.
  using factors = svd(standard);
  const variances = (await factors.s.read()).map((s) => s * s);
  const total = variances.reduce((a, b) => a + b);
  let [count, explained] = [0, 0];
  for (const variance of variances)
    if (explained < share) [count, explained] = [count + 1, explained + variance / total];

  const level = await mean(y);
  using slopes = gpu.scope(() => {
    const components = factors.vt.slice(0, count);
    const scores = matmul(standard, components.permute());
    const weights = lstsq(
      scores,
      map({ y, level }, ({ y, level }) => y - level),
    );
    return map({ slope: matmul(weights, components), spread }, ({ slope, spread }) => slope / spread);
  });
  return { count, explained, slopes: await slopes.read() };
}
