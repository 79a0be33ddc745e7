// For each element of `x`, counts the elements of `sorted` that come before it. Both are seen as bits, and compared by
// rank_of(). A work-item makes ITEMS searches in step, so that their loads are in flight together.

// -0 ranks just before 0. So a search for either looks for the one at its own side of both, whose bits are ZERO.
INLINE KEY either_zero(KEY bits) { return IS_FLOAT && (KEY)(bits << 1) == 0 ? ZERO : bits; }

kernel GROUPED void search(INDEX count, global const KEY* sorted, long offset, long stride, uint length PARAMETERS) {
  const INDEX start = get_group_id(0) * (GROUP * ITEMS * BATCHES), end = min(count, start + GROUP * ITEMS * BATCHES);
  sorted += offset;
  for (INDEX first = start + local_id(); first < end; first += GROUP * ITEMS) {
    Place places[ITEMS];
    KEY wanted[ITEMS];
    uint passed[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      places[item] = at_column(at_row(0 ARGUMENTS), min(first + item * GROUP, end - 1) ARGUMENTS);
      wanted[item] = rank_of(either_zero(load_x(places[item])));
      passed[item] = 0;
    }
    // The answer is at most `open` more than `passed`. Halving that whichever way a step goes needs no branch.
    for (uint open = length; open > 0; open /= 2) {
      const uint step = open - open / 2;
#pragma unroll
      for (uint item = 0; item < ITEMS; item++) {
        const KEY rank = rank_of(sorted[(long)(passed[item] + step - 1) * STRIDE]);
        passed[item] += step & -(uint)(rank BEFORE wanted[item]);
      }
    }
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      if (first + item * GROUP < end) store_out(places[item], passed[item]);
    }
  }
}
