// C = A B. A work-group makes TILE_M by TILE_N of C, and each work-item ROWS by COLUMNS of that in registers.
// A and B pass through local memory in panels TILE_K deep. There are two of each: while one pair is
// multiplied, the next is on its way from global memory.

#define T4 VECTOR(T, 4)
#define DOWN (TILE_M / ROWS) // work-items down a tile, and across it
#define ACROSS (TILE_N / COLUMNS)

// A panel is indexed by k first, whichever way its matrix lies. The padding spreads transposing stores over the banks.
#define PITCH(width) ((width) + 4)
#define QUADS(width) ((width) * TILE_K / 4)
#define FETCHES(width) ((QUADS(width) + GROUP - 1) / GROUP)

// How A or B is read. `side` runs along m for A, and along n for B.
typedef struct {
  global const T* matrix;
  uint sides, depth; // its size
  uint first_side;   // where this group's panels start
  uint width;        // of a panel
  bool along_k;      // neighbours in memory are neighbours in k
  bool aligned;      // rows are a whole number of quads
} Operand;

// Where in a panel the quad that a work-item moves starts, as (side, k).
INLINE uint2 quad_place(Operand from, uint index) {
  return from.along_k ? (uint2)(index / (TILE_K / 4), index % (TILE_K / 4) * 4)
                      : (uint2)(index % (from.width / 4) * 4, index / (from.width / 4));
}

// Four neighbours in a row of a matrix, with zeros beyond its edges.
INLINE T4 load_quad(global const T* matrix, uint rows, uint columns, uint row, uint column, bool aligned) {
  global const T* at = matrix + (ulong)row * columns + column;
  T4 four = 0;
  if (row < rows && column < columns) {
    if (aligned) return *(global const T4*)at;
    four.x = at[0];
    if (column + 1 < columns) four.y = at[1];
    if (column + 2 < columns) four.z = at[2];
    if (column + 3 < columns) four.w = at[3];
  }
  return four;
}

INLINE void fetch(T4* quads, Operand from, uint first_k) {
#pragma unroll
  for (uint f = 0; f < FETCHES(from.width); f++) {
    const uint index = f * GROUP + local_id();
    if (QUADS(from.width) % GROUP != 0 && index >= QUADS(from.width)) continue;
    const uint2 at = quad_place(from, index) + (uint2)(from.first_side, first_k);
    quads[f] = from.along_k ? load_quad(from.matrix, from.sides, from.depth, at.x, at.y, from.aligned)
                            : load_quad(from.matrix, from.depth, from.sides, at.y, at.x, from.aligned);
  }
}

INLINE void stash(local T4* panel, const T4* quads, Operand from) {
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

INLINE void store_quad(global T* c, uint n, uint row, uint column, T4 four) {
  global T* at = c + (ulong)row * n + column;
  if (ALIGNED_C) {
    *(global T4*)at = four;
    return;
  }
  at[0] = four.x;
  if (column + 1 < n) at[1] = four.y;
  if (column + 2 < n) at[2] = four.z;
  if (column + 3 < n) at[3] = four.w;
}

// The second dimension of the launch splits k into slices of `slice_k`, each with an m by n result of its own.
kernel GROUPED void matmul(uint m, uint n, uint k, uint slice_k, global const T* restrict a,
                           global const T* restrict b, global T* restrict c) {
  local T4 a_panels[2][TILE_K * PITCH(TILE_M) / 4], b_panels[2][TILE_K * PITCH(TILE_N) / 4];

  // Neighbouring groups run along the shorter side of C, and so share the larger operand in the cache.
  const uint tile = get_group_id(0), tiles_down = (m - 1) / TILE_M + 1, tiles_across = (n - 1) / TILE_N + 1;
  const uint top = (m < n ? tile % tiles_down : tile / tiles_across) * TILE_M;
  const uint left = (m < n ? tile / tiles_down : tile % tiles_across) * TILE_N;
  const Operand from_a = {a, m, k, top, TILE_M, !TRANSPOSE_A, ALIGNED_A};
  const Operand from_b = {b, n, k, left, TILE_N, TRANSPOSE_B, ALIGNED_B};

  // A warp covers a compact patch, BAND work-items wide, so that it reads few distinct quads of either panel.
  const uint y = local_id() / BAND % DOWN;
  const uint x = local_id() % BAND + local_id() / (BAND * DOWN) * BAND;

  const uint first_k = get_group_id(1) * slice_k, end_k = min(first_k + slice_k, k);
  T4 a_quads[FETCHES(TILE_M)], b_quads[FETCHES(TILE_N)];
  fetch(a_quads, from_a, first_k);
  fetch(b_quads, from_b, first_k);

  T4 sums[ROWS][COLUMNS / 4];
#pragma unroll
  for (uint i = 0; i < ROWS * COLUMNS / 4; i++) sums[i % ROWS][i / ROWS] = 0;

  uint turn = 0;
  for (uint at_k = first_k; at_k < end_k; at_k += TILE_K, turn ^= 1) {
    stash(a_panels[turn], a_quads, from_a);
    stash(b_panels[turn], b_quads, from_b);
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch(a_quads, from_a, at_k + TILE_K);
    fetch(b_quads, from_b, at_k + TILE_K);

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

  c += (ulong)get_group_id(1) * m * n;
#pragma unroll
  for (uint i = 0; i < ROWS; i++) {
#pragma unroll
    for (uint j = 0; j < COLUMNS / 4; j++) {
      const uint row = top + (i / 4 * DOWN + y) * 4 + i % 4, column = left + (j * ACROSS + x) * 4;
      if (row < m && column < n) store_quad(c, n, row, column, sums[i][j]);
    }
  }
}

kernel GROUPED void add_slices(uint size, uint slices, global const T* parts, global T* c) {
  const uint i = get_global_id(0);
  if (i >= size) return;
  T sum = 0;
#pragma unroll 8
  for (uint slice = 0; slice < slices; slice++) sum += parts[(ulong)slice * size + i];
  c[i] = sum;
}
