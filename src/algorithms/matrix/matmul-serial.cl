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

// For a C with few rows or few columns, where both operands lie along k. Packing a panel would then cost more than
// using it, so each element is a plain dot product. A work-item takes TILE_M of the long side.
kernel GROUPED void matmul(PRODUCT_PARAMETERS) {
  const uint tiles = (max(m, n) - 1) / TILE_M + 1;
  const Product product = PRODUCT_AT(get_group_id(0) / tiles);
  const Operand from_a = product.a, from_b = product.b;
  const uint first = get_group_id(0) % tiles * TILE_M, end = min(first + TILE_M, max(m, n));
  for (uint along = first; along < end; along++) {
    for (uint across = 0; across < min(m, n); across++) {
      const uint row = m < n ? across : along, column = m < n ? along : across;
      Row sums = {0};
      for (uint step = product.first_k; step < product.end_k; step += WIDTH) {
        const uint width = min(product.end_k - step, (uint)WIDTH);
        sums.whole += load_row(from_a, address_of(from_a, row, step), from_a.per_k, width) *
                      load_row(from_b, address_of(from_b, column, step), from_b.per_k, width);
      }
      T sum = 0;
      for (uint lane = 0; lane < WIDTH; lane++) sum += sums.lanes[lane];
      store_one(PLACE_IN(product, row, column), sum ARGUMENTS);
    }
  }
}

#endif
