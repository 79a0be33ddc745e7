// Calculates and stores the results at each of `count` places.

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
      Results values[PACK];
      results_of_pack(values, place ARGUMENTS);
      put_pack(place, values);
    }
#endif
    for (; done < length; done++) {
      const Place place = further(line, done ARGUMENTS);
      put(place, results_at(place ARGUMENTS));
    }
    column += length;
  }
}

#else

#define TILE (GROUP * ITEMS * PACK)

// A group takes a tile. What is left after the whole tiles goes to further groups, an element for each work-item. With
// BY_LINE, `count` is the length of a line, and each line has its own groups.
kernel GROUPED void map(INDEX count PARAMETERS) {
  const uint tiles = count / TILE, groups = tiles + (count % TILE + GROUP - 1) / GROUP;
  const uint line = BY_LINE ? (uint)get_group_id(0) / groups : 0, tile = get_group_id(0) - line * groups;
  const Place start = at_column(at_row(0 ARGUMENTS), line * count ARGUMENTS);
#define PLACE(column) (BY_LINE ? further(start, column ARGUMENTS) : at_column(start, column ARGUMENTS))
  if (tile < tiles) {
    // An output may be an input, so the compiler cannot move a load ahead of a store. Here they all come first.
    const INDEX first = (INDEX)tile * TILE + local_id() * PACK;
    Place places[ITEMS];
    Results values[ITEMS][PACK];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      places[item] = BY_LINE ? further(PLACE(first), item * GROUP * PACK ARGUMENTS) : PLACE(first + item * GROUP * PACK);
      results_of_pack(values[item], places[item] ARGUMENTS);
    }
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) put_pack(places[item], values[item]);
  } else {
    const INDEX column = (INDEX)tiles * TILE + (tile - tiles) * GROUP + local_id();
    if (column < count) put(PLACE(column), results_at(PLACE(column) ARGUMENTS));
  }
}

#endif
