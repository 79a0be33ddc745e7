// Stores element() at each of `count` places. put() and put_pack() write a T to the outputs.

#if GROUP == 1

kernel GROUPED void map(INDEX count PARAMETERS) {
  const INDEX first = get_group_id(0) * (ITEMS * PACK), end = min(count, first + ITEMS * PACK);
  for (INDEX column = first; column < end;) {
    const Place line = at_column(at_row(0 ARGUMENTS), column ARGUMENTS);
    const INDEX length = left_in_line(column, end ARGUMENTS);
    INDEX done = 0;
#if PACK > 1
    for (; done + PACK <= length; done += PACK) {
      const Place place = further(line, done ARGUMENTS);
      T values[PACK];
      elements(values, place ARGUMENTS);
      put_pack(place, values);
    }
#endif
    for (; done < length; done++) {
      const Place place = further(line, done ARGUMENTS);
      put(place, element(place ARGUMENTS));
    }
    column += length;
  }
}

#else

#define TILE (GROUP * ITEMS * PACK)

kernel GROUPED void map(INDEX count PARAMETERS) {
  const Place start = at_row(0 ARGUMENTS);
  const INDEX first = get_group_id(0) * TILE;
  if (count - first >= TILE) {
    // An output may be an input, so the compiler cannot move a load ahead of a store. Here they all come first.
    Place places[ITEMS];
    T values[ITEMS][PACK];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      places[item] = at_column(start, first + (item * GROUP + local_id()) * PACK ARGUMENTS);
      elements(values[item], places[item] ARGUMENTS);
    }
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) put_pack(places[item], values[item]);
  } else {
    for (INDEX column = first + local_id(); column < count; column += GROUP) {
      const Place place = at_column(start, column ARGUMENTS);
      put(place, element(place ARGUMENTS));
    }
  }
}

#endif
