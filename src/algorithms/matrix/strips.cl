// What the tiled kernels share. A work-group makes TILE_M by TILE_N of C from a strip of A and a strip of B. It brings
// those into local memory one panel at a time, TILE_K deep, and each work-item moves a few pieces of each panel.

// Tiles are made in bands of this many rows of them, so that the groups that run at once share much in the cache.
#define BAND_ROWS 8

// The top and the left of this group's tile.
INLINE uint2 tile_corner(uint m, uint n) {
  const uint down = (m - 1) / TILE_M + 1, across = (n - 1) / TILE_N + 1;
  const uint tile = (uint)get_group_id(0) % (down * across);
  const uint band = tile / across / BAND_ROWS * BAND_ROWS, height = min(down - band, (uint)BAND_ROWS);
  const uint in_band = tile - band * across;
  return (uint2)((band + in_band % height) * TILE_M, in_band / height * TILE_N);
}

#define PRODUCT_OF_GROUP PRODUCT_AT((uint)get_group_id(0) / (((m - 1) / TILE_M + 1) * ((n - 1) / TILE_N + 1)))

typedef struct {
  uint width;   // of a panel
  bool along_k; // neighbours in memory are neighbours in k
  uint piece;   // how many of them move as one; a piece is aligned, and never crosses the matrix's edge
  // These three are measured from the work-item's first piece of the next panel.
  Operand matrix;
  int sides_left, k_left;
} Strip;

#define PIECES(width, piece) ((width) * TILE_K / (piece))
// How many of them each work-item moves.
#define MOVES(width, piece) ((PIECES(width, piece) + GROUP - 1) / GROUP)
#define EACH_MOVE(strip) _Pragma("unroll") for (uint move = 0; move < MOVES((strip).width, (strip).piece); move++)

// Where in a panel a piece starts, as (side, k). All sizes are powers of two, so the place of the piece
// `move * GROUP + local_id()` is the sum of the places of those two terms.
INLINE uint2 piece_place(Strip strip, uint index) {
  const uint per_line = (strip.along_k ? TILE_K : strip.width) / strip.piece;
  const uint line = index / per_line, within = index % per_line * strip.piece;
  return strip.along_k ? (uint2)(line, within) : (uint2)(within, line);
}

// A small panel has fewer pieces than the group has work-items.
INLINE bool has_pieces(Strip strip) {
  return PIECES(strip.width, strip.piece) >= GROUP || local_id() < PIECES(strip.width, strip.piece);
}

INLINE Strip strip_of(Operand matrix, uint first_side, Product product, uint width, bool along_k, uint piece) {
  Strip strip = {width, along_k, piece, matrix, 0, 0};
  const uint2 mine = piece_place(strip, local_id()) + (uint2)(first_side, product.first_k);
  strip.matrix.first = address_of(matrix, mine.x, mine.y);
  strip.sides_left = matrix.sides - mine.x;
  strip.k_left = product.end_k - mine.y;
  return strip;
}

#define STRIP_OF_A(product, corner) strip_of(product.a, corner.x, product, TILE_M, A_ALONG_K, A_PIECE)
#define STRIP_OF_B(product, corner) strip_of(product.b, corner.y, product, TILE_N, B_ALONG_K, B_PIECE)

INLINE global const uchar* source_of(Strip strip, uint move) {
  const uint2 at = piece_place(strip, move * GROUP);
  return address_of(strip.matrix, at.x, at.y);
}

// Beyond the matrix's edges a panel has zeros.
INLINE bool is_inside(Strip strip, uint move) {
  const uint2 at = piece_place(strip, move * GROUP);
  return (int)at.x < strip.sides_left && (int)at.y < strip.k_left;
}

// If the last piece is inside then all are, and need no check each.
INLINE bool is_all_inside(Strip strip) { return is_inside(strip, MOVES(strip.width, strip.piece) - 1); }

INLINE void next_panel(Strip* strip) {
  strip->matrix.first = address_of(strip->matrix, 0, TILE_K);
  strip->k_left -= TILE_K;
}

// Stores a work-item's `count` sums of one row, of which `left` columns remain from `first` on. They come in pieces of
// neighbours, which start `apart` columns from each other.
INLINE void store_row(Place first, uint left, const T* sums, uint count, uint piece, uint apart PARAMETERS) {
#define EACH_PACK _Pragma("unroll") for (uint at = 0; at < count; at += PACK)
#define COLUMN(at) ((at) / piece * apart + (at) % piece)
#if EPILOGUE_LOADS
  // An output may be an input, so the compiler cannot move a load ahead of a store. Here they all come first.
  if (COLUMN(count - 1) < left) {
    Results results[COLUMNS];
    EACH_PACK results_of_pack(results + at, further(first, COLUMN(at) ARGUMENTS), sums + at ARGUMENTS);
    EACH_PACK put_pack(further(first, COLUMN(at) ARGUMENTS), results + at);
    return;
  }
#endif
  EACH_PACK if (COLUMN(at) < left) store_pack(further(first, COLUMN(at) ARGUMENTS), sums + at ARGUMENTS);
}
