// Sparse matrices in compressed rows: building them, their products, and iterative solvers.

export { type Coordinates, type Csr, fromCoordinates, fromCsr } from "./build.ts";
export { toDense, transpose } from "./convert.ts";
export { matmul, type SparseProductOptions } from "./matmul.ts";
export { SparseMatrix, type SparseType } from "./matrix.ts";
export { bicgstab, cg, type Solution, type SolverOptions } from "./solvers/solve.ts";
