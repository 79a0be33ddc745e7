// Copies one view to another. A work-item takes `run` words, in row-major order.

kernel GROUPED void copy_view(INDEX count, INDEX run PARAMETERS) {
#if GROUP > 1
  // Here its words are a group apart. It loads them all first, so that their waits for memory overlap.
  const INDEX first = get_group_id(0) * (GROUP * ITEMS) + local_id();
  Place places[ITEMS];
  WORD words[ITEMS];
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    places[item] = at_column(at_row(0 ARGUMENTS), min(first + item * GROUP, count - 1) ARGUMENTS);
    words[item] = load_from(places[item]);
  }
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) if (first + item * GROUP < count) store_to(places[item], words[item]);
#else
  const INDEX end = min((ulong)count, ((ulong)get_global_id(0) + 1) * run);
  for (INDEX column = get_global_id(0) * run; column < end;) {
    const Place start = at_column(at_row(0 ARGUMENTS), column ARGUMENTS);
    const INDEX length = left_in_line(column, end ARGUMENTS);
    for (INDEX k = 0; k < length; k++) {
      const Place place = further(start, k ARGUMENTS);
      store_to(place, load_from(place));
    }
    column += length;
  }
#endif
}
