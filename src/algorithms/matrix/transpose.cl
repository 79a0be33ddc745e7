// A work-group turns one tile of TILE_ROWS by TILE_COLUMNS in local memory, so that it both reads and writes along rows.

kernel GROUPED void transpose(ulong rows, ulong columns, global const T* in, global T* out) {
  local T tile[TILE_ROWS][TILE_COLUMNS + 1]; // the extra column spreads each column over the banks
  const uint across = (columns - 1) / TILE_COLUMNS + 1;
  const ulong top = (ulong)((uint)get_group_id(0) / across) * TILE_ROWS;
  const ulong left = (ulong)((uint)get_group_id(0) % across) * TILE_COLUMNS;
  const uint height = min(rows - top, (ulong)TILE_ROWS), width = min(columns - left, (ulong)TILE_COLUMNS);
  in += top * columns + left;
  out += left * rows + top;

#pragma unroll 16
  for (uint done = 0; done < TILE_ROWS * TILE_COLUMNS; done += GROUP) {
    const uint row = (done + local_id()) / TILE_COLUMNS, column = (done + local_id()) % TILE_COLUMNS;
    tile[row][column] = row < height && column < width ? in[row * columns + column] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 16
  for (uint done = 0; done < TILE_ROWS * TILE_COLUMNS; done += GROUP) {
    const uint row = (done + local_id()) % TILE_ROWS, column = (done + local_id()) / TILE_ROWS;
    if (row < height && column < width) out[column * rows + row] = tile[row][column];
  }
}
