// Programs that NPBench chose (https://github.com/spcl/npbench), written as a user would. programs.py has the same
// ones for the peers. One that returns nothing is a step of a simulation, and works in place.

import { covariance, dot, einsum, fft, histogram, map, matmul, max, reduce, stencil, sum } from "bun-opencl/algorithms";
import type { DeviceArray, Neighbours } from "bun-opencl/compute";
import * as linalg from "bun-opencl/linalg";
import * as sparse from "bun-opencl/sparse";

export type Type = "double" | "float" | "int" | "long";
type Floats = DeviceArray<"float">;
type Of<Names extends string, Element extends Type = "double"> = Record<Names, DeviceArray<Element>>;

// Linear algebra

export function gemm({ a, b, c }: Of<"a" | "b" | "c">) {
  return map({ ab: matmul(a, b), c }, ({ ab, c }) => 1.5 * ab + 1.2 * c);
}

export function k3mm({ a, b, c, d }: Of<"a" | "b" | "c" | "d">) {
  return matmul(matmul(matmul(a, b), c), d);
}

export function gemver({ a, u1, v1, u2, v2, y, z }: Of<"a" | "u1" | "v1" | "u2" | "v2" | "y" | "z">) {
  const updated = map({ a, u1, v1, u2, v2 }, ({ a, u1, v1, u2, v2 }) => a + u1 * v1 + u2 * v2);
  const x = map({ ya: matmul(y, updated), z }, ({ ya, z }) => 1.2 * ya + z);
  return map(matmul(updated, x), (w) => 1.5 * w);
}

export function gesummv({ a, b, x }: Of<"a" | "b" | "x">) {
  return map({ ax: matmul(a, x), bx: matmul(b, x) }, ({ ax, bx }) => 1.5 * ax + 1.2 * bx);
}

export function atax({ a, x }: Of<"a" | "x">) {
  return matmul(matmul(a, x), a);
}

export function doitgen({ a, c }: Of<"a" | "c">) {
  return einsum("rqs,sp->rqp", a, c);
}

export function cholesky({ a }: Of<"a">) {
  return linalg.cholesky(a);
}

export function trisolv({ a, b }: Of<"a" | "b">) {
  return linalg.solveTriangular(a, b, { lower: true });
}

export function spmv({ offsets, columns, values, x }: Of<"offsets" | "columns", "int"> & Of<"values" | "x">) {
  return sparse.matmul(sparse.fromCsr({ offsets, columns, values, shape: [x.length, x.length] }), x);
}

// Graphs and signals

export function floydWarshall({ path }: Of<"path", "int">) {
  let [now, next] = [path.copy(), path.copy()];
  for (let k = 0; k < (path.shape[0] as number); k++) {
    const [to, from] = [now.slice(k, k + 1, { axis: 1 }), now.at(k)];
    [now, next] = [map({ now, to, from }, ({ now, to, from }) => Math.min(now, to + from), { out: next }), now];
  }
  return now;
}

export function stockhamFft({ z }: Of<"z">) {
  return fft(z.as("double2")).as("double");
}

// Statistics

export function covariances({ data }: Of<"data">) {
  return covariance(data);
}

export function azimint({ data, radius }: Of<"data" | "radius">) {
  const [counts, totals] = [histogram(radius, { bins: 1000 }), histogram(radius, { bins: 1000, weights: data })];
  return map({ totals, counts }, ({ totals, counts }) => totals / counts);
}

// Stencils

export function jacobi1d({ a, b }: Of<"a" | "b">) {
  stencil(a, (a) => 0.33333 * (a(-1) + a(0) + a(1)), { out: b });
  stencil(b, (b) => 0.33333 * (b(-1) + b(0) + b(1)), { out: a });
}

export function jacobi2d({ a, b }: Of<"a" | "b">) {
  stencil(a, (a) => 0.2 * (a(0, 0) + a(0, -1) + a(0, 1) + a(1, 0) + a(-1, 0)), { out: b });
  stencil(b, (b) => 0.2 * (b(0, 0) + b(0, -1) + b(0, 1) + b(1, 0) + b(-1, 0)), { out: a });
}

export function heat3d({ a, b }: Of<"a" | "b">) {
  const relax = (u: Neighbours<"double">) => {
    const around = u(1, 0, 0) + u(-1, 0, 0) + u(0, 1, 0) + u(0, -1, 0) + u(0, 0, 1) + u(0, 0, -1);
    return u(0, 0, 0) + 0.125 * (around - 6 * u(0, 0, 0));
  };
  stencil(a, relax, { out: b });
  stencil(b, relax, { out: a });
}

export function fdtd2d({ hz, ex, ey }: Of<"hz" | "ex" | "ey">) {
  ey.at(0).fill(1);
  stencil({ ey, hz }, ({ ey, hz }) => ey(0, 0) - 0.5 * (hz(0, 0) - hz(-1, 0)), { out: ey });
  stencil({ ex, hz }, ({ ex, hz }) => ex(0, 0) - 0.5 * (hz(0, 0) - hz(0, -1)), { out: ex });
  stencil({ hz, ex, ey }, ({ hz, ex, ey }) => hz(0, 0) - 0.7 * (ex(0, 1) - ex(0, 0) + ey(1, 0) - ey(0, 0)), {
    out: hz,
  });
}

// Weather

export function hdiff({ field, coeff }: Of<"field" | "coeff">) {
  const loss = stencil(field, (f) => {
    const lap = (i: number, j: number) =>
      4 * f(i, j, 0) - (f(i + 1, j, 0) + f(i - 1, j, 0) + f(i, j + 1, 0) + f(i, j - 1, 0));
    const limited = (flux: number, slope: number) => (flux * slope > 0 ? 0 : flux);
    const down = (i: number) => limited(lap(i + 1, 0) - lap(i, 0), f(i + 1, 0, 0) - f(i, 0, 0));
    const across = (j: number) => limited(lap(0, j + 1) - lap(0, j), f(0, j + 1, 0) - f(0, j, 0));
    return down(0) - down(-1) + across(0) - across(-1);
  });
  return map({ here: field.slice([2, 2], -2), coeff, loss }, ({ here, coeff, loss }) => here - coeff * loss);
}

// Physics

export function nbody({ position, velocity, mass }: Of<"position" | "velocity" | "mass">) {
  const apart = map({ to: position, from: position.reshape([-1, 1, 3]) }, ({ to, from }) => to - from);
  const pull = map({ r2: dot(apart, apart, { axis: 2 }), mass }, ({ r2, mass }) => mass * (r2 + 0.01) ** -1.5);
  const acceleration = dot(apart, pull.reshape([...pull.shape, 1]), { axis: 1 });
  map({ velocity, acceleration }, ({ velocity, acceleration }) => velocity + 1e-4 * acceleration, { out: velocity });
  map({ position, velocity }, ({ position, velocity }) => position + 1e-4 * velocity, { out: position });
}

export function cavityFlow({ u, v, p }: Of<"u" | "v" | "p">) {
  const [h, dt] = [0.01, 1e-4];
  const source = stencil({ u, v, h, dt }, ({ u, v, h, dt }) => {
    const [ux, uy] = [(u(0, 1) - u(0, -1)) / (2 * h), (u(1, 0) - u(-1, 0)) / (2 * h)];
    const [vx, vy] = [(v(0, 1) - v(0, -1)) / (2 * h), (v(1, 0) - v(-1, 0)) / (2 * h)];
    return h * h * ((ux + vy) / dt - ux * ux - 2 * uy * vx - vy * vy);
  });
  for (let round = 0; round < 20; round++) {
    const around = stencil(p, (p) => p(0, 1) + p(0, -1) + p(1, 0) + p(-1, 0));
    map({ around, source }, ({ around, source }) => (around - source) / 4, { out: p.slice([1, 1], -1) });
    p.at(-2, { axis: 1 }).copyTo(p.at(-1, { axis: 1 }));
    p.at(1).copyTo(p.at(0));
    p.at(1, { axis: 1 }).copyTo(p.at(0, { axis: 1 }));
    p.at(-1).fill(0);
  }
  const next = stencil({ u, v, p, h, dt }, ({ u, v, p, h, dt }) => {
    const moved = (f: Neighbours<"double">, rise: number) => {
      const carried = u(0, 0) * (f(0, 0) - f(0, -1)) + v(0, 0) * (f(0, 0) - f(-1, 0));
      const spread = f(0, 1) + f(0, -1) + f(1, 0) + f(-1, 0) - 4 * f(0, 0);
      return f(0, 0) + (dt / h) * ((0.1 / h) * spread - carried - rise / 2);
    };
    return { u: moved(u, p(0, 1) - p(0, -1)), v: moved(v, p(1, 0) - p(-1, 0)) };
  });
  next.u.copyTo(u.slice([1, 1], -1));
  next.v.copyTo(v.slice([1, 1], -1));
}

export function mandelbrot({ re, im }: Of<"re" | "im">) {
  return map({ re, im }, ({ re, im }) => {
    let [x, y, count] = [0, 0, 0];
    for (; count < 50 && x * x + y * y < 4; count++) [x, y] = [x * x - y * y + (3 * re - 2), 2 * x * y + im];
    return count;
  });
}

// Deep learning

export function softmax({ x }: Of<"x", "float">) {
  const e = map({ x, top: max(x, { axis: -1, keepDims: true }) }, ({ x, top }) => Math.exp(x - top));
  return map({ e, total: sum(e, { axis: -1, keepDims: true }) }, ({ e, total }) => e / total);
}

export function mlp({ x, w1, b1, w2, b2, w3, b3 }: Of<"x" | "w1" | "b1" | "w2" | "b2" | "w3" | "b3", "float">) {
  const layer = (x: Floats, w: Floats, b: Floats) => map({ y: matmul(x, w), b }, ({ y, b }) => Math.max(y + b, 0));
  return softmax({ x: map({ y: matmul(layer(layer(x, w1, b1), w2, b2), w3), b3 }, ({ y, b3 }) => y + b3) });
}

export function conv2d({ images, weights, bias }: Of<"images" | "weights" | "bias", "float">) {
  const patches = images.windows(weights.shape.slice(0, 2), { axis: [1, 2] });
  return map({ y: einsum("nhwcij,ijco->nhwo", patches, weights), bias }, ({ y, bias }) => y + bias);
}

// Formulas

export function arcDistance(points: Of<"theta1" | "phi1" | "theta2" | "phi2">) {
  return map(points, ({ theta1, phi1, theta2, phi2 }) => {
    const h =
      Math.sin((theta2 - theta1) / 2) ** 2 + Math.cos(theta1) * Math.cos(theta2) * Math.sin((phi2 - phi1) / 2) ** 2;
    return 2 * Math.atan2(Math.sqrt(h), Math.sqrt(1 - h));
  });
}

export function compute({ a, b }: Of<"a" | "b", "long">) {
  return map({ a, b }, ({ a, b }) => (a < 2n ? 2n : a > 10n ? 10n : a) * 4n + b * 3n + 9n);
}

export function goFast({ a }: Of<"a">) {
  const trace = reduce(a.diagonal(), { map: (x) => Math.tanh(x), axis: 0 });
  return map({ a, trace }, ({ a, trace }) => a + trace);
}
