// A work-group turns one tile of TILE_ROWS by TILE_COLUMNS in local memory, so that it both reads and writes along rows.

kernel GROUPED void transpose(ulong rows, ulong columns, global const T* in, long in_first, long in_per_row,
                              long in_per_column, global T* out, long out_first, long out_per_row, long out_per_column) {
  local T tile[TILE_ROWS][TILE_COLUMNS + 1]; // the extra column spreads each column over the banks
  const uint across = (columns - 1) / TILE_COLUMNS + 1;
  const ulong top = (ulong)((uint)get_group_id(0) / across) * TILE_ROWS;
  const ulong left = (ulong)((uint)get_group_id(0) % across) * TILE_COLUMNS;
  const uint height = min(rows - top, (ulong)TILE_ROWS), width = min(columns - left, (ulong)TILE_COLUMNS);
  in += in_first + (long)top * in_per_row + (long)left * in_per_column;
  out += out_first + (long)left * out_per_row + (long)top * out_per_column;

#pragma unroll 16
  for (uint done = 0; done < TILE_ROWS * TILE_COLUMNS; done += GROUP) {
    const uint row = (done + local_id()) / TILE_COLUMNS, column = (done + local_id()) % TILE_COLUMNS;
    tile[row][column] = row < height && column < width ? in[row * in_per_row + column * in_per_column] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 16
  for (uint done = 0; done < TILE_ROWS * TILE_COLUMNS; done += GROUP) {
    const uint row = (done + local_id()) % TILE_ROWS, column = (done + local_id()) / TILE_ROWS;
    if (row < height && column < width) out[column * out_per_row + row * out_per_column] = tile[row][column];
  }
}
