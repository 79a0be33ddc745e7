// Writes the `bins + 1` edges between two `ends`. Each operation is rounded to the data's type, as it is in NumPy.

#if IS_HALF
#define END(index) vload_half(index, ends)
// Rusticl drops a conversion to a half and back, so this rounds by arithmetic.
INLINE REAL rounded(REAL x) {
  const int unit = clamp(ilogb(x), -14, 16) - 10;
  const REAL near = ldexp(rint(ldexp(x, -unit)), unit);
  return fabs(near) > 65504 ? near * INFINITY : near;
}
#else
#define END(index) ends[index]
INLINE REAL rounded(REAL x) { return x; }
#endif

// A device's division of floats may be off in the last bits, which the remainder puts right.
INLINE REAL quotient(REAL a, REAL b) {
  const REAL near = a / b;
  return near + fma(-near, b, a) / b;
}

// A compiler may fuse a plain product with the addition after it, and so round once where NumPy rounds twice.
INLINE REAL edge_at(uint index, REAL low, REAL step) { return rounded(rounded(fma(rounded(index), step, 0)) + low); }

kernel GROUPED void find_edges(
    uint bins, global const STORED* ends, global REAL* edges, global uint* faults, uint not_finite, uint crowded) {
  const REAL margin = END(0) == END(1) ? 0.5f : 0;
  const REAL low = rounded(END(0) - margin), high = rounded(END(1) + margin);
  const REAL step = rounded(quotient(rounded(high - low), rounded(bins)));
  for (uint bin = get_global_id(0); bin < bins; bin += get_global_size(0)) {
    const REAL edge = bin == 0 ? low : edge_at(bin, low, step);
    const REAL next = bin + 1 == bins ? high : edge_at(bin + 1, low, step);
    edges[bin] = edge;
    if (bin + 1 == bins) edges[bins] = high;
    // A caller's end may lie beyond all of the data. The range is then empty, which is no fault.
    if (!isfinite(low) || !isfinite(high)) report_fault(faults, not_finite, 0, 0);
    else if (low <= high && !(edge < next)) report_fault(faults, crowded, 0, 0);
  }
}
