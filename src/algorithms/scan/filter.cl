// Copies, in order, each in0[i] whose element(i) is 1. T counts, so a tile's carry is where its output starts.

#if GROUP == 1

kernel GROUPED void filter(ulong n, CARRIES carries, global OUT* out, global uint* slots, uint slot PARAMETERS) {
  local CarryMemory memory;
  const ulong start = tile_start(get_group_id(0));
  ulong end = start + tile_length(get_group_id(0), n);
  T next = carry_in(carries, 0, &memory, n, 0 ARGUMENTS);

  // Storing every item, and moving on only past those that stay, leaves no branch to mispredict.
  // The tile must then end on one that stays, or the last store would land in the next tile's output.
  while (end > start && !element(end - 1 ARGUMENTS)) end--;
  for (ulong i = start; i < end; i++) {
    const T stays = element(i ARGUMENTS);
    out[next] = in0[i];
    next += stays;
  }
  if (get_group_id(0) == get_num_groups(0) - 1) deliver(slots, slot, next);
}

#else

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
kernel GROUPED void filter(ulong n, CARRIES carries, global OUT* out, global uint* slots, uint slot PARAMETERS) {
  local CarryMemory memory;
  local uint votes[GROUP], row_starts[GROUP];
  const ulong start = tile_start(get_group_id(0)) + local_id();
  const uint length = tile_length(get_group_id(0), n);

  OUT items[ITEMS];
  uint stays = 0;
  if (length == TILE) {
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      items[item] = in0[start + item * GROUP];
      stays |= element(start + item * GROUP ARGUMENTS) << item;
    }
  } else {
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      if (local_id() + item * GROUP >= length) continue;
      items[item] = in0[start + item * GROUP];
      stays |= element(start + item * GROUP ARGUMENTS) << item;
    }
  }

#if !PTX
  votes[local_id()] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    local uint* row = votes + item * WARPS + warp_id();
#if PTX
    *row = ballot(stays & 1u << item);
#else
    if (stays & 1u << item) atomic_or(row, 1u << lane_id());
#endif
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const Scanned rows = group_scan(local_id() < ITEMS * WARPS ? popcount(votes[local_id()]) : 0, 0, memory.scratch);
  row_starts[local_id()] = rows.before;
  const T carry = carry_in(carries, rows.total, &memory, n, 0 ARGUMENTS);
  barrier(CLK_LOCAL_MEM_FENCE);

  out += carry;
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    const uint row = item * WARPS + warp_id();
    const uint to = row_starts[row] + popcount(votes[row] & lanes_below());
    if (stays & 1u << item) out[to] = items[item];
  }
  if (get_group_id(0) == get_num_groups(0) - 1 && local_id() == 0) deliver(slots, slot, carry + rows.total);
}

#endif
