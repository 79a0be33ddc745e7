// Sums and maxima over neighbours in a work-group. A maximum passes over NaN.

#define COMBINED(is_sum, a, b) ((is_sum) ? (a) + (b) : (b) > (a) ? (b) : (a))

// Of `count` work-items that lie `step` apart. Each adds in the same order, so all get the same bits.
INLINE T total_by_exchange(local T* exchange, T x, bool is_sum, uint count, uint step) {
  exchange[local_id()] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  local const T* values = exchange + local_id() / (count * step) * (count * step);
  x = values[0];
  for (uint at = 1; at < count; at++) x = COMBINED(is_sum, x, values[at * step]);
  barrier(CLK_LOCAL_MEM_FENCE);
  return x;
}

// The whole group calls this together, and each `count` neighbours get their total. `exchange` has a place for everyone.
INLINE T total_of(local T* exchange, T x, bool is_sum, uint count) {
#if PTX
#pragma unroll
  for (uint distance = 1; distance < count && distance < WARP; distance *= 2) {
    T other = x;
    SHUFFLE(T, other, "bfly", distance, 31)
    x = COMBINED(is_sum, x, other);
  }
#else
  if (count > 1) x = total_by_exchange(exchange, x, is_sum, count < WARP ? count : WARP, 1);
#endif
  return count > WARP ? total_by_exchange(exchange, x, is_sum, count / WARP, WARP) : x;
}
