// The first pass of a group-by. Each work-group combines its `run` of the rows in a table, and empties that into a list
// of pairs whenever it gets crowded. A key may be in the list many times, but with few keys the list is short.
// Without `length`, the rows go to the list as they are.

#define PROBES 16
#define CROWDED (SLOTS * 5 / 8)
// A fuller table is slower. That does not pay once the keys have overflowed it, if they hardly repeat.
#define SPARSE (SLOTS * 3 / 8)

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
      if (COUNTS_ROWS || HAS_GLOBAL_TABLE) INCREMENT(*listed);
    }
  }
}

// Adds `count` pairs to the list: those of the table, or if it `gives_back`, a 1 for each row that it has counted.
INLINE void list_table(local Table* table, Pairs pairs, local uint* next_pair, uint count, bool gives_back) {
  if (local_id() == 0 && count > 0) *next_pair = atomic_add(pairs.length, count);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint slot = local_id(); slot < SLOTS && count > 0; slot += GROUP) {
    const KEY key = table->keys[slot];
    if (key == NO_KEY) continue;
    const T total = from_cell(table->cells[slot]);
    for (uint left = gives_back ? total : 1; left > 0; left--) put_pair(pairs, INCREMENT(*next_pair), key, gives_back ? 1 : total);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

#define LIST_PARAMETERS T identity, global uint* length, global BITS* pair_keys, global STORED* pair_values GLOBAL_TABLE_PARAMETERS

#if HAS_GLOBAL_TABLE

// Whether many of a group's first rows have the key of the next, as sorted ones do. Other groups then seldom have it.
INLINE bool is_clustered(INDEX start, INDEX end, local uint* equal PARAMETERS) {
  if (local_id() == 0) *equal = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const Batch rows = load_batch(start + local_id(), end ARGUMENTS), next = load_batch(start + local_id() + 1, end ARGUMENTS);
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) if (rows.keys[item] == next.keys[item]) atomic_inc(equal);
  barrier(CLK_LOCAL_MEM_FENCE);
  return *equal > GROUP * ITEMS / 6;
}

// Whether the keys seem few enough for the global table. Among n rows with K keys, about n * n / 2K repeat one. A group
// sees too few of those to tell, so all add to one balance how far they are from the repeats of half a table of keys.
INLINE bool seems_to_fit(GlobalTable shared, uint rows, int repeats, local int* balance) {
  const int par = rows * rows / shared.slots, surplus = min(repeats - par, 4 * par);
  if (local_id() == 0) *balance = atomic_add(shared.balance, surplus) + surplus;
  barrier(CLK_LOCAL_MEM_FENCE);
  return *balance > 4 * par;
}

// Moves what it can of a group's table to the global one, and gives how many pairs are left.
INLINE uint pass_on(local Table* table, GlobalTable shared, uint copies PARAMETERS) {
  uint moved = 0;
  for (uint slot = local_id(); slot < SLOTS; slot += GROUP) {
    const KEY key = table->keys[slot];
    if (key == NO_KEY || !absorb_globally(shared, key, from_cell(table->cells[slot]), slot & (copies - 1) ARGUMENTS)) continue;
    table->keys[slot] = NO_KEY;
    moved++;
  }
  atomic_sub(&table->used, moved);
  barrier(CLK_LOCAL_MEM_FENCE);
  return table->used;
}

// Before combine_pairs. A work-item takes one slot.
kernel GROUPED void clear_global_table(LIST_PARAMETERS PARAMETERS) {
  const GlobalTable table = GLOBAL_TABLE;
  table.keys[get_global_id(0)] = NO_KEY;
  table.cells[get_global_id(0)] = to_cell(identity);
  if (get_global_id(0) == 0) *length = *table.balance = 0;
}

// After combine_pairs. A work-item takes ITEMS slots.
kernel GROUPED void list_global_table(LIST_PARAMETERS PARAMETERS) {
  local uint next_pair;
  const GlobalTable table = GLOBAL_TABLE;
  const uint first = get_group_id(0) * (GROUP * ITEMS) + local_id();
  if (local_id() == 0) next_pair = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  KEY owners[ITEMS];
  uint mine = 0;
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) mine += (owners[item] = table.keys[first + item * GROUP]) != NO_KEY;
  uint at = mine > 0 ? atomic_add(&next_pair, mine) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (local_id() == 0) next_pair = atomic_add(length, next_pair);
  barrier(CLK_LOCAL_MEM_FENCE);
  const Pairs pairs = {length, pair_keys, pair_values};
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    if (owners[item] != NO_KEY) put_pair(pairs, next_pair + at++, owners[item], from_cell(table.cells[first + item * GROUP]));
  }
}

#else
#define GLOBAL_TABLE_PARAMETERS
#endif

kernel GROUPED void combine_pairs(INDEX count, INDEX run, LIST_PARAMETERS PARAMETERS) {
  local Table table;
  local uint next_pair, listed;
  const Pairs pairs = {length, pair_keys, pair_values};
  const INDEX start = get_group_id(0) * run, end = min(count, start + run);
  const ulong largest = LONG_MAX / run;
  INDEX first = start;
  bool passes_on = false;
#if HAS_GLOBAL_TABLE
  local uint equal;
  local int balance;
  passes_on = !is_clustered(start, end, &equal ARGUMENTS);
#endif
  for (bool isWorthIt = length != 0; first < end && isWorthIt;) {
    const INDEX cleared_at = first;
    clear_table(&table, identity);
    if (local_id() == 0) listed = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint copies = 1, used, rows;
    do {
      absorb_rows(&table, pairs, &listed, first, min(end, first + ROUND), copies, largest ARGUMENTS);
      barrier(CLK_LOCAL_MEM_FENCE);
      used = table.used;
      barrier(CLK_LOCAL_MEM_FENCE);
      // The first round shows whether the keys are few. It may well have missed most of them.
      if (first == start) copies = copies_for(4 * used);
      first += ROUND;
      rows = min(first, end) - cleared_at;
    } while (first < end && used < (passes_on && cleared_at > start && used > rows / 8 * 7 ? SPARSE : CROWDED));

    uint left = used;
#if HAS_GLOBAL_TABLE
    if (passes_on && (used < rows / 4 * 3 || seems_to_fit(GLOBAL_TABLE, rows, rows - used - listed, &balance))) {
      left = pass_on(&table, GLOBAL_TABLE, copies ARGUMENTS);
      passes_on = left <= used / 8;
    }
#endif
    isWorthIt = left < rows / 4 * 3;
    // Rows that are only counted sort faster if none was combined, so a table that did little gives its rows back.
    const bool gives_back = COUNTS_ROWS && !isWorthIt && left == used;
    list_table(&table, pairs, &next_pair, gives_back ? rows - listed : left, gives_back);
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
