// The first pass of a group-by. Each work-group combines its `run` of the rows in a table, and empties that into a list
// of pairs whenever it gets crowded. A key may be in the list many times, but with few keys the list is short.
// Without `length`, the rows go to the list as they are.

#define PROBES 16
#define CROWDED (SLOTS * 5 / 8)

#if IS_HALF
#define STORED half
#else
#define STORED T
#endif

typedef struct {
  global uint* length;
  global BITS* keys;
  global STORED* values;
} Pairs;

INLINE void put_pair(Pairs pairs, uint at, BITS key, T value) {
  pairs.keys[at] = key;
#if KEEPS_VALUES && IS_HALF
  vstore_half((float)value, at, pairs.values);
#elif KEEPS_VALUES
  pairs.values[at] = value;
#endif
}

// A work-item loads several rows before it uses any, so that their waits for memory overlap.
typedef struct {
  BITS keys[ITEMS];
  T values[ITEMS];
} Batch;

INLINE Batch load_batch(INDEX first, INDEX end PARAMETERS) {
  Batch rows;
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    const Place place = at_column(at_row(0 ARGUMENTS), min(first + item * GROUP, end - 1) ARGUMENTS);
    rows.keys[item] = canonical(load_keys(place));
    rows.values[item] = VALUE;
  }
  return rows;
}

// Nothing checks a total in the table. So it takes only values within `largest`, a whole run of which cannot wrap.
#if IS_CHECKED
#define MAY_ABSORB(value) ((ulong)(value < 0 ? ~value : value) < largest)
#else
#define MAY_ABSORB(value) true
#endif

// A row that finds no room goes straight to the list, and is counted in `listed`.
INLINE void absorb_rows(local Table* table, Pairs pairs, local uint* listed, INDEX start, INDEX end, uint copies,
                        ulong largest PARAMETERS) {
  for (INDEX first = start + local_id(); first < end; first += GROUP * ITEMS) {
    const Batch rows = load_batch(first, end ARGUMENTS);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const INDEX row = first + item * GROUP;
      const T value = rows.values[item];
      if (row >= end) continue;
      if (MAY_ABSORB(value) && absorb(table, rows.keys[item], value, copies, row, PROBES ARGUMENTS)) continue;
      put_pair(pairs, atomic_inc(pairs.length), rows.keys[item], value);
      if (COUNTS_ROWS) INCREMENT(*listed);
    }
  }
}

kernel GROUPED void combine_pairs(
    INDEX count, INDEX run, T identity, global uint* length, global BITS* pair_keys,
    global STORED* pair_values PARAMETERS) {
  local Table table;
  local uint next_pair, listed;
  const Pairs pairs = {length, pair_keys, pair_values};
  const INDEX start = get_group_id(0) * run, end = min(count, start + run);
  const ulong largest = LONG_MAX / run;
  INDEX first = start;
  for (bool isWorthIt = length != 0; first < end && isWorthIt;) {
    const INDEX cleared_at = first;
    clear_table(&table, identity);
    if (local_id() == 0) listed = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint copies = 1, used;
    do {
      absorb_rows(&table, pairs, &listed, first, min(end, first + ROUND), copies, largest ARGUMENTS);
      barrier(CLK_LOCAL_MEM_FENCE);
      used = table.used;
      barrier(CLK_LOCAL_MEM_FENCE);
      // The first round shows whether the keys are few. It may well have missed most of them.
      if (first == start) copies = copies_for(4 * used);
      first += ROUND;
    } while (first < end && used < CROWDED);

    isWorthIt = used < (min(first, end) - cleared_at) / 4 * 3;
    // Rows that are only counted sort faster if none was combined, so a table that did little gives its rows back.
    const bool gives_back = COUNTS_ROWS && !isWorthIt;
    if (local_id() == 0) next_pair = atomic_add(length, gives_back ? min(first, end) - cleared_at - listed : used);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint slot = local_id(); slot < SLOTS; slot += GROUP) {
      const KEY key = table.keys[slot];
      if (key == NO_KEY) continue;
      const T total = from_cell(table.cells[slot]);
      for (uint left = gives_back ? total : 1; left > 0; left--) put_pair(pairs, INCREMENT(next_pair), key, gives_back ? 1 : total);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  // Rows that hardly combine go to the list as they are.
  const uint left = end - min(first, end);
  if (local_id() == 0) next_pair = length ? atomic_add(length, left) : start;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint to = next_pair;
  for (INDEX done = local_id(); done < left; done += GROUP * ITEMS) {
    const Batch rows = load_batch(first + done, end ARGUMENTS);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      if (done + item * GROUP < left) put_pair(pairs, to + done + item * GROUP, rows.keys[item], rows.values[item]);
    }
  }
}
