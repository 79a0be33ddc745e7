// C = A B on a CPU. A work-item makes TILE_M by TILE_N of C. It packs a panel of B, TILE_K deep and one vector
// wide, which stays in the first-level cache while strips of ROWS rows of A are multiplied into registers.
// From one panel of k to the next, the sums wait in the array `running`, which has no gaps along a row.

#define ROW VECTOR(T, WIDTH)

typedef union {
  ROW whole;
  T lanes[WIDTH];
} Row;

// Up to WIDTH elements, `stride` apart, followed by zeros.
INLINE ROW load_row(Operand from, global const uchar* at, long stride, uint width) {
  if (stride == 1 && width == WIDTH) {
    if (from.bytes == 2) return VECTOR(convert_, ROW)(VECTOR(vload_half, WIDTH)(0, (global const half*)at));
    if (from.bytes < sizeof(T)) return VECTOR(convert_, ROW)(VECTOR(vload, WIDTH)(0, (global const WORD*)at));
    return VECTOR(vload, WIDTH)(0, (global const T*)at);
  }
  Row row = {0};
  for (uint lane = 0; lane < width; lane++) row.lanes[lane] = load_one(from, at, lane * stride);
  return row.whole;
}

INLINE void keep_row(global T* at, uint width, ROW values) {
  if (width == WIDTH) {
    VECTOR(vstore, WIDTH)(values, 0, at);
    return;
  }
  const Row row = {values};
  for (uint lane = 0; lane < width; lane++) at[lane] = row.lanes[lane];
}

INLINE void store_row(Place place, uint width, ROW sums PARAMETERS) {
  const Row row = {sums};
  if (PACK == WIDTH && width == WIDTH) store_pack(place, row.lanes ARGUMENTS);
  else for (uint lane = 0; lane < width; lane++) store_one(further(place, lane ARGUMENTS), row.lanes[lane] ARGUMENTS);
}

#if !AS_DOT_PRODUCTS

kernel GROUPED void matmul(PRODUCT_PARAMETERS) {
  const uint tiles_across = (n - 1) / TILE_N + 1, tiles = ((m - 1) / TILE_M + 1) * tiles_across;
  const uint tile = get_group_id(0) % tiles;
  const Product product = PRODUCT_AT(get_group_id(0) / tiles);
  const Operand from_a = product.a, from_b = product.b, from_running = {0, sizeof(T)};
  const uint top = tile / tiles_across * TILE_M, bottom = min(top + TILE_M, m);
  const uint left = tile % tiles_across * TILE_N, right = min(left + TILE_N, n);
  ROW panel[TILE_K];

  for (uint first_k = product.first_k; first_k < product.end_k; first_k += TILE_K) {
    const uint depth = min(product.end_k - first_k, (uint)TILE_K);
    for (uint column = left; column < right; column += WIDTH) {
      const uint width = min(right - column, (uint)WIDTH);
      for (uint step = 0; step < depth; step++) {
        panel[step] = load_row(from_b, address_of(from_b, column, first_k + step), from_b.per_side, width);
      }

      for (uint row = top; row < bottom; row += ROWS) {
        // Past the last row a strip repeats it, and the repeats are not stored.
        global const uchar* strip[ROWS];
        ROW sums[ROWS];
#pragma unroll
        for (uint i = 0; i < ROWS; i++) {
          strip[i] = address_of(from_a, min(row + i, m - 1), first_k);
          sums[i] = 0;
        }
        for (uint step = 0; step < depth; step++) {
#pragma unroll
          for (uint i = 0; i < ROWS; i++) sums[i] += load_one(from_a, strip[i], step * from_a.per_k) * panel[step];
        }
        // The loop below is not unrolled, so that the epilogue is compiled once. This copy keeps `sums` in registers.
        ROW finished[ROWS];
#pragma unroll
        for (uint i = 0; i < ROWS; i++) finished[i] = sums[i];
#pragma unroll 1
        for (uint i = 0; i < min(bottom - row, (uint)ROWS); i++) {
          const Place place = PLACE_IN(product, row + i, column);
          ROW total = finished[i];
          if (first_k > product.first_k) total += load_row(from_running, (global uchar*)place.running, 1, width);
          if (first_k + depth < product.end_k) keep_row(place.running, width, total);
          else store_row(place, width, total ARGUMENTS);
        }
      }
    }
  }
}

#else

// A CPU fetches ahead further when it reads from several places at once. Each is a run of neighbouring lines.
#define LINES 4

INLINE T total_of(ROW row) {
#if WIDTH == 16
  const VECTOR(T, 8) eight = row.lo + row.hi;
#else
  const ROW eight = row;
#endif
  const T4 four = eight.lo + eight.hi;
  return (four.x + four.z) + (four.y + four.w);
}

// For a C with few rows or few columns, where both operands lie along k. Packing a panel would then cost more than
// using it, so each element is a plain dot product. A work-item takes TILE_M of the long side.
kernel GROUPED void matmul(PRODUCT_PARAMETERS) {
  const uint tiles = (max(m, n) - 1) / TILE_M + 1;
  const Product product = PRODUCT_AT(get_group_id(0) / tiles);
  const Operand from_long = m < n ? product.b : product.a, from_short = m < n ? product.a : product.b;
  const uint first = get_group_id(0) % tiles * TILE_M, end = min(first + TILE_M, from_long.sides);
  const uint rest_k = product.end_k - (product.end_k - product.first_k) % WIDTH;
  const uint apart = (end - first - 1) / LINES + 1;
  for (uint along = first; along < first + apart; along++) {
    for (uint across = 0; across < from_short.sides; across++) {
      ROW sums[LINES] = {0};
      for (uint step = product.first_k; step < rest_k; step += WIDTH) {
        const ROW factors = load_row(from_short, address_of(from_short, across, step), from_short.per_k, WIDTH);
#pragma unroll
        for (uint i = 0; i < LINES; i++) {
          sums[i] += factors * load_row(from_long, address_of(from_long, min(along + i * apart, end - 1), step), from_long.per_k, WIDTH);
        }
      }
      T totals[LINES];
#pragma unroll
      for (uint i = 0; i < LINES; i++) totals[i] = total_of(sums[i]);
#pragma unroll 1
      for (uint i = 0, line = along; line < end; i++, line += apart) {
        T sum = totals[i];
        for (uint step = rest_k; step < product.end_k; step++) {
          sum += load_one(from_short, address_of(from_short, across, step), 0) * load_one(from_long, address_of(from_long, line, step), 0);
        }
        store_one(m < n ? PLACE_IN(product, across, line) : PLACE_IN(product, line, across), sum ARGUMENTS);
      }
    }
  }
}

#endif
