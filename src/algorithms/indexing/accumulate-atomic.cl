// Combines values into the selected elements, on a GPU. A work-group gathers what it can in a table whose keys are
// the elements' places in the buffer. The rest, and in the end the table, go to the target through atomics.

#define PROBES 2

#if ELEMENT_BYTES < 4

// Atomics are for whole words, so this changes the word around the element. If the buffer may end within that word,
// which then starts at byte `cut`, the host has lent a whole copy of it.
#define LAST_WORD_PARAMETERS , ulong cut, global uint* last_word
#define LAST_WORD_ARGUMENTS , cut, last_word

INLINE uint with_element(uint word, uint byte, T value PARAMETERS) {
#ifdef __ENDIAN_LITTLE__
  const uint shift = 8 * byte;
#else
  const uint shift = 8 * (4 - ELEMENT_BYTES - byte);
#endif
  const BITS before = word >> shift;
  BITS after;
#if IS_HALF
  const T old = vload_half(0, (const half*)&before);
  vstore_half((float)combine(old, value), 0, (half*)&after);
#else
  after = combine((T)before, value);
#endif
  return word ^ (uint)(before ^ after) << shift;
}

INLINE void update(ulong element, T value LAST_WORD_PARAMETERS PARAMETERS) {
  const ulong byte = element * ELEMENT_BYTES;
  volatile global uint* word = byte >= cut ? last_word : (global uint*)origins + byte / 4;
  REPLACE(uint, word, with_element(seen, byte % 4, value ARGUMENTS))
}

#else

#define LAST_WORD_PARAMETERS
#define LAST_WORD_ARGUMENTS

INLINE void update(ulong element, T value PARAMETERS) {
  update_global_cell((global CELL*)origins + element, value ARGUMENTS);
}

#endif

// A group takes `run` of the `count` values. The target has `targets` elements.
kernel GROUPED void accumulate(
    INDEX count, INDEX run, ulong targets, T identity LAST_WORD_PARAMETERS SELECTION_PARAMETERS PARAMETERS) {
  local Table table;
  clear_table(&table, identity);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint copies = copies_for(targets);
  const INDEX start = get_group_id(0) * run, end = min(count, start + run);
  for (INDEX first = start + local_id(); first < end; first += GROUP * ITEMS) {
    Place places[ITEMS];
    INDEX_TYPE chosen[ITEMS];
    T given[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      places[item] = at_column(at_row(0 ARGUMENTS), min(first + item * GROUP, end - 1) ARGUMENTS);
      chosen[item] = load_indices(places[item]);
      given[item] = load_values(places[item]);
    }
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      if (first + item * GROUP >= end || !locate(places + item, chosen[item] SELECTION_ARGUMENTS)) continue;
      const ulong element = (ulong)((global uchar*)places[item].origins - origins) / ELEMENT_BYTES;
      if (element <= UINT_MAX && absorb(&table, element, given[item], copies, local_id(), PROBES ARGUMENTS)) continue;
      update(element, given[item] LAST_WORD_ARGUMENTS ARGUMENTS);
    }
  }

  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint first = local_id() * copies; first < SLOTS; first += GROUP * copies) {
    // A key's copies are combined first, since every other group is about to queue for the same element.
    T total = identity;
    for (uint slot = first; slot < first + copies; slot++) {
      const KEY element = table.keys[slot];
      if (element == NO_KEY) continue;
      total = combine(total, from_cell(table.cells[slot]));
      if (slot + 1 < first + copies && table.keys[slot + 1] == element) continue;
      update(element, total LAST_WORD_ARGUMENTS ARGUMENTS);
      total = identity;
    }
  }
}
