// Copies, in order, the Record at each place where element() holds. T counts, so a tile's carry is where its output
// starts. The outputs are evenly spaced, so further() reaches any place in them.

#define SEQUENCE ((Sequence){count, count, 0})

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

kernel GROUPED void total_tiles(INDEX count, global ulong* carries PARAMETERS) {
  ((global T*)carries)[get_group_id(0)] = fold_tile(get_group_id(0), SEQUENCE ARGUMENTS);
}

kernel GROUPED void filter(INDEX count, global ulong* carries, global uint* slots, uint slot PARAMETERS) {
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

// Bit k says whether this work-item's item k stays. Its items are GROUP apart, so that loads are coalesced.
INLINE uint my_votes(INDEX count PARAMETERS) {
  const INDEX first = tile_start(get_group_id(0)) + local_id();
  uint stays = 0;
  if (is_straight(count ARGUMENTS)) {
    const Place place = place_of(first ARGUMENTS);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) stays |= (uint)element(further(place, item * GROUP ARGUMENTS) ARGUMENTS) << item;
  } else {
    for (uint item = 0; item < ITEMS && first + item * GROUP < count; item++) {
      stays |= (uint)element(place_of(first + item * GROUP ARGUMENTS) ARGUMENTS) << item;
    }
  }
  return stays;
}

#if !LOOK_BACK
kernel GROUPED void total_tiles(INDEX count, global ulong* carries PARAMETERS) {
  local T scratch[GROUP];
  const T total = group_scan(popcount(my_votes(count ARGUMENTS)), 0, scratch ARGUMENTS).total;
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

// Lists where in the tile the elements that stay are, and gives their number.
INLINE uint list_kept(local ushort* kept, uint stays, local Rows* rows, local T* scratch PARAMETERS) {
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

  const Scanned counts = group_scan(local_id() < ITEMS * WARPS ? popcount(rows->votes[local_id()]) : 0, 0, scratch ARGUMENTS);
  rows->starts[local_id()] = counts.before;
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    const uint row = item * WARPS + warp_id();
    if (stays & 1u << item) kept[rows->starts[row] + popcount(rows->votes[row] & lanes_below())] = local_id() + item * GROUP;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return counts.total;
}

kernel GROUPED void filter(INDEX count, global ulong* carries, global uint* slots, uint slot PARAMETERS) {
  local CarryMemory memory;
  local Rows rows;
  local ushort kept[TILE];
  const uint total = list_kept(kept, my_votes(count ARGUMENTS), &rows, memory.scratch ARGUMENTS);
  const T carry = carry_in(carries, total, &memory, SEQUENCE ARGUMENTS);

  // The compiler cannot move a load ahead of a store, so BATCH of them come first.
  for (uint first = local_id(); first < total; first += BATCH * GROUP) {
    Record records[BATCH];
#pragma unroll
    for (uint k = 0; k < BATCH; k++) {
      const INDEX column = tile_start(get_group_id(0)) + kept[min(first + k * GROUP, total - 1)];
      records[k] = load_record(place_of(column ARGUMENTS), column);
    }
    const Place to = further(at_row(0 ARGUMENTS), carry + first ARGUMENTS);
#pragma unroll
    for (uint k = 0; k < BATCH; k++) {
      if (first + k * GROUP < total) store_record(further(to, k * GROUP ARGUMENTS), records[k]);
    }
  }
  deliver_count(slots, slot, carry + total);
}

#endif
