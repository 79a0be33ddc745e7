// Programs that NPBench chose (https://github.com/spcl/npbench), written as a user would. programs.py has the same
// ones for the peers. One that returns nothing is a step of a simulation, and works in place.

import { covariance, dot, einsum, histogram, map, matmul, max, sum } from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";

type Doubles = DeviceArray<"double">;
type Floats = DeviceArray<"float">;
type Of<Names extends string, Type extends "double" | "float" | "long" = "double"> = Record<Names, DeviceArray<Type>>;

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
  const relax = (u: Doubles, out: Doubles) =>
    map(u.gpu, out.shape, (i, { u }) => 0.33333 * (u.get(i) + u.get(i + 1) + u.get(i + 2)), { lookup: { u }, out });
  relax(a, b.slice(1, -1));
  relax(b, a.slice(1, -1));
}

export function jacobi2d({ a, b }: Of<"a" | "b">) {
  const relax = (u: Doubles, out: Doubles) =>
    map(
      u.gpu,
      out.shape,
      ([y, x], { u }) =>
        0.2 * (u.get(y + 1, x + 1) + u.get(y + 1, x) + u.get(y + 1, x + 2) + u.get(y + 2, x + 1) + u.get(y, x + 1)),
      { lookup: { u }, out },
    );
  relax(a, b.slice([1, 1], -1));
  relax(b, a.slice([1, 1], -1));
}

export function heat3d({ a, b }: Of<"a" | "b">) {
  const relax = (u: Doubles, out: Doubles) =>
    map(
      u.slice([1, 1, 1], -1),
      (here, { u }, [z, y, x]) => {
        const [dz, dy] = [
          u.get(z + 2, y + 1, x + 1) + u.get(z, y + 1, x + 1),
          u.get(z + 1, y + 2, x + 1) + u.get(z + 1, y, x + 1),
        ];
        return here + 0.125 * (dz + dy + u.get(z + 1, y + 1, x + 2) + u.get(z + 1, y + 1, x) - 6 * here);
      },
      { lookup: { u }, out },
    );
  relax(a, b.slice([1, 1, 1], -1));
  relax(b, a.slice([1, 1, 1], -1));
}

export function fdtd2d({ hz, ex, ey }: Of<"hz" | "ex" | "ey">) {
  ey.at(0).fill(1);
  const [y, x, h] = [ey.slice(1), ex.slice([0, 1]), hz.slice([0, 0], -1)];
  map({ y, a: hz.slice(1), b: hz.slice(0, -1) }, ({ y, a, b }) => y - 0.5 * (a - b), { out: y });
  map({ x, a: hz.slice([0, 1]), b: hz.slice(0, -1, { axis: 1 }) }, ({ x, a, b }) => x - 0.5 * (a - b), { out: x });
  map(h, (h, { ex, ey }, [i, j]) => h - 0.7 * (ex.get(i, j + 1) - ex.get(i, j) + ey.get(i + 1, j) - ey.get(i, j)), {
    lookup: { ex, ey },
    out: h,
  });
}

// Weather

export function hdiff({ field, coeff }: Of<"field" | "coeff">) {
  return map(
    coeff,
    (coeff, { field }, [row, column, k]) => {
      const at = (i: number, j: number) => field.get(row + 2 + i, column + 2 + j, k);
      const lap = (i: number, j: number) => 4 * at(i, j) - (at(i + 1, j) + at(i - 1, j) + at(i, j + 1) + at(i, j - 1));
      const limited = (flux: number, slope: number) => (flux * slope > 0 ? 0 : flux);
      const flux = (i: number, j: number, di: number, dj: number) =>
        limited(lap(i + di, j + dj) - lap(i, j), at(i + di, j + dj) - at(i, j));
      return at(0, 0) - coeff * (flux(0, 0, 1, 0) - flux(-1, 0, 1, 0) + flux(0, 0, 0, 1) - flux(0, -1, 0, 1));
    },
    { lookup: { field } },
  );
}

// Physics

export function nbody({ position, velocity, mass }: Of<"position" | "velocity" | "mass">) {
  const apart = map({ to: position, from: position.reshape([-1, 1, 3]) }, ({ to, from }) => to - from);
  const pull = map({ r2: dot(apart, apart, { axis: 2 }), mass }, ({ r2, mass }) => mass * (r2 + 0.01) ** -1.5);
  const acceleration = dot(apart, pull.reshape([...pull.shape, 1]), { axis: 1 });
  map({ velocity, acceleration }, ({ velocity, acceleration }) => velocity + 1e-4 * acceleration, { out: velocity });
  map({ position, velocity }, ({ position, velocity }) => position + 1e-4 * velocity, { out: position });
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
  return map(
    {
      a,
      trace: sum(
        map(a.diagonal(), (x) => Math.tanh(x)),
        { axis: 0 },
      ),
    },
    ({ a, trace }) => a + trace,
  );
}
