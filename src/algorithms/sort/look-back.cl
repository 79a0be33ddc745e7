// Decoupled look-back for each digit, as in Onesweep (Adinets and Merrill, 2022). A tile posts its own count of a digit
// at once, and the running count of its row when it has learnt that from the posts before its own.
//
// The host zeroes the table. It has the totals by row, pass and digit, and then the posts by row, tile and digit.

INLINE global uint* totals_of(global uint* table, uint row, uint pass) {
  return table + ((size_t)row * PASSES + pass) * RADIX;
}

INLINE global uint* posts_of(global uint* table, uint rows, uint tiles, uint row) {
  return totals_of(table, rows, 0) + (size_t)row * tiles * RADIX;
}

// A post is a count above two bits of state, so it needs no fence. Every pass adds 2 to the states: the running counts
// that one pass leaves behind are no posts to the next, and nothing needs zeroing in between.
enum { NO_POST, OWN_COUNT, RUNNING_COUNT };
INLINE uint post_of(uint pass, uint state, uint count) { return count << 2 | (state + 2 * pass) % 4; }
INLINE uint state_of(uint post, uint pass) { return (post - 2 * pass) % 4; }

#if PTX
INLINE void store_post(volatile global uint* to, uint post) { *to = post; }
INLINE uint load_post(volatile global uint* from) { return *from; }
#else
INLINE void store_post(global uint* to, uint post) { atomic_xchg(to, post); }
INLINE uint load_post(global uint* from) { return atomic_or(from, 0); }
#endif

// Here and below, `posts` is the first tile's post for the digit.
INLINE void post(global uint* posts, uint tile, uint pass, uint state, uint count) {
  store_post(posts + tile * RADIX, post_of(pass, state, count));
}

// Reading several posts at once hides the time that each takes to arrive.
#define WINDOW 4

// How many keys of the row have this digit in the tiles before the run.
INLINE uint count_before(const Run* run, global uint* posts, uint pass, uint digit) {
  uint count = 0;
  for (uint tile = run->index, spins = 0; tile > 0;) {
    if (spins++ == MAX_SPINS) {
      // OpenCL does not promise that an earlier group ever runs, so do its work rather than wait for ever.
      tile--;
#pragma unroll 1
      for (uint i = 0; i < TILE; i++) count += digit_of(AT(run->keys, tile * TILE + i), pass) == digit;
      spins = 0;
      continue;
    }
    uint seen[WINDOW];
#pragma unroll
    for (uint back = 0; back < WINDOW; back++) {
      seen[back] = back < tile ? load_post(posts + (tile - 1 - back) * RADIX) : post_of(pass, RUNNING_COUNT, 0);
    }
#pragma unroll
    for (uint back = 0; back < WINDOW; back++) {
      const uint state = state_of(seen[back], pass);
      if (state == NO_POST) break;
      count += seen[back] >> 2;
      if (state == RUNNING_COUNT) return count;
      tile--;
      spins = 0;
    }
  }
  return count;
}
