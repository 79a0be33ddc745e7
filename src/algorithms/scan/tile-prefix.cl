// Scan and filter cut their input into tiles, one for each work-group. A tile needs its carry: the fold of
// every element before it. This file finds that, either within the same launch or from an earlier one.

#define TILE (GROUP * ITEMS)

INLINE ulong tile_start(uint tile) { return (ulong)tile * TILE; }
INLINE uint tile_length(uint tile, ulong n) { return min(n - tile_start(tile), (ulong)TILE); }

// One work-item folds a whole tile.
INLINE T fold_tile(uint tile, ulong n, T identity PARAMETERS) {
  const uint length = tile_length(tile, n);
  T total = identity;
  for (uint slot = 0; slot < length; slot++) total = combine(total, element(tile_start(tile) + slot ARGUMENTS));
  return total;
}

// Copies this group's tile to `staged` with coalesced loads, and folds this work-item's ITEMS neighbours in it.
// ITEMS is odd, so that the work-items of a warp read from different banks.
INLINE T stage_tile(local T* staged, ulong n, T identity PARAMETERS) {
  const ulong start = tile_start(get_group_id(0));
  const uint length = tile_length(get_group_id(0), n);
  if (length == TILE) {
    T values[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) values[item] = element(start + local_id() + item * GROUP ARGUMENTS);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) staged[local_id() + item * GROUP] = values[item];
  } else {
    for (uint slot = local_id(); slot < TILE; slot += GROUP) {
      staged[slot] = slot < length ? element(start + slot ARGUMENTS) : identity;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  T total = identity;
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) total = combine(total, staged[local_id() * ITEMS + item]);
  return total;
}

typedef struct {
  T scratch[GROUP];
  uint nearest;
} CarryMemory;

#if LOOK_BACK

// Decoupled look-back (Merrill and Garland, 2016). A tile posts its own total at once, and its running total
// when it has learnt its carry. Each word of a post shares 64 bits with the state, so no fence is needed:
// words in the same state belong together. The host zeroes the posts.
#define CARRIES global ulong*
#define WINDOW 32
enum { NO_POST, OWN_TOTAL, RUNNING_TOTAL };

#if PTX
INLINE void store_word(global ulong* to, ulong word) {
  __asm__ volatile("st.volatile.global.u64 [%0], %1;" : : "l"(to), "l"(word));
}
INLINE ulong load_word(global ulong* from) {
  ulong word;
  __asm__ volatile("ld.volatile.global.u64 %0, [%1];" : "=l"(word) : "l"(from));
  return word;
}
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INLINE void store_word(global ulong* to, ulong word) { atom_xchg(to, word); }
INLINE ulong load_word(global ulong* from) { return atom_add(from, 0); }
#endif

INLINE void post(CARRIES posts, uint state, T value) {
  if (local_id() > 0) return;
  Words bits = {{0}};
  bits.value = value;
  for (uint w = 0; w < WORDS; w++) store_word(posts + get_group_id(0) * WORDS + w, upsample(state, bits.words[w]));
}

// Gives the state of a tile's post, and its value in `bits`; NO_POST after MAX_SPINS tries.
INLINE uint await_post(CARRIES posts, uint tile, Words* bits) {
  for (int tries = 0; tries < MAX_SPINS; tries++) {
    uint state = NO_POST;
    for (uint w = 0; w < WORDS; w++) {
      const ulong word = load_word(posts + tile * WORDS + w);
      bits->words[w] = word;
      state = w == 0 || state == word >> 32 ? word >> 32 : NO_POST;
    }
    if (state != NO_POST) return state;
  }
  return NO_POST;
}

// The whole group calls this together, with its tile's total. It reads the posts of WINDOW tiles at a time.
INLINE T carry_in(CARRIES posts, T total, local CarryMemory* memory, ulong n, T identity PARAMETERS) {
  post(posts, OWN_TOTAL, total);
  if (local_id() == 0) memory->nearest = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  T carry = identity;
  int end = get_group_id(0);
  uint nearest; // one more than the last work-item that saw a running total
  do {
    const int tile = end - WINDOW + (int)local_id();
    Words seen;
    seen.value = identity;
    if (tile >= 0 && tile < end) {
      const uint state = await_post(posts, tile, &seen);
      // OpenCL does not promise that an earlier group ever runs, so do its work rather than wait for ever.
      if (state == NO_POST) seen.value = fold_tile(tile, n, identity ARGUMENTS);
      if (state == RUNNING_TOTAL) atomic_max(&memory->nearest, local_id() + 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    nearest = memory->nearest;
    carry = combine(group_scan(local_id() + 1 < nearest ? identity : seen.value, identity, memory->scratch).total, carry);
    end -= WINDOW;
  } while (nearest == 0 && end > 0);

  post(posts, RUNNING_TOTAL, combine(carry, total));
  return carry;
}

#else

// The host runs this first, and scans the totals.
kernel GROUPED void total_tiles(ulong n, T identity, global T* totals PARAMETERS) {
#if GROUP == 1
  totals[get_group_id(0)] = fold_tile(get_group_id(0), n, identity ARGUMENTS);
#else
  local T staged[TILE], scratch[GROUP];
  const T total = group_scan(stage_tile(staged, n, identity ARGUMENTS), identity, scratch).total;
  if (local_id() == 0) totals[get_group_id(0)] = total;
#endif
}

#define CARRIES global const T*

INLINE T carry_in(CARRIES running_totals, T total, local CarryMemory* memory, ulong n, T identity PARAMETERS) {
  return get_group_id(0) == 0 ? identity : running_totals[get_group_id(0) - 1];
}

#endif
