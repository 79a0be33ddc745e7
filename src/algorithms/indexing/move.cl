// Copies `count` words from the selection to `other` (IS_TAKE), or the other way. A stray index takes zeros, and
// sets nothing.

#if IS_TAKE
#define get load_origins
#define put store_other
#else
#define get load_other
#define put store_origins
#endif

#if GROUP == 1

kernel GROUPED void move(INDEX count SELECTION_PARAMETERS PARAMETERS) {
  const INDEX first = get_group_id(0) * ITEMS, end = min(count, first + ITEMS);
  for (INDEX column = first; column < end;) {
    Place line = at_column(at_row(0 ARGUMENTS), column ARGUMENTS);
    const INDEX words = left_in_line(column, end ARGUMENTS);
#if LINE_HAS_ONE_INDEX
    if (locate(&line, load_indices(line) SELECTION_ARGUMENTS)) {
      for (INDEX done = 0; done < words; done++) {
        const Place place = further(line, done ARGUMENTS);
        put(place, get(place));
      }
    } else if (IS_TAKE) {
      for (INDEX done = 0; done < words; done++) put(further(line, done ARGUMENTS), (WORD)0);
    }
#else
    for (INDEX done = 0; done < words; done++) {
      Place place = further(line, done ARGUMENTS);
      if (locate(&place, load_indices(place) SELECTION_ARGUMENTS)) put(place, get(place));
      else if (IS_TAKE) put(place, (WORD)0);
    }
#endif
    column += words;
  }
}

#else

// Each step is taken for all of a work-item's words before the next, so that their loads are in flight together.
kernel GROUPED void move(INDEX count SELECTION_PARAMETERS PARAMETERS) {
  const INDEX first = get_group_id(0) * (GROUP * ITEMS) + local_id();
  Place places[ITEMS];
  INDEX_TYPE chosen[ITEMS];
  bool moves[ITEMS];
  WORD words[ITEMS];
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    places[item] = at_column(at_row(0 ARGUMENTS), min(first + item * GROUP, count - 1) ARGUMENTS);
    chosen[item] = load_indices(places[item]);
  }
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    moves[item] = first + item * GROUP < count && locate(places + item, chosen[item] SELECTION_ARGUMENTS);
  }
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) words[item] = moves[item] ? get(places[item]) : (WORD)0;
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    if (IS_TAKE ? first + item * GROUP < count : moves[item]) put(places[item], words[item]);
  }
}

#endif
