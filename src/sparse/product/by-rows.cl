// A matrix times a dense one whose rows are `packs` of the type PACK. A work-group takes a tile, and LANES of those packs.
// Each team of LANES work-items goes through an equal part of the tile, row by row. On a CPU that is one work-item, and
// it serves for a vector too.

#define TEAMS (GROUP / LANES)

// Oclgrind cannot inline a function whose parameters are `restrict`.
#define ENTRY_PARAMETERS uint last_column, global const uint* columns, global const VALUE* values
#define ENTRY_ARGUMENTS last_column, columns, values

#define TERM(at) ((T)values[at] * x[(size_t)min(columns[at], last_column) * packs])

INLINE PACK sum_between(size_t at, size_t end, global const PACK* x, uint packs, ENTRY_PARAMETERS) {
  PACK sum = 0;
  // Four at a time, so that neither their loads nor their additions wait for each other.
  for (; at + 4 <= end; at += 4) sum += (TERM(at) + TERM(at + 1)) + (TERM(at + 2) + TERM(at + 3));
  for (; at < end; at++) sum += TERM(at);
  return sum;
}

INLINE Stretch part_of(uint index, uint team, PATH_PARAMETERS) {
  const Stretch tile = tile_at(index, PATH_ARGUMENTS);
  if (TEAMS == 1) return tile;
  const uint from = steps_to(index, team * (TILE / TEAMS), PATH_ARGUMENTS);
  const uint to = steps_to(index, (team + 1) * (TILE / TEAMS), PATH_ARGUMENTS);
  const uint first_row = row_after(from, tile.first_row, tile.last_row, offsets);
  return stretch_between(from, first_row, to, row_after(to, tile.first_row, tile.last_row, offsets), entries);
}

kernel GROUPED void multiply(PRODUCT_PARAMETERS, uint given_packs) {
  const uint packs = IS_NARROW ? 1 : given_packs, blocks = (packs + LANES - 1) / LANES;
  const uint tile = get_group_id(0) / blocks, team = local_id() / LANES;
  const uint pack = get_group_id(0) % blocks * LANES + local_id() % LANES;
  const Stretch part = part_of(tile, team, PATH_ARGUMENTS);
  const bool ends_a_row = part.first_row < part.last_row;

  // The first row may have begun in earlier parts, and the last goes on.
  PACK head = 0, tail = 0;
  if (pack < packs) {
    uint at = part.start;
    for (uint row = part.first_row; row < part.last_row; row++) {
      const uint end = clamp(offsets[row + 1], at, part.end);
      const PACK sum = sum_between(at, end, x + pack, packs, ENTRY_ARGUMENTS);
      if (TEAMS > 1 && row == part.first_row) head = sum;
      else y[(size_t)row * packs + pack] = sum;
      at = end;
    }
    tail = sum_between(at, part.end, x + pack, packs, ENTRY_ARGUMENTS);
  }

#if TEAMS > 1
  local PACK tails[GROUP];
  local uint last_rows[TEAMS];
  tails[local_id()] = tail;
  if (local_id() % LANES == 0) last_rows[team] = part.last_row;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (ends_a_row || team == TEAMS - 1) {
    for (uint back = 1; back <= team && last_rows[team - back] == part.first_row; back++) head += tails[local_id() - back * LANES];
  }
  if (!ends_a_row) tail += head;
  else if (pack < packs) y[(size_t)part.first_row * packs + pack] = head;
#endif
  if (team == TEAMS - 1 && pack < packs) carries[(size_t)tile * packs + pack] = tail;
}
