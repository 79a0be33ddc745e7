// For `run` rows, the sum of the products of each pair of columns. The columns make BLOCKS blocks of SIDE. A work-item
// has the sums for one pair of blocks, and by symmetry only PAIRS of those are needed. That many work-items are a team.
// Rows come to local memory a panel at a time, and each of TEAMS teams takes STEPS of them.

#define WIDE (BLOCKS * SIDE)
#define PANEL_ROWS (TEAMS * STEPS)
// A work-item loads from one column, in every LOADERS-th row.
#define LOADERS (GROUP / WIDE)
#define LOADS ((PANEL_ROWS + LOADERS - 1) / LOADERS)

#define EACH(index, count) _Pragma("unroll") for (uint index = 0; index < count; index++)
typedef VECTOR(T, 4) Four;

// A block's columns come in fours, and each lies beside those of the next block, in other banks of local memory.
INLINE uint column_of(uint block, uint k) { return (k / 4 * BLOCKS + block) * 4 + k % 4; }

INLINE void load_block(T* values, local const Four* row, uint block) {
  EACH(k, SIDE / 4) {
    const Four four = row[k * BLOCKS + block];
    values[4 * k] = four.x, values[4 * k + 1] = four.y, values[4 * k + 2] = four.z, values[4 * k + 3] = four.w;
  }
}

INLINE uint2 blocks_of(uint pair) {
  uint first = 0;
  while (pair > first) pair -= ++first;
  return (uint2)(first, pair);
}

#define MY_COLUMN (local_id() % WIDE)
#define MY_ROW(load) (local_id() / WIDE + (load) * LOADERS)
#define PLACE(row) at_column(at_row(row ARGUMENTS), min(MY_COLUMN, columns - 1) ARGUMENTS)

INLINE void fetch(ELEMENT* fetched, INDEX top, INDEX end, uint columns PARAMETERS) {
  EACH(load, LOADS) fetched[load] = element(PLACE(min(top + MY_ROW(load), end - 1)) ARGUMENTS);
}

// Beyond the matrix's edges, the panel has zeros.
INLINE void fill_panel(local T* panel, const ELEMENT* fetched, INDEX rows_left, uint columns PARAMETERS) {
  const uint height = MY_COLUMN < columns ? min(rows_left, (INDEX)PANEL_ROWS) : 0;
  if (MY_ROW(0) >= LOADERS) return;
  EACH(load, LOADS) {
    const T value = results_at(PLACE(0), fetched[load] ARGUMENTS).out0;
    if (MY_ROW(load) < PANEL_ROWS) panel[MY_ROW(load) * WIDE + MY_COLUMN] = MY_ROW(load) < height ? value : 0;
  }
}

kernel GROUPED void gram(INDEX rows, uint columns, INDEX run, global T* partials PARAMETERS) {
  local Four fours[(PANEL_ROWS * WIDE > GROUP * SIDE ? PANEL_ROWS * WIDE : GROUP * SIDE) / 4];
  local T* panel = (local T*)fours;
  const uint team = local_id() / PAIRS;
  const uint2 mine = blocks_of(local_id() % PAIRS);
  T sums[SIDE][SIDE];
  EACH(i, SIDE) EACH(j, SIDE) sums[i][j] = 0;

  const INDEX start = get_group_id(0) * run, end = min(start + run, rows);
  ELEMENT fetched[LOADS];
  fetch(fetched, start, end, columns ARGUMENTS);
  for (INDEX top = start; top < end; top += PANEL_ROWS) {
    fill_panel(panel, fetched, end - top, columns ARGUMENTS);
    barrier(CLK_LOCAL_MEM_FENCE);
    // The next panel is on its way while this one is multiplied.
    fetch(fetched, top + PANEL_ROWS, end, columns ARGUMENTS);
    for (uint step = 0; step < STEPS && team < TEAMS; step++) {
      local const Four* row = fours + (step * TEAMS + team) * (WIDE / 4);
      T left[SIDE], right[SIDE];
      load_block(left, row, mine.x);
      load_block(right, row, mine.y);
      EACH(i, SIDE) EACH(j, SIDE) sums[i][j] += left[i] * right[j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  // The teams' sums are added up, one row of each block at a time.
  global T* own = partials + get_group_id(0) * columns * columns;
  EACH(i, SIDE) {
    EACH(j, SIDE) panel[local_id() * SIDE + j] = sums[i][j];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint cell = local_id(); cell < PAIRS * SIDE; cell += GROUP) {
      T sum = 0;
      for (uint other = 0; other < TEAMS; other++) sum += panel[other * PAIRS * SIDE + cell];
      const uint2 blocks = blocks_of(cell / SIDE);
      const uint a = column_of(blocks.x, i), b = column_of(blocks.y, cell % SIDE);
      const bool is_mine = a < columns && b < columns && (blocks.x != blocks.y || a >= b);
      if (is_mine) own[a * columns + b] = own[b * columns + a] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
