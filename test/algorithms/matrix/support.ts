// Operands of products, real or complex, with their twins in NumPy.

const PARTS = { float2: ["float", "complex64"], double2: ["double", "complex128"] };

/**
 * As `np.input`, for complex types too. `layout` is "plain", "turned" for a transpose of the last two axes, "gaps" for
 * every other element backwards, or "windows" for last two axes that overlap.
 */
export function operand(np, gpu, type, shape, layout = "plain", value = undefined) {
  const [rows, columns] = shape.slice(-2);
  const swapped = [...shape.keys()].toSpliced(-2, 2, -1, -2);
  const [stored, view, python] = {
    plain: () => [shape, (x) => x, ""],
    turned: () => [shape.toSpliced(-2, 2, columns, rows), (x) => x.permute(swapped), ".swapaxes(-1, -2)"],
    gaps: () => [
      shape.with(-1, 2 * shape.at(-1)),
      (x) => x.slice(undefined, undefined, { axis: -1, step: -2 }),
      "[..., ::-2]",
    ],
    windows: () => [shape.toSpliced(-2, 2, rows + columns - 1), (x) => x.windows(columns, { axis: -1 }), ""],
  }[layout]();
  const [real = type, complex] = PARTS[type] ?? [];
  const { array, name } = np.input(gpu, real, complex ? [...stored, 2] : stored, { isPlain: true, value });
  const twin = `${name}${complex ? `.view("${complex}")[..., 0]` : ""}${python}`;
  return {
    array: view(complex ? array.as(type).at(0, { axis: -1 }) : array),
    name: layout === "windows" ? `np.lib.stride_tricks.sliding_window_view(${twin}, ${columns}, -1)` : twin,
  };
}

/** As `np.expect`, for a complex result too. */
export function expectProduct(np, result, python) {
  const [real] = PARTS[result.type] ?? [];
  if (real === undefined) np.expect(result, python);
  else
    np.expect(result.reshape([...result.shape, 1]).as(real), `np.stack([np.real(${python}), np.imag(${python})], -1)`);
}
