// Copies, in order, the columns' elements at each place where element() holds. T counts, so a tile's carry is where its
// output starts. The outputs are evenly spaced, so further() reaches any place in them.
//
// A group reads one narrow column, the Staged one, along with the condition, and gathers it in local memory while it
// waits for its carry. The other columns make up a Record, which is read only where it stays.

#define FILTER_PARAMETERS INDEX count, global ulong* carries, uint epoch
#define SEQUENCE ((Sequence){count, count, 0, epoch})

INLINE T fold_tile(uint tile, Sequence sequence PARAMETERS) {
  const INDEX end = tile_start(tile) + tile_length(tile, sequence.count);
  uint total = 0;
  for (INDEX column = tile_start(tile); column < end;) {
    const Place line = place_of(column ARGUMENTS);
    const uint length = left_in_line(column, end ARGUMENTS);
    for (uint step = 0; step < length; step++) total += element(further(line, step ARGUMENTS) ARGUMENTS);
    column += length;
  }
  return total;
}

// The last tile knows how many stay. Only a call's last launch has `slots`.
INLINE void deliver_count(global uint* slots, uint slot, T count) {
  if (slots && get_group_id(0) == get_num_groups(0) - 1 && local_id() == 0) deliver(slots, slot, count);
}

#if GROUP == 1

kernel GROUPED void total_tiles(FILTER_PARAMETERS PARAMETERS) {
  ((global T*)carries)[get_group_id(0)] = fold_tile(get_group_id(0), SEQUENCE ARGUMENTS);
}

kernel GROUPED void filter(FILTER_PARAMETERS, global uint* slots, uint slot PARAMETERS) {
  const Place origin = at_row(0 ARGUMENTS);
  INDEX column = tile_start(get_group_id(0)), end = column + tile_length(get_group_id(0), count);
  INDEX next = carry_in(carries, 0, 0, SEQUENCE ARGUMENTS);

  // Storing every record, and moving on only past those that stay, leaves no branch to mispredict.
  // The tile must then end on one that stays, or the last store would land in the next tile's output.
  while (end > column && !element(place_of(end - 1 ARGUMENTS) ARGUMENTS)) end--;
  while (column < end) {
    const Place line = place_of(column ARGUMENTS);
    const uint length = left_in_line(column, end ARGUMENTS);
    for (uint step = 0; step < length; step++) {
      const Place place = further(line, step ARGUMENTS);
      const bool stays = element(place ARGUMENTS);
      store_record(further(origin, next ARGUMENTS), load_record(place, column + step));
      next += stays;
    }
    column += length;
  }
  deliver_count(slots, slot, next);
}

#else

// Loads this work-item's items, which are GROUP apart so that loads are coalesced. Bit k of the result says whether
// item k stays.
INLINE uint load_items(Staged* items, INDEX count PARAMETERS) {
  const INDEX first = tile_start(get_group_id(0)) + local_id();
  uint stays = 0;
  if (is_straight(count ARGUMENTS)) {
    const Place start = place_of(first ARGUMENTS);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const Place place = further(start, item * GROUP ARGUMENTS);
      items[item] = load_staged(place, first + item * GROUP);
      stays |= (uint)element(place ARGUMENTS) << item;
    }
  } else {
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      if (first + item * GROUP >= count) continue;
      const Place place = place_of(first + item * GROUP ARGUMENTS);
      items[item] = load_staged(place, first + item * GROUP);
      stays |= (uint)element(place ARGUMENTS) << item;
    }
  }
  return stays;
}

#if !LOOK_BACK
kernel GROUPED void total_tiles(FILTER_PARAMETERS PARAMETERS) {
  local T scratch[GROUP];
  Staged unused[ITEMS];
  const T total = group_scan(popcount(load_items(unused, count ARGUMENTS)), 0, scratch ARGUMENTS).total;
  if (local_id() == 0) ((global T*)carries)[get_group_id(0)] = total;
}
#endif

#if PTX
// Bit k of the result is the vote of lane k.
INLINE uint ballot(bool vote) {
  uint votes;
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                   : "=r"(votes)
                   : "r"((uint)vote));
  return votes;
}
#endif

// A row is WARP neighbours, and its votes are one word. ITEMS is at most WARP, so a work-item can count each row.
typedef struct {
  uint votes[GROUP], starts[GROUP];
} Rows;

// Fills in `rows`, and gives the number of the tile's elements that stay.
INLINE uint count_rows(local Rows* rows, uint stays, local T* scratch PARAMETERS) {
#if !PTX
  rows->votes[local_id()] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    local uint* votes = rows->votes + item * WARPS + warp_id();
#if PTX
    *votes = ballot(stays & 1u << item);
#else
    if (stays & 1u << item) atomic_or(votes, 1u << lane_id());
#endif
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint in_my_row = local_id() < ITEMS * WARPS ? popcount(rows->votes[local_id()]) : 0;
  const Scanned counts = group_scan(in_my_row, 0, scratch ARGUMENTS);
  rows->starts[local_id()] = counts.before;
  barrier(CLK_LOCAL_MEM_FENCE);
  return counts.total;
}

// How many of the tile's elements before this work-item's `item` stay.
INLINE uint rank_of(local const Rows* rows, uint item) {
  const uint row = item * WARPS + warp_id();
  return rows->starts[row] + popcount(rows->votes[row] & lanes_below());
}

// The compiler cannot move a load ahead of a store, so BATCH of them come first.
INLINE void move_records(Place to, uint stays, local const Rows* rows PARAMETERS) {
  for (uint first = 0; first < ITEMS; first += BATCH, stays >>= BATCH) {
    Record records[BATCH];
#pragma unroll
    for (uint k = 0; k < BATCH; k++) {
      const INDEX column = tile_start(get_group_id(0)) + local_id() + (first + k) * GROUP;
      if (stays & 1u << k) records[k] = load_record(place_of(column ARGUMENTS), column);
    }
#pragma unroll
    for (uint k = 0; k < BATCH; k++) {
      if (stays & 1u << k) store_record(further(to, rank_of(rows, first + k) ARGUMENTS), records[k]);
    }
  }
}

kernel GROUPED void filter(FILTER_PARAMETERS, global uint* slots, uint slot PARAMETERS) {
  local CarryMemory memory;
  local Rows rows;
  local Staged staged[TILE];
  Staged items[ITEMS];
  const uint stays = load_items(items, count ARGUMENTS);
  const uint total = count_rows(&rows, stays, memory.scratch ARGUMENTS);
  announce(carries, total, SEQUENCE);
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    if (stays & 1u << item) staged[rank_of(&rows, item)] = items[item];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const T carry = carry_in(carries, total, &memory, SEQUENCE ARGUMENTS);
  deliver_count(slots, slot, carry + total);
  const Place to = further(at_row(0 ARGUMENTS), carry ARGUMENTS);
#pragma unroll 4
  for (uint rank = local_id(); rank < total; rank += GROUP) store_staged(further(to, rank ARGUMENTS), staged[rank]);
#if HAS_RECORD
  move_records(to, stays, &rows ARGUMENTS);
#endif
}

#endif
