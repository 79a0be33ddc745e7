// A stable radix sort of each row, with one pass for each byte of rank_of(key). A row of n keys is cut into `runs`
// of `run_length`, one for each work-group. `scatter` moves a run's keys, and learns from `table` where those of each
// digit go. The table is filled in one of two ways:
//
// - Before every pass, count_digits counts by row, digit and run, and a scan adds up the counts.
// - With LOOK_BACK, count_digits runs once and counts the digits of all passes by row. The runs, of one tile each, then
//   tell each other their counts as they go (onesweep.cl), which saves reading the keys twice in every pass.

#if GROUP == 1

#define BLOCK 256

kernel GROUPED void count_digits(PASS_PARAMETERS) {
  const Run run = own_run(PASS_ARGUMENTS);
  uint counts[RADIX] = {0};
  for (uint done = 0, count; done < run.length; done += count) {
    // In a loop of its own, finding the digits fills vectors.
    uchar digits[BLOCK];
    count = min(run.length - done, (uint)BLOCK);
    for (uint i = 0; i < count; i++) digits[i] = digit_of(AT(run.keys, (long)run.start + done + i), pass);
    for (uint i = 0; i < count; i++) counts[digits[i]]++;
  }
  for (uint digit = 0; digit < RADIX; digit++) table[table_index(&run, runs, digit)] = counts[digit];
}

kernel GROUPED void scatter(PASS_PARAMETERS) {
  const Run run = own_run(PASS_ARGUMENTS);
  uint next[RADIX];
  for (uint digit = 0; digit < RADIX; digit++) next[digit] = table[table_index(&run, runs, digit)] - run.row * n;
  for (long column = run.start; column < run.start + run.length; column++) {
    const KEY key = AT(run.keys, column);
    const uint to = next[digit_of(key, pass)]++;
    if (!WITH_VALUES || !drops_keys) AT(run.sorted_keys, to) = key;
    if (WITH_VALUES) AT(run.sorted_values, to) = makes_indices ? column : AT(run.values, column);
  }
}

#else

#define PASSES_COUNTED (LOOK_BACK ? PASSES : 1)

INLINE void count_key(KEY key, uint first_pass, local uint* counts) {
#pragma unroll
  for (uint pass = 0; pass < PASSES_COUNTED; pass++) {
    atomic_inc(counts + pass * RADIX + digit_of(key, LOOK_BACK ? pass : first_pass));
  }
}

kernel GROUPED void count_digits(PASS_PARAMETERS) {
  local uint counts[PASSES_COUNTED * RADIX];
  for (uint i = local_id(); i < PASSES_COUNTED * RADIX; i += GROUP) counts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const Run run = own_run(PASS_ARGUMENTS);
  uint done = 0;
  for (; run.length - done >= TILE; done += TILE) {
    const long first = run.start + done + local_id();
    KEY loaded[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) loaded[item] = AT(run.keys, first + item * GROUP);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) count_key(loaded[item], pass, counts);
  }
#pragma unroll 4
  for (uint i = done + local_id(); i < run.length; i += GROUP) count_key(AT(run.keys, run.start + i), pass, counts);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint i = local_id(); i < PASSES_COUNTED * RADIX; i += GROUP) {
#if LOOK_BACK
    atomic_add(totals_of(table, run.row, 0) + i, counts[i]);
#else
    table[table_index(&run, runs, i)] = counts[i];
#endif
  }
}

// peers_of gives the lanes of the warp that hold this digit, a bit for each.
#if PTX

INLINE void sync_warp(void) { __asm__ volatile("bar.warp.sync -1;" : : : "memory"); }

// A vote on each bit costs the same for any keys, where the atomics below queue up if many digits are equal.
INLINE uint peers_of(uint digit, local uint* masks) {
  uint peers = ~0u;
#pragma unroll
  for (uint bit = 1; bit < RADIX; bit *= 2) {
    uint agreeing;
    __asm__ volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0;"
                     "  vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                     : "=r"(agreeing)
                     : "r"(digit & bit));
    peers &= agreeing;
  }
  return peers;
}

#else

INLINE void sync_warp(void) { barrier(CLK_LOCAL_MEM_FENCE); }

INLINE uint peers_of(uint digit, local uint* masks) {
  atomic_or(masks + digit, 1u << lane_id());
  sync_warp();
  return masks[digit];
}

#endif

// The slot for this lane's key, where `next` has the warp's next free slot for each digit. Lower lanes come first.
// `masks` is all zero between calls.
INLINE uint take_slot(uint digit, local uint* next, local uint* masks) {
  const uint peers = peers_of(digit, masks);
  const uint slot = next[digit] + popcount(peers & lanes_below());
  sync_warp();
  if (peers >> lane_id() == 1) { // the last of the peers
    next[digit] = slot + 1;
    if (!PTX) masks[digit] = 0;
  }
  sync_warp();
  return slot;
}

// Each work-item keeps the books of this many neighbouring digits.
#define DIGITS (RADIX / GROUP)
#define FOR_OWN_DIGITS for (uint own = 0, digit = local_id() * DIGITS; own < DIGITS; own++, digit++)

// Each tile is first sorted into the slots of local memory, so that the keys of a digit leave in one coalesced stretch.
kernel GROUPED void scatter(PASS_PARAMETERS) {
  local union {
    T scratch[GROUP];
    KEY keys[TILE];
    VALUE values[WITH_VALUES ? TILE : 1];
  } staged;
  local uint counts[WARPS][RADIX], masks[PTX ? 1 : WARPS][RADIX];
  local uint slot_to_column[RADIX]; // what to add to a slot, by its key's digit

  const Run run = own_run(PASS_ARGUMENTS);
  const uint first = warp_id() * WARP * ITEMS + lane_id(); // a warp takes ITEMS neighbouring stretches of WARP keys

  uint next_column[DIGITS];
#if !LOOK_BACK
  FOR_OWN_DIGITS next_column[own] = table[table_index(&run, runs, digit)] - run.row * n;
#endif
#if !PTX
  for (uint warp = 0; warp < WARPS; warp++) FOR_OWN_DIGITS masks[warp][digit] = 0;
#endif

  const uint tiles = LOOK_BACK ? 1 : (run.length - 1) / TILE + 1;
  for (uint tile = 0; tile < tiles; tile++) {
    const uint start = run.start + tile * TILE, length = min(n - start, (uint)TILE);
    const long first_column = (long)start + first;

    // LAST_KEY pads the final tile. It sorts to the end, and is never stored.
    KEY mine[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      mine[item] = first + item * WARP < length ? AT(run.keys, first_column + item * WARP) : LAST_KEY;
    }
    uint in_row[DIGITS] = {0}; // how many keys have the digit, as in_tile below
#if LOOK_BACK
    FOR_OWN_DIGITS in_row[own] = totals_of(table, run.row, pass)[digit];
#endif
#pragma unroll
    for (uint warp = 0; warp < WARPS; warp++) FOR_OWN_DIGITS counts[warp][digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) atomic_inc(&counts[warp_id()][digit_of(mine[item], pass)]);
    barrier(CLK_LOCAL_MEM_FENCE);

    // One scan of 64-bit sums finds where each digit starts: in the tile (the low half) and in the row (the high half).
    uint in_tile[DIGITS] = {0};
    T sum = 0;
    FOR_OWN_DIGITS {
#pragma unroll
      for (uint warp = 0; warp < WARPS; warp++) in_tile[own] += counts[warp][digit];
#if LOOK_BACK
      publish(statuses_of(table, rows, runs, run.row) + digit, run.index, pass, OWN_TOTAL, in_tile[own]);
#endif
      sum += upsample(in_row[own], in_tile[own]);
    }
    T before = group_scan(sum, 0, staged.scratch).before;

    // Each count becomes the slot at which that warp's keys of that digit start.
    uint first_slot[DIGITS];
    FOR_OWN_DIGITS {
      uint slot = first_slot[own] = before;
      if (LOOK_BACK) next_column[own] = before >> 32;
      before += upsample(in_row[own], in_tile[own]);
#pragma unroll
      for (uint warp = 0; warp < WARPS; warp++) {
        const uint count = counts[warp][digit];
        counts[warp][digit] = slot;
        slot += count;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint slots[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      slots[item] = take_slot(digit_of(mine[item], pass), counts[warp_id()], masks[PTX ? 0 : warp_id()]);
      staged.keys[slots[item]] = mine[item];
    }

#if WITH_VALUES
    VALUE carried[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const bool is_stored = !makes_indices && first + item * WARP < length;
      carried[item] = is_stored ? AT(run.values, first_column + item * WARP) : start + first + item * WARP;
    }
#endif

    FOR_OWN_DIGITS {
#if LOOK_BACK
      global uint* statuses = statuses_of(table, rows, runs, run.row) + digit;
      const uint earlier = count_before(&run, statuses, pass, digit);
      publish(statuses, run.index, pass, RUNNING_TOTAL, earlier + in_tile[own]);
      next_column[own] += earlier;
#endif
      slot_to_column[digit] = next_column[own] - first_slot[own];
      next_column[own] += in_tile[own];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint columns[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const uint slot = item * GROUP + local_id();
      const KEY key = staged.keys[slot];
      columns[item] = slot + slot_to_column[digit_of(key, pass)];
      if (slot < length && (!WITH_VALUES || !drops_keys)) AT(run.sorted_keys, columns[item]) = key;
    }

#if WITH_VALUES
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) staged.values[slots[item]] = carried[item];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const uint slot = item * GROUP + local_id();
      if (slot < length) AT(run.sorted_values, columns[item]) = staged.values[slot];
    }
#endif
  }
}

#endif
