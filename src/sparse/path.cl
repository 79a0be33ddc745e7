// What follows from a matrix's offsets alone.

kernel GROUPED void find_tiles(PATH_PARAMETERS, uint count, global uint* found) {
  const uint tile = get_global_id(0);
  if (tile < count) found[tile] = row_after(steps_to(tile, 0, PATH_ARGUMENTS), 0, rows, offsets);
}

// Gives each entry's row.
kernel GROUPED void find_rows(PATH_PARAMETERS, global uint* found) {
  const Stretch tile = tile_at(get_group_id(0), PATH_ARGUMENTS);
#if GROUP == 1
  for (uint row = tile.first_row, at = tile.start; row <= tile.last_row; row++) {
    for (const uint end = start_in(tile, row + 1, offsets); at < end; at++) found[at] = row;
  }
#else
  for (uint at = tile.start + local_id(); at < tile.end; at += GROUP) {
    uint low = tile.first_row, high = tile.last_row;
    while (low < high) {
      const uint middle = low + (high - low) / 2;
      if (offsets[middle + 1] <= at) low = middle + 1;
      else high = middle;
    }
    found[at] = low;
  }
#endif
}
