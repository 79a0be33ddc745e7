// A scan across one work-group, of values of type T under combine(), which need not commute.

// A walk's combine() is a macro that needs PARAMETERS in scope, so calls below end in ARGUMENTS. Any other needs none.
#if defined(combine) && defined(PARAMETERS)
#define COMBINE_PARAMETERS PARAMETERS
#define COMBINE_ARGUMENTS ARGUMENTS
#else
#define COMBINE_PARAMETERS
#define COMBINE_ARGUMENTS
#endif

// Turns each warp's stretch of `scratch` into the running totals of its lanes' values.
INLINE void scan_warps(T value, local T* scratch COMBINE_PARAMETERS) {
#if PTX
#pragma unroll
  for (uint distance = 1; distance < WARP; distance *= 2) {
    T left = value;
    SHUFFLE(T, left, "up", distance, 0)
    if (lane_id() >= distance) value = combine(left, value);
  }
  scratch[local_id()] = value;
#else
  scratch[local_id()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (local_id() < WARPS) {
    local T* stretch = scratch + local_id() * WARP;
    for (uint lane = 1; lane < WARP; lane++) stretch[lane] = combine(stretch[lane - 1], stretch[lane]);
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
}

typedef struct {
  T before; // of the work-items to the left
  T total;  // of the whole group
} Scanned;

// The whole group calls this together. `scratch` holds GROUP values, and is free again on return.
INLINE Scanned group_scan(T value, T identity, local T* scratch COMBINE_PARAMETERS) {
#if GROUP == 1
  return (Scanned){identity, value};
#else
  scan_warps(value, scratch COMBINE_ARGUMENTS);
  Scanned result = {identity, identity};
#pragma unroll
  for (uint warp = 0; warp < WARPS; warp++) {
    if (warp == warp_id()) result.before = result.total;
    result.total = combine(result.total, scratch[warp * WARP + WARP - 1]);
  }
  if (lane_id() > 0) result.before = combine(result.before, scratch[local_id() - 1]);
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
#endif
}
