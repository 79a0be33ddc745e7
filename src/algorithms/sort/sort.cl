// One pass of a stable radix sort, on the byte of rank_of(key) at `shift`. Each work-group owns `run` keys.
// count_digits fills a table by digit and then by group. Its exclusive scan tells scatter where each group's
// keys of each digit go.

#define RADIX 256
#define TILE (GROUP * ITEMS)

INLINE uint digit_of(KEY key, uint shift) { return (uint)(rank_of(key) >> shift) % RADIX; }
INLINE uint table_index(uint digit) { return digit * get_num_groups(0) + get_group_id(0); }
INLINE uint run_length(uint n, uint run) { return min(run, n - (uint)get_group_id(0) * run); }

// Null `values` stand for the keys' indices.
INLINE VALUE value_at(global const VALUE* values, uint i) { return values ? values[i] : (VALUE)i; }

#define SCATTER_PARAMETERS                                                                                 \
  uint n, uint run, uint shift, global const uint* table, global const KEY* keys, global const VALUE* values, \
      global KEY* sorted_keys, global VALUE* sorted_values

#if GROUP == 1

kernel GROUPED void count_digits(uint n, uint run, uint shift, global const KEY* keys, global uint* table) {
  uint counts[RADIX] = {0};
  keys += get_group_id(0) * run;
  for (uint i = 0, length = run_length(n, run); i < length; i++) counts[digit_of(keys[i], shift)]++;
  for (uint digit = 0; digit < RADIX; digit++) table[table_index(digit)] = counts[digit];
}

kernel GROUPED void scatter(SCATTER_PARAMETERS) {
  uint next[RADIX];
  for (uint digit = 0; digit < RADIX; digit++) next[digit] = table[table_index(digit)];
  for (uint i = get_group_id(0) * run, end = i + run_length(n, run); i < end; i++) {
    const KEY key = keys[i];
    const uint to = next[digit_of(key, shift)]++;
    sorted_keys[to] = key;
    if (WITH_VALUES) sorted_values[to] = value_at(values, i);
  }
}

#else // GROUP is RADIX: each work-item keeps the books of one digit.

kernel GROUPED void count_digits(uint n, uint run, uint shift, global const KEY* keys, global uint* table) {
  local uint counts[RADIX];
  counts[local_id()] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  keys += get_group_id(0) * run;
  const uint length = run_length(n, run);
  uint done = 0;
  for (; length - done >= TILE; done += TILE) {
    global const KEY* mine = keys + done + local_id();
    KEY loaded[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) loaded[item] = mine[item * GROUP];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) atomic_inc(counts + digit_of(loaded[item], shift));
  }
  for (uint i = done + local_id(); i < length; i += GROUP) atomic_inc(counts + digit_of(keys[i], shift));
  barrier(CLK_LOCAL_MEM_FENCE);
  table[table_index(local_id())] = counts[local_id()];
}

#if PTX
INLINE void sync_warp(void) { __asm__ volatile("bar.warp.sync -1;" : : : "memory"); }
#else
INLINE void sync_warp(void) { barrier(CLK_LOCAL_MEM_FENCE); }
#endif

// How many keys with this digit the warp has met before this lane's. Adds the warp's keys to `counts`.
// `masks` is all zero between calls.
INLINE uint rank_in_warp(uint digit, local ushort* counts, local uint* masks) {
  atomic_or(masks + digit, 1u << lane_id());
  sync_warp();
  const uint peers = masks[digit]; // the lanes that hold this digit
  const uint rank = counts[digit] + popcount(peers & lanes_below());
  sync_warp();
  if (peers >> lane_id() == 1) { // the last of the peers
    counts[digit] = rank + 1;
    masks[digit] = 0;
  }
  sync_warp();
  return rank;
}

// Each tile is first sorted in local memory, so that the keys of a digit leave in one coalesced stretch.
kernel GROUPED void scatter(SCATTER_PARAMETERS) {
  local union {
    KEY keys[TILE];
    VALUE values[WITH_VALUES ? TILE : 1];
  } staged;
  local ushort counts[WARPS][RADIX];
  local uint masks[WARPS][RADIX];
  local uint slot_to_index[RADIX], scratch[GROUP];

  const uint my_digit = local_id();
  const uint first_slot = warp_id() * WARP * ITEMS + lane_id(); // a warp takes neighbouring rows of WARP keys
  uint next = table[table_index(my_digit)];
  for (uint warp = 0; warp < WARPS; warp++) masks[warp][my_digit] = 0;

  const uint tiles = (run_length(n, run) - 1) / TILE + 1;
  for (uint tile = 0; tile < tiles; tile++) {
    const uint start = get_group_id(0) * run + tile * TILE;
    const uint length = min(n - start, (uint)TILE);

    // LAST_KEY pads the final tile. It sorts to the end, and is never stored.
    global const KEY* source = keys + start + first_slot;
    KEY mine[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      mine[item] = first_slot + item * WARP < length ? source[item * WARP] : LAST_KEY;
    }
#pragma unroll
    for (uint warp = 0; warp < WARPS; warp++) counts[warp][my_digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint slots[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      slots[item] = rank_in_warp(digit_of(mine[item], shift), counts[warp_id()], masks[warp_id()]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Each count becomes the slot at which that warp's keys of that digit start.
    uint total = 0;
#pragma unroll
    for (uint warp = 0; warp < WARPS; warp++) total += counts[warp][my_digit];
    uint slot = group_scan(total, 0, scratch).before;
    slot_to_index[my_digit] = next - slot;
    next += total;
#pragma unroll
    for (uint warp = 0; warp < WARPS; warp++) {
      const uint count = counts[warp][my_digit];
      counts[warp][my_digit] = slot;
      slot += count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      slots[item] += counts[warp_id()][digit_of(mine[item], shift)];
      staged.keys[slots[item]] = mine[item];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint targets[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const uint from = item * GROUP + local_id();
      const KEY key = staged.keys[from];
      targets[item] = from + slot_to_index[digit_of(key, shift)];
      if (from < length) sorted_keys[targets[item]] = key;
    }

#if WITH_VALUES
    VALUE carried[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      carried[item] = value_at(values, start + min(first_slot + item * WARP, length - 1));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) staged.values[slots[item]] = carried[item];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const uint from = item * GROUP + local_id();
      if (from < length) sorted_values[targets[item]] = staged.values[from];
    }
#endif
  }
}

#endif
