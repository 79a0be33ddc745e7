/** Past these, a function is refused. docs/functions.md states them. */
export const LIMITS = {
  /** Of one function's text. */
  characters: 100_000,
  /** Of syntax within syntax. */
  nesting: 400,
  /** Of branches, loops and calls within each other. Drivers' compilers stop at 256 brackets. */
  blockDepth: 64,
  /** Evaluated, with a helper's counted again at each call. */
  expressions: 50_000,
  /** Of work in all, over every pass of inference and analysis. About a second's worth. */
  steps: 4_000_000,
  /** In all constant tables. Every device has room for this many doubles. */
  tableNumbers: 8192,
  /** In all the arrays that a work-item makes. */
  privateNumbers: 1024,
  /** That it reads from `uses`, outside tables. Each is a kernel argument, and a device need take only 1 KiB of those. */
  usedNumbers: 64,
  /** Of objects within objects in `uses`. */
  usesDepth: 4,
} as const;

/** From this size on, a function's indices are `wide`. Less stays below 2^31 when it is rounded up, or a little is added. */
export const NARROW_SIZES: number = 2 ** 31 - 2 ** 16;
