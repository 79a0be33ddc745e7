export { cholesky, type Decomposition, det, eigh, qr, slogdet, svd } from "./decompose.ts";
export { type NormAlongAxes, type NormOptions, norm } from "./norm.ts";
export { inv, lstsq, pinv, type RankOptions, type SolveTriangularOptions, solve, solveTriangular } from "./solve.ts";
