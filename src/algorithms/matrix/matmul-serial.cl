// C = A B on a CPU. A work-item makes TILE_M by TILE_N of C. It packs a panel of B, TILE_K deep and one vector
// wide, which stays in the first-level cache while strips of ROWS rows of A are multiplied into registers.

#define ROW VECTOR(T, WIDTH)

typedef union {
  ROW whole;
  T lanes[WIDTH];
} Row;

// Up to WIDTH elements, `stride` apart, followed by zeros.
INLINE ROW load_row(global const T* at, ulong stride, uint width) {
  if (stride == 1 && width == WIDTH) return VECTOR(vload, WIDTH)(0, at);
  Row row = {0};
  for (uint lane = 0; lane < width; lane++) row.lanes[lane] = at[lane * stride];
  return row.whole;
}

INLINE void store_row(global T* at, uint width, ROW values) {
  if (width == WIDTH) {
    VECTOR(vstore, WIDTH)(values, 0, at);
    return;
  }
  const Row row = {values};
  for (uint lane = 0; lane < width; lane++) at[lane] = row.lanes[lane];
}

kernel GROUPED void matmul(uint m, uint n, uint k, global const T* restrict a, global const T* restrict b,
                           global T* restrict c) {
  const uint tiles_across = (n - 1) / TILE_N + 1;
  const uint top = get_group_id(0) / tiles_across * TILE_M, bottom = min(top + TILE_M, m);
  const uint left = get_group_id(0) % tiles_across * TILE_N, right = min(left + TILE_N, n);
  const ulong a_per_row = TRANSPOSE_A ? 1 : k, a_per_k = TRANSPOSE_A ? m : 1;
  const ulong b_per_column = TRANSPOSE_B ? k : 1, b_per_k = TRANSPOSE_B ? 1 : n;
  ROW panel[TILE_K];

  for (uint first_k = 0; first_k < k; first_k += TILE_K) {
    const uint depth = min(k - first_k, (uint)TILE_K);
    for (uint column = left; column < right; column += WIDTH) {
      const uint width = min(right - column, (uint)WIDTH);
      for (uint step = 0; step < depth; step++) {
        panel[step] = load_row(b + (first_k + step) * b_per_k + column * b_per_column, b_per_column, width);
      }

      for (uint row = top; row < bottom; row += ROWS) {
        // Past the last row a strip repeats it, and the repeats are not stored.
        global const T* strip[ROWS];
        ROW sums[ROWS];
#pragma unroll
        for (uint i = 0; i < ROWS; i++) {
          strip[i] = a + min(row + i, m - 1) * a_per_row + first_k * a_per_k;
          sums[i] = 0;
        }
        for (uint step = 0; step < depth; step++) {
#pragma unroll
          for (uint i = 0; i < ROWS; i++) sums[i] += strip[i][step * a_per_k] * panel[step];
        }
#pragma unroll
        for (uint i = 0; i < ROWS; i++) {
          if (row + i >= bottom) continue;
          global T* at = c + (ulong)(row + i) * n + column;
          store_row(at, width, first_k == 0 ? sums[i] : sums[i] + load_row(at, 1, width));
        }
      }
    }
  }
}

// For a C with few rows or few columns, where both operands lie along k. Packing a panel would then cost more than
// using it, so each element is a plain dot product. A work-item takes TILE_M of the long side.
kernel GROUPED void dot_rows(uint m, uint n, uint k, global const T* restrict a, global const T* restrict b,
                             global T* restrict c) {
  const uint first = get_group_id(0) * TILE_M, end = min(first + TILE_M, max(m, n));
  for (uint along = first; along < end; along++) {
    for (uint across = 0; across < min(m, n); across++) {
      const ulong row = m < n ? across : along, column = m < n ? along : across;
      Row sums = {0};
      for (uint step = 0; step < k; step += WIDTH) {
        const uint width = min(k - step, (uint)WIDTH);
        sums.whole += load_row(a + row * k + step, 1, width) * load_row(b + column * k + step, 1, width);
      }
      T sum = 0;
      for (uint lane = 0; lane < WIDTH; lane++) sum += sums.lanes[lane];
      c[row * n + column] = sum;
    }
  }
}
