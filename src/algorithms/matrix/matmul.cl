// C = A B by plain multiplications and additions. Each work-item makes ROWS by COLUMNS of its group's tile in registers.
// There are two panels each of A and B: while one pair is multiplied, the next is on its way from global memory.

#define DOWN (TILE_M / ROWS) // work-items down a tile, and across it
#define ACROSS (TILE_N / COLUMNS)

// A panel is indexed by k first, whichever way its matrix lies. The padding spreads transposing stores over the banks.
#define PITCH(width) ((width) + 4)

// A piece is four elements, or one, which is then in `x`.
INLINE T4 load_piece(Strip from, uint move) {
  global const uchar* at = source_of(from, move);
  if (from.piece == 1) return load_one(from.matrix, at, 0);
  if (from.matrix.bytes == 2) {
    const ushort4 bits = *(global const ushort4*)at; // NVIDIA would load a vector of halves one at a time
    return VECTOR(convert_, T4)(vload_half4(0, (const half*)&bits));
  }
  if (from.matrix.bytes == 4) return VECTOR(convert_, T4)(*(global const VECTOR(WORD, 4)*)at);
  // A piece is known to be aligned only to 16 bytes.
  global const VECTOR(T, 2)* pairs = (global const VECTOR(T, 2)*)at;
  return (T4)(pairs[0], pairs[1]);
}

INLINE void fetch(T4* pieces, Strip from) {
  if (!has_pieces(from)) return;
  if (is_all_inside(from)) {
    EACH_MOVE(from) pieces[move] = load_piece(from, move);
  } else {
    EACH_MOVE(from) pieces[move] = is_inside(from, move) ? load_piece(from, move) : 0;
  }
}

INLINE void stash(local T4* panel, const T4* pieces, Strip from) {
  if (!has_pieces(from)) return;
  const uint pitch = PITCH(from.width);
  EACH_MOVE(from) {
    const uint2 at = piece_place(from, local_id()) + piece_place(from, move * GROUP);
    local T* to = (local T*)panel + at.y * pitch + at.x;
    const T4 piece = pieces[move];
    if (from.piece == 1) *to = piece.x;
    else if (from.along_k) to[0] = piece.x, to[pitch] = piece.y, to[2 * pitch] = piece.z, to[3 * pitch] = piece.w;
    else *(local T4*)to = piece;
  }
}

// A work-item's rows of A and columns of B, at one k.
typedef struct {
  T4 down[ROWS / 4], across[COLUMNS / 4];
} Factors;

INLINE Factors factors_at(local const T4* a_panel, local const T4* b_panel, uint step) {
  Factors factors;
#pragma unroll
  for (uint i = 0; i < ROWS / 4; i++) factors.down[i] = a_panel[step * PITCH(TILE_M) / 4 + i * DOWN];
#pragma unroll
  for (uint j = 0; j < COLUMNS / 4; j++) factors.across[j] = b_panel[step * PITCH(TILE_N) / 4 + j * ACROSS];
  return factors;
}

INLINE void accumulate(T4 sums[ROWS][COLUMNS / 4], Factors factors) {
#pragma unroll
  for (uint i = 0; i < ROWS / 4; i++) {
#pragma unroll
    for (uint j = 0; j < COLUMNS / 4; j++) {
      sums[4 * i + 0][j] += factors.down[i].x * factors.across[j];
      sums[4 * i + 1][j] += factors.down[i].y * factors.across[j];
      sums[4 * i + 2][j] += factors.down[i].z * factors.across[j];
      sums[4 * i + 3][j] += factors.down[i].w * factors.across[j];
    }
  }
}

kernel GROUPED void matmul(PRODUCT_PARAMETERS) {
  local T4 a_panels[2][TILE_K * PITCH(TILE_M) / 4], b_panels[2][TILE_K * PITCH(TILE_N) / 4];

  const Product product = PRODUCT_OF_GROUP;
  const uint2 corner = tile_corner(m, n);
  Strip from_a = STRIP_OF_A(product, corner), from_b = STRIP_OF_B(product, corner);

  // A warp covers a compact patch, PATCH work-items wide, so that it reads few distinct quads of either panel.
  const uint y = local_id() / PATCH % DOWN;
  const uint x = local_id() % PATCH + local_id() / (PATCH * DOWN) * PATCH;

  T4 a_pieces[MOVES(TILE_M, A_PIECE)], b_pieces[MOVES(TILE_N, B_PIECE)];
  fetch(a_pieces, from_a);
  fetch(b_pieces, from_b);

  T4 sums[ROWS][COLUMNS / 4];
#pragma unroll
  for (uint i = 0; i < ROWS * COLUMNS / 4; i++) sums[i % ROWS][i / ROWS] = 0;

  uint turn = 0;
  // Each step is multiplied while the factors of the next are being read, even across a barrier.
  Factors last = {{0}, {0}};
  for (uint at_k = product.first_k; at_k < product.end_k; at_k += TILE_K, turn ^= 1) {
    stash(a_panels[turn], a_pieces, from_a);
    stash(b_panels[turn], b_pieces, from_b);
    barrier(CLK_LOCAL_MEM_FENCE);
    next_panel(&from_a);
    next_panel(&from_b);
    fetch(a_pieces, from_a);
    fetch(b_pieces, from_b);
#pragma unroll
    for (uint step = 0; step < TILE_K; step++) {
      const Factors factors = factors_at(a_panels[turn] + y, b_panels[turn] + x, step);
      accumulate(sums, last);
      last = factors;
    }
  }
  accumulate(sums, last);

  const uint column = corner.y + x * 4;
#pragma unroll
  for (uint i = 0; i < ROWS; i++) {
    const uint row = corner.x + (i / 4 * DOWN + y) * 4 + i % 4;
    T mine[COLUMNS];
#pragma unroll
    for (uint j = 0; j < COLUMNS; j += 4) {
      const T4 quad = sums[i][j / 4];
      mine[j] = quad.x, mine[j + 1] = quad.y, mine[j + 2] = quad.z, mine[j + 3] = quad.w;
    }
    if (row < m && column < n) store_row(PLACE_IN(product, row, column), n - column, mine, COLUMNS, 4, 4 * ACROSS ARGUMENTS);
  }
}
