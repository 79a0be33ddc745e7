// Adds each element's weight to the sum of its bin, in one of several `tables`. A group takes `run` elements.

#define WEIGH_PARAMETERS \
  INDEX count, INDEX run, uint bins, uint tables, uint copies, global SUM* sums, BINNING_PARAMETERS PARAMETERS

#if GROUP == 1

kernel GROUPED void weigh(WEIGH_PARAMETERS) {
  const Binning binning = BINNING;
  global SUM* table = sums + get_group_id(0) * bins;
  for (uint bin = 0; bin < bins; bin++) table[bin] = 0;
  for (INDEX column = get_group_id(0) * run, end = column + min(run, count - column); column < end;) {
    const Place line = at_column(at_row(0 ARGUMENTS), column ARGUMENTS);
    const uint length = left_in_line(column, end ARGUMENTS);
    for (uint step = 0; step < length; step++) {
      const Place place = further(line, step ARGUMENTS);
      const uint bin = bin_of(load_x(place), &binning);
      if (bin < bins) table[bin] += load_weights(place);
    }
    column += length;
  }
}

#else

// With CELLS, the group adds in local memory first. There each bin has several `copies`, so that fewer work-items meet.
#if CELLS
#define SPACE local
#else
#define SPACE global
#endif

INLINE void add_to(SPACE SUM* sum, SUM weight) {
#if ADDS_INTEGERS
  // Atomics of 32 bits are in every device. Whoever wraps the low half carries.
  volatile SPACE uint* halves = (SPACE uint*)sum;
  const uint low = weight, high = ((ulong)weight >> 32) + (atomic_add(halves, low) > ~low);
  if (high != 0) atomic_add(halves + 1, high);
#elif PTX && !CELLS
  if (sizeof(SUM) == 8) __asm__ volatile("red.global.add.f64 [%0], %1;" : : "l"(sum), "d"((double)weight) : "memory");
  else ADD_NATIVELY("global", sum, (float)weight)
#else
  volatile SPACE WORD* word = (SPACE WORD*)sum;
  ADD_BY_EXCHANGE(SUM, WORD, word, weight)
#endif
}

kernel GROUPED void weigh(WEIGH_PARAMETERS) {
  const Binning binning = BINNING;
  global SUM* table = sums + get_group_id(0) % tables * bins;
#if CELLS
  local SUM cells[CELLS];
  for (uint cell = local_id(); cell < bins * copies; cell += GROUP) cells[cell] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#define SUM_OF(bin) (cells + (bin) * copies + (local_id() & (copies - 1)))
#else
#define SUM_OF(bin) (table + (bin))
#endif

  // A work-item holds weights back while they are for one bin, as they are in sorted or skewed data.
  uint held_bin = UINT_MAX;
  SUM held = 0;
  const INDEX left = get_group_id(0) * run, end = left + min(run, count - left);
  for (INDEX column = left + local_id(); column < end; column += GROUP * ITEMS) {
    VALUE values[ITEMS];
    SUM given[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const Place place = at_column(at_row(0 ARGUMENTS), min(column + item * GROUP, end - 1) ARGUMENTS);
      values[item] = load_x(place);
      given[item] = load_weights(place);
    }
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const uint bin = column + item * GROUP < end ? bin_of(values[item], &binning) : UINT_MAX;
      if (bin != held_bin && held_bin < bins) add_to(SUM_OF(held_bin), held);
      held = bin == held_bin ? held + given[item] : given[item];
      held_bin = bin;
    }
  }
  if (held_bin < bins) add_to(SUM_OF(held_bin), held);

#if CELLS
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = local_id(); bin < bins; bin += GROUP) {
    SUM sum = 0;
    for (uint copy = 0; copy < copies; copy++) sum += cells[bin * copies + copy];
    table[bin] = sum;
  }
#endif
}

#endif
