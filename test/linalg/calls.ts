import { cholesky, eigh, inv, lstsq, pinv, qr, slogdet, solve, solveTriangular, svd } from "../../src/linalg/index.ts";

/** By their names in reference.py: the family of matrices that each takes, and its results. */
export const CALLS = {
  solve: { family: "regular", run: (a, b) => ({ x: solve(a, b) }) },
  lower: { family: "triangles", run: (a, b) => ({ x: solveTriangular(a, b, { lower: true }) }) },
  upper: { family: "triangles", run: (a, b) => ({ x: solveTriangular(a, b) }) },
  inv: { family: "regular", run: (a) => ({ x: inv(a) }) },
  slogdet: { family: "tame", run: slogdet },
  cholesky: { family: "definite", run: (a) => ({ l: cholesky(a) }) },
  eigh: { family: "symmetric", run: eigh },
  qr: { family: "any", run: qr, takesAnyShape: true },
  svd: { family: "any", run: svd, takesAnyShape: true },
  lstsq: { family: "clear rank", run: (a, b) => ({ x: lstsq(a, b) }), takesAnyShape: true },
  pinv: { family: "clear rank", run: (a) => ({ x: pinv(a, {}) }), takesAnyShape: true },
};
