// The bin of an element, or UINT_MAX for one outside the range. Arithmetic finds its position among the bins to within
// `miss`, and a table of the least EDGE in each bin settles the rest.

typedef struct {
  global const EDGE* edges;
  EDGE low, high;
  REAL scale, shift, miss;
  uint last_bin;
} Binning;

#if FROM_DATA

#define BINNING_PARAMETERS global const EDGE* edges
#define BINNING binning_of(edges, bins)

// from-data.cl rounded each edge four times, to a relative EPSILON or to TINY.
INLINE Binning binning_of(global const EDGE* edges, uint bins) {
  const REAL low = edges[0], high = edges[bins], scale = bins / (high - low);
  const REAL miss = EPSILON * (fmax(-low, high) * scale + 2 * bins) + bins * (4 * FLT_EPSILON + TINY * scale);
  const bool can_estimate = scale > 0 && miss < bins;
  return (Binning){edges, low, high, can_estimate ? scale : 0, 0, can_estimate ? miss : bins, bins - 1};
}

#else

#define BINNING_PARAMETERS global const EDGE* edges, EDGE low, EDGE high, REAL scale, REAL shift, REAL miss
#define BINNING {edges, low, high, scale, shift, miss, bins - 1}

#endif

INLINE uint bin_of(VALUE value, const Binning* b) {
  const EDGE x = AS_EDGE(value);
  if (!(x >= b->low && x <= b->high)) return UINT_MAX;
#if IS_EXACT
  return min((uint)(int)(x * b->scale), b->last_bin);
#elif BY_NEAREST
  // `miss` is under half a bin. There is no branch here, which data on and off the edges would make hard to predict.
  const uint nearest = (int)((REAL)(x - b->low) * b->scale + (b->shift + 0.5f));
  return nearest - (x < b->edges[nearest]);
#else
  const REAL position = b->scale > 0 ? (REAL)(x - b->low) * b->scale + b->shift : 0;
  int least = (int)(position - b->miss), most = (int)(position + b->miss);
  if (least == most) return min((uint)most, b->last_bin);
  most = min(most, (int)b->last_bin);
  for (least = max(least, 0); least < most;) {
    const int middle = (least + most + 1) / 2;
    const bool is_below = x < b->edges[middle];
    most = is_below ? middle - 1 : most;
    least = is_below ? least : middle;
  }
  return most;
#endif
}
