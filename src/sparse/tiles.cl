// Shares a matrix among work-groups by its merge path (Merrill and Garland, 2016). The path is every row's entries, each
// row followed by a mark for its end. A tile is TILE steps of it, so tiles are equal work, whatever the rows are like.
// `tiles` has the row in which each starts.
//
// Nothing stops a caller from writing to a matrix's offsets, so every index that comes from them is clamped.

#define PATH_PARAMETERS uint rows, uint entries, global const uint* offsets, global const uint* tiles
#define PATH_ARGUMENTS rows, entries, offsets, tiles

// A part of the path. The rows from `first_row` up to `last_row` end in it, and `last_row` goes on after it.
typedef struct {
  uint first_row, last_row;
  uint start, end; // its entries
} Stretch;

// The row that the path is in after so many steps, which is known to be from `low` to `high`.
INLINE uint row_after(uint steps, uint low, uint high, global const uint* offsets) {
  while (low < high) {
    const uint middle = low + (high - low) / 2;
    if (offsets[middle + 1] + middle < steps) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The steps before a tile, and `more`, as far as the path goes.
INLINE uint steps_to(uint tile, uint more, PATH_PARAMETERS) { return min((ulong)tile * TILE + more, (ulong)rows + entries); }

INLINE Stretch stretch_between(uint from, uint first_row, uint to, uint last_row, uint entries) {
  const uint start = min(from - first_row, entries);
  return (Stretch){first_row, last_row, start, clamp(to - last_row, start, min(start + TILE, entries))};
}

INLINE Stretch tile_at(uint tile, PATH_PARAMETERS) {
  const uint from = steps_to(tile, 0, PATH_ARGUMENTS), to = steps_to(tile, TILE, PATH_ARGUMENTS);
  return stretch_between(from, tiles[tile], to, tiles[tile + 1], entries);
}

// Where the entries that a stretch has of one of its rows start. Those of the next row start where they end.
INLINE uint start_in(Stretch stretch, uint row, global const uint* offsets) {
  return row > stretch.last_row ? stretch.end : clamp(offsets[row], stretch.start, stretch.end);
}
