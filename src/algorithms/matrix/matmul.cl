// C = A B. A work-group makes TILE_M by TILE_N of C, and each work-item ROWS by COLUMNS of that in registers.
// A and B pass through local memory in panels TILE_K deep. There are two of each: while one pair is
// multiplied, the next is on its way from global memory.

#define DOWN (TILE_M / ROWS) // work-items down a tile, and across it
#define ACROSS (TILE_N / COLUMNS)

// A panel is indexed by k first, whichever way its matrix lies. The padding spreads transposing stores over the banks.
#define PITCH(width) ((width) + 4)
#define QUADS(width) ((width) * TILE_K / 4)
#define FETCHES(width) ((QUADS(width) + GROUP - 1) / GROUP)

// This group's part of A or B.
typedef struct {
  Operand matrix;
  uint first_side;
  uint width;   // of a panel
  bool along_k; // neighbours in memory are neighbours in k
  bool aligned; // they have no gaps, and every quad of them is whole and starts at a multiple of its size
} Strip;

// Where in a panel the quad that a work-item moves starts, as (side, k).
INLINE uint2 quad_place(Strip from, uint index) {
  return from.along_k ? (uint2)(index / (TILE_K / 4), index % (TILE_K / 4) * 4)
                      : (uint2)(index % (from.width / 4) * 4, index / (from.width / 4));
}

// Four neighbours in memory, with zeros beyond the matrix's edges.
INLINE T4 load_quad(Strip from, uint side, uint at_k, uint end_k) {
  const Operand matrix = from.matrix;
  global const uchar* at = address_of(matrix, side, at_k);
  T4 four = 0;
  if (side < matrix.sides && at_k < end_k) {
    if (from.aligned) {
      if (matrix.bytes == 2) return VECTOR(convert_, T4)(vloada_half4(0, (global const half*)at));
      return matrix.bytes == 4 ? VECTOR(convert_, T4)(*(global const float4*)at) : *(global const T4*)at;
    }
    const uint left = from.along_k ? end_k - at_k : matrix.sides - side;
    const long step = from.along_k ? matrix.per_k : matrix.per_side;
    four.x = load_one(matrix, at, 0);
    if (left > 1) four.y = load_one(matrix, at, step);
    if (left > 2) four.z = load_one(matrix, at, 2 * step);
    if (left > 3) four.w = load_one(matrix, at, 3 * step);
  }
  return four;
}

INLINE void fetch(T4* quads, Strip from, uint first_k, uint end_k) {
#pragma unroll
  for (uint f = 0; f < FETCHES(from.width); f++) {
    const uint index = f * GROUP + local_id();
    if (QUADS(from.width) % GROUP != 0 && index >= QUADS(from.width)) continue;
    const uint2 at = quad_place(from, index) + (uint2)(from.first_side, first_k);
    quads[f] = load_quad(from, at.x, at.y, end_k);
  }
}

INLINE void stash(local T4* panel, const T4* quads, Strip from) {
  const uint pitch = PITCH(from.width);
#pragma unroll
  for (uint f = 0; f < FETCHES(from.width); f++) {
    const uint index = f * GROUP + local_id();
    if (QUADS(from.width) % GROUP != 0 && index >= QUADS(from.width)) continue;
    const uint2 at = quad_place(from, index);
    local T* to = (local T*)panel + at.y * pitch + at.x;
    if (from.along_k) {
      to[0] = quads[f].x, to[pitch] = quads[f].y, to[2 * pitch] = quads[f].z, to[3 * pitch] = quads[f].w;
    } else {
      *(local T4*)to = quads[f];
    }
  }
}

// Stores the first `left` of four neighbours.
INLINE void store_quad(global uchar* c, long at, uint left, T4 four) {
  if (C_ALIGNED) {
    if (C_BYTES == 2) vstorea_half4(four, 0, (global half*)c + at);
    else if (C_BYTES == 4) *(global float4*)((global float*)c + at) = convert_float4(four);
    else *(global T4*)((global T*)c + at) = four;
    return;
  }
  store_one(c, at, four.x);
  if (left > 1) store_one(c, at + 1, four.y);
  if (left > 2) store_one(c, at + 2, four.z);
  if (left > 3) store_one(c, at + 3, four.w);
}

kernel GROUPED void matmul(PRODUCT_PARAMETERS) {
  local T4 a_panels[2][TILE_K * PITCH(TILE_M) / 4], b_panels[2][TILE_K * PITCH(TILE_N) / 4];

  const uint tiles_down = (m - 1) / TILE_M + 1, tiles_across = (n - 1) / TILE_N + 1;
  const uint tile = (uint)get_group_id(0) % (tiles_down * tiles_across);
  const Product product = PRODUCT_AT((uint)get_group_id(0) / (tiles_down * tiles_across));
  // Neighbouring groups run along the shorter side of C, and so share the larger operand in the cache.
  const uint top = (m < n ? tile % tiles_down : tile / tiles_across) * TILE_M;
  const uint left = (m < n ? tile / tiles_down : tile % tiles_across) * TILE_N;
  const Strip from_a = {product.a, top, TILE_M, A_ALONG_K, A_ALIGNED};
  const Strip from_b = {product.b, left, TILE_N, B_ALONG_K, B_ALIGNED};

  // A warp covers a compact patch, BAND work-items wide, so that it reads few distinct quads of either panel.
  const uint y = local_id() / BAND % DOWN;
  const uint x = local_id() % BAND + local_id() / (BAND * DOWN) * BAND;

  const uint first_k = product.first_k, end_k = product.end_k;
  T4 a_quads[FETCHES(TILE_M)], b_quads[FETCHES(TILE_N)];
  fetch(a_quads, from_a, first_k, end_k);
  fetch(b_quads, from_b, first_k, end_k);

  T4 sums[ROWS][COLUMNS / 4];
#pragma unroll
  for (uint i = 0; i < ROWS * COLUMNS / 4; i++) sums[i % ROWS][i / ROWS] = 0;

  uint turn = 0;
  for (uint at_k = first_k; at_k < end_k; at_k += TILE_K, turn ^= 1) {
    stash(a_panels[turn], a_quads, from_a);
    stash(b_panels[turn], b_quads, from_b);
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch(a_quads, from_a, at_k + TILE_K, end_k);
    fetch(b_quads, from_b, at_k + TILE_K, end_k);

#pragma unroll
    for (uint step = 0; step < TILE_K; step++) {
#pragma unroll
      for (uint i = 0; i < ROWS / 4; i++) {
        const T4 down = a_panels[turn][step * PITCH(TILE_M) / 4 + i * DOWN + y];
#pragma unroll
        for (uint j = 0; j < COLUMNS / 4; j++) {
          const T4 across = b_panels[turn][step * PITCH(TILE_N) / 4 + j * ACROSS + x];
          sums[4 * i + 0][j] += down.x * across;
          sums[4 * i + 1][j] += down.y * across;
          sums[4 * i + 2][j] += down.z * across;
          sums[4 * i + 3][j] += down.w * across;
        }
      }
    }
  }

#pragma unroll
  for (uint i = 0; i < ROWS; i++) {
#pragma unroll
    for (uint j = 0; j < COLUMNS / 4; j++) {
      const uint row = top + (i / 4 * DOWN + y) * 4 + i % 4, column = left + (j * ACROSS + x) * 4;
      if (row < m && column < n) store_quad(product.c, row * c_per_row + column, n - column, sums[i][j]);
    }
  }
}
