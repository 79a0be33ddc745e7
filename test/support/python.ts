/** The interpreter that has NumPy, SciPy and Pillow. */
export const PYTHON = process.env.PYTHON ?? "python3";

export const PYTHON_ENV = {
  ...process.env,
  // When it is set, Python reads a script from its input one byte at a time.
  PYTHONUNBUFFERED: "",
  // Idle threads of OpenBLAS spin, on the cores that the other tests need.
  OPENBLAS_NUM_THREADS: "1",
};
