// Programs of several calls. Each disposes its temporaries, so that it can run in a scope and outside one.
import { argmin, map, matmul, max, mean, sum } from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";

type Floats = DeviceArray<"float">;

const EACH_ROW = { axis: -1, keepDims: true };

export function softmax({ x }: { x: Floats }): Floats {
  using top = max(x, EACH_ROW);
  using e = map({ x, top }, ({ x, top }) => Math.exp(x - top));
  using total = sum(e, EACH_ROW);
  return map({ e, total }, ({ e, total }) => e / total);
}

export function layerNorm({ x, gain, bias }: Record<"x" | "gain" | "bias", Floats>): Floats {
  using middle = mean(x, EACH_ROW);
  using centred = map({ x, middle }, ({ x, middle }) => x - middle);
  using squares = map({ centred }, ({ centred }) => centred * centred);
  using spread = mean(squares, EACH_ROW);
  return map({ centred, spread, gain, bias }, (at) => (at.centred / Math.sqrt(at.spread + 1e-5)) * at.gain + at.bias);
}

export function rmsNorm({ x, gain }: Record<"x" | "gain", Floats>): Floats {
  using squares = map({ x }, ({ x }) => x * x);
  using power = mean(squares, EACH_ROW);
  return map({ x, power, gain }, ({ x, power, gain }) => (x / Math.sqrt(power + 1e-5)) * gain);
}

export function nearestCentre({ points, centres }: Record<"points" | "centres", Floats>): DeviceArray<"uint"> {
  const [count, dimensions] = points.shape as [number, number];
  using squares = map({ p: points.reshape([count, 1, dimensions]), c: centres }, ({ p, c }) => (p - c) ** 2);
  using distances = sum(squares, { axis: 2 });
  return argmin(distances, { axis: 1 });
}

export function stencil({ u }: { u: Floats }): Floats {
  const shifted = (down: number, right: number) =>
    u.slice(1 + down, down - 1 || undefined).slice(1 + right, right - 1 || undefined, { axis: 1 });
  const middle = shifted(0, 0);
  using vertical = map({ a: shifted(-1, 0), b: shifted(1, 0) }, ({ a, b }) => a + b);
  using horizontal = map({ a: shifted(0, -1), b: shifted(0, 1) }, ({ a, b }) => a + b);
  using curvature = map({ vertical, horizontal, middle }, (at) => at.vertical + at.horizontal - 4 * at.middle);
  return map({ middle, curvature }, ({ middle, curvature }) => middle + 0.2 * curvature);
}

/** One step of gradient descent on a network with one hidden layer, in 13 calls. */
export function trainingStep({
  x,
  labels,
  w1,
  w2,
}: Record<"x" | "labels" | "w1" | "w2", Floats>): Record<"w1" | "w2", Floats> {
  using inner = matmul(x, w1);
  using hidden = map({ inner }, ({ inner }) => Math.max(inner, 0));
  using scores = matmul(hidden, w2);
  using top = max(scores, EACH_ROW);
  using e = map({ scores, top }, ({ scores, top }) => Math.exp(scores - top));
  using total = sum(e, EACH_ROW);
  using error = map({ e, total, labels }, ({ e, total, labels }) => (e / total - labels) / 128);
  using slope2 = matmul(hidden.permute(), error);
  using back = matmul(error, w2.permute());
  using masked = map({ back, hidden }, ({ back, hidden }) => (hidden > 0 ? back : 0));
  using slope1 = matmul(x.permute(), masked);
  const descend = (w: Floats, slope: Floats) => map({ w, slope }, ({ w, slope }) => w - 0.1 * slope);
  return { w1: descend(w1, slope1), w2: descend(w2, slope2) };
}
