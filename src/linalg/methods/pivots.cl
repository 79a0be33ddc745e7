// What follows from the pivots of an elimination.

INLINE void swap_between(global T* own, global T* other, uint first, uint end) {
  for (uint j = first; j < end; j++) {
    const T x = own[j];
    own[j] = other[j];
    other[j] = x;
  }
}

// Makes the swaps of the panel at column `start` on both sides of it. A work-item takes `run` columns of one matrix.
kernel GROUPED void swap_rows(OUT(a), global const uint* swaps, uint start, uint steps, ulong count, uint rows, uint columns, uint run) {
  const uint runs = (columns + run - 1) / run;
  const ulong index = get_global_id(0) / runs;
  if (index >= count) return;
  const Matrix matrix = MATRIX(a, index);
  const uint first = get_global_id(0) % runs * run, end = min(first + run, columns);
  for (uint k = 0; k < steps; k++) {
    global T *own = &ELEMENT(matrix, k, 0), *other = &ELEMENT(matrix, min(swaps[index * steps + k], rows - 1), 0);
    swap_between(own, other, first, min(end, start));
    swap_between(own, other, max(first, start + steps), end);
  }
}

// The product of n pivots, or else its sign and the logarithm of its magnitude. Its exponent is kept apart, so that no
// partial product leaves the range.
kernel GROUPED void multiply_pivots(global const T* pivots, OUT(value), OUT(logarithm), uint as_logarithm, ulong jobs, uint n, uint run) {
  EACH_JOB_OF(get_global_id(0), index) {
    T fraction = 1;
    int exponent = 0;
    for (uint k = 0; k < n; k++) {
      int own, carried;
      fraction = frexp(fraction * frexp(pivots[index * n + k], &own), &carried);
      exponent += own + carried;
    }
    if (fraction == 0) fraction = 0; // not -0
    *MATRIX(value, index).first = !as_logarithm ? ldexp(fraction, exponent) : fraction > 0 ? 1 : fraction < 0 ? -1 : fraction;
    if (as_logarithm) *MATRIX(logarithm, index).first = (log2(2 * fabs(fraction)) + (exponent - 1)) * log((T)2);
  }
}
