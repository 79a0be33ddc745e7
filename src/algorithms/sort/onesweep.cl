// Decoupled look-back for each digit, as in Onesweep (Adinets and Merrill, 2022). A tile's total is its count of the digit.
//
// The host zeroes the table. It has the totals by row, pass and digit, and then the statuses by row, tile and digit.

INLINE global uint* totals_of(global uint* table, uint row, uint pass) {
  return table + ((size_t)row * PASSES + pass) * RADIX;
}

INLINE global uint* statuses_of(global uint* table, uint rows, uint tiles, uint row) {
  return totals_of(table, rows, 0) + (size_t)row * tiles * RADIX;
}

// A status is a count above two bits of state. Every pass adds 2 to the states: the running totals that one pass leaves
// behind are NOT_READY to the next, and nothing needs zeroing in between.
INLINE uint status_of(uint pass, uint state, uint count) { return count << 2 | (state + 2 * pass) % 4; }
INLINE uint state_of(uint status, uint pass) { return (status - 2 * pass) % 4; }

// Here and below, `statuses` is the first tile's status for the digit.
INLINE void publish(global uint* statuses, uint tile, uint pass, uint state, uint count) {
  store_status(statuses + tile * RADIX, status_of(pass, state, count));
}

// Reading several statuses at once hides the time that each takes to arrive.
#define WINDOW 4

// How many keys of the row have this digit in the tiles before the run.
INLINE uint count_before(const Run* run, global uint* statuses, uint pass, uint digit) {
  uint count = 0;
  for (uint tile = run->index, spins = 0; tile > 0;) {
    if (spins++ == MAX_SPINS) {
      tile--;
#pragma unroll 1
      for (uint i = 0; i < TILE; i++) count += digit_of(AT(run->keys, tile * TILE + i), pass) == digit;
      spins = 0;
      continue;
    }
    uint seen[WINDOW];
#pragma unroll
    for (uint back = 0; back < WINDOW; back++) {
      seen[back] = back < tile ? load_status(statuses + (tile - 1 - back) * RADIX)
                               : status_of(pass, RUNNING_TOTAL, 0);
    }
#pragma unroll
    for (uint back = 0; back < WINDOW; back++) {
      const uint state = state_of(seen[back], pass);
      if (state == NOT_READY) break;
      count += seen[back] >> 2;
      if (state == RUNNING_TOTAL) return count;
      tile--;
      spins = 0;
    }
  }
  return count;
}
