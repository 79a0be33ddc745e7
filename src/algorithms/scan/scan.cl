// Running totals under combine(), which need not commute. The carry joins each result last, so that a large
// one does not swallow small floats one at a time.

kernel GROUPED void scan(ulong n, T identity, int exclusive, CARRIES carries, global T* out PARAMETERS) {
  local CarryMemory memory;
  const ulong start = tile_start(get_group_id(0));
  const uint length = tile_length(get_group_id(0), n);

#if GROUP == 1
  const T carry = carry_in(carries, identity, &memory, n, identity ARGUMENTS);
  T running = identity;
  for (uint slot = 0; slot < length; slot++) {
    const T next = combine(running, element(start + slot ARGUMENTS));
    out[start + slot] = combine(carry, exclusive ? running : next);
    running = next;
  }
#else
  local T staged[TILE];
  const Scanned tile = group_scan(stage_tile(staged, n, identity ARGUMENTS), identity, memory.scratch);
  const T carry = carry_in(carries, tile.total, &memory, n, identity ARGUMENTS);

  local T* mine = staged + local_id() * ITEMS;
  T running = tile.before;
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    const T next = combine(running, mine[item]);
    mine[item] = combine(carry, exclusive ? running : next);
    running = next;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  out += start + local_id();
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    if (local_id() + item * GROUP < length) out[item * GROUP] = staged[local_id() + item * GROUP];
  }
#endif
}
