// Scan and filter cut their input into tiles, one for each work-group. A tile needs its carry: the fold of every
// element before it. This file finds that, either within the same launch or from earlier ones. The kernel's own file
// defines fold_tile(), and without LOOK_BACK a kernel total_tiles, which stores the total of each tile.

#define TILE (GROUP * ITEMS)

// What is cut into tiles: the columns of the walk's one row.
typedef struct {
  INDEX count;
  INDEX period; // a scan along an axis starts again at each multiple of this
  T identity;
  uint epoch; // see posts.ts
} Sequence;

INLINE INDEX tile_start(uint tile) { return (INDEX)tile * TILE; }
INLINE uint tile_length(uint tile, INDEX count) { return min(count - tile_start(tile), (INDEX)TILE); }
INLINE Place place_of(INDEX column PARAMETERS) { return at_column(at_row(0 ARGUMENTS), column ARGUMENTS); }

// Whether this group's tile is full and evenly spaced, so that further() reaches all of it.
INLINE bool is_straight(INDEX count PARAMETERS) {
  return left_in_line(tile_start(get_group_id(0)), count ARGUMENTS) >= TILE;
}

// One work-item folds a whole tile.
INLINE T fold_tile(uint tile, Sequence sequence PARAMETERS);

typedef struct {
  T scratch[GROUP];
  uint nearest;
} CarryMemory;

#if LOOK_BACK

// Decoupled look-back (Merrill and Garland, 2016). A tile posts its own total at once, and its running total
// when it has learnt its carry. Each word of a post shares 64 bits with the state, so no fence is needed:
// words in the same state belong together. In memory, a state has the launch's epoch added to it.
#define WINDOW 32
#define POST_WORDS 4 // the widest T; and posts that shared a 32-byte sector would cost NVIDIA a tenth of its speed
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

INLINE void post(global ulong* posts, uint epoch, uint state, T value) {
  if (local_id() > 0) return;
  Words bits = {{0}};
  bits.value = value;
  for (uint w = 0; w < WORDS; w++) {
    store_word(posts + get_group_id(0) * POST_WORDS + w, upsample(epoch + state, bits.words[w]));
  }
}

// Gives the state of a tile's post, and its value in `bits`; NO_POST after MAX_SPINS tries.
INLINE uint await_post(global ulong* posts, uint epoch, uint tile, Words* bits) {
  for (int tries = 0; tries < MAX_SPINS; tries++) {
    uint state = NO_POST;
    for (uint w = 0; w < WORDS; w++) {
      const ulong word = load_word(posts + tile * POST_WORDS + w);
      bits->words[w] = word;
      state = w == 0 || state == word >> 32 ? word >> 32 : NO_POST;
    }
    if (state > epoch) return state - epoch;
  }
  return NO_POST;
}

// A tile calls this as soon as it knows its total, and before carry_in().
INLINE void announce(global ulong* posts, T total, Sequence sequence) {
  post(posts, sequence.epoch, is_cut(total) ? RUNNING_TOTAL : OWN_TOTAL, total);
}

// The whole group calls this together, with its tile's total. It reads the posts of WINDOW tiles at a time.
INLINE T carry_in(global ulong* posts, T total, local CarryMemory* memory, Sequence sequence PARAMETERS) {
  if (local_id() == 0) memory->nearest = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const T identity = sequence.identity;
  T carry = identity;
  int end = get_group_id(0);
  uint nearest; // one more than the last work-item that saw a running total
  do {
    const int tile = end - WINDOW + (int)local_id();
    Words seen;
    seen.value = identity;
    if (tile >= 0 && tile < end) {
      const uint state = await_post(posts, sequence.epoch, tile, &seen);
      // OpenCL does not promise that an earlier group ever runs, so do its work rather than wait for ever.
      if (state == NO_POST) seen.value = fold_tile(tile, sequence ARGUMENTS);
      if (state == RUNNING_TOTAL) atomic_max(&memory->nearest, local_id() + 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    nearest = memory->nearest;
    const T mine = local_id() + 1 < nearest ? identity : seen.value;
    carry = combine(group_scan(mine, identity, memory->scratch ARGUMENTS).total, carry);
    end -= WINDOW;
  } while (nearest == 0 && end > 0);

  if (!is_cut(total)) post(posts, sequence.epoch, RUNNING_TOTAL, combine(carry, total));
  return carry;
}

#else

INLINE void announce(global ulong* carries, T total, Sequence sequence) {}

INLINE T carry_in(global ulong* carries, T total, local CarryMemory* memory, Sequence sequence PARAMETERS) {
  return get_group_id(0) == 0 ? sequence.identity : ((global T*)carries)[get_group_id(0) - 1];
}

#endif
