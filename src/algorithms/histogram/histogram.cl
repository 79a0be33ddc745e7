// Adds 1 to a bin's count for each element of x. bin_of() gives the bin, or any number from `bins` up for none.
// With LOCAL_BINS, which is then at least `bins`, a work-group counts its `run` elements in local memory first.

typedef struct {
  Binning binning;
  uint bins;
  global uint* counts;
  long stride;
  local uint* own;
} Tally;

INLINE void tally(const Tally* to, VALUE x) {
  const uint bin = bin_of(x, &to->binning);
  if (bin >= to->bins) return;
#if !LOCAL_BINS
  atomic_inc(to->counts + bin * to->stride);
#elif GROUP == 1
  to->own[bin]++;
#else
  atomic_inc(to->own + bin);
#endif
}

INLINE void tally_run(const Tally* to, INDEX column, INDEX end PARAMETERS) {
  const Place origin = at_row(0 ARGUMENTS);
#if GROUP == 1
  while (column < end) {
    const Place line = at_column(origin, column ARGUMENTS);
    const uint length = left_in_line(column, end ARGUMENTS);
    for (uint step = 0; step < length; step++) tally(to, load_x(further(line, step ARGUMENTS)));
    column += length;
  }
#else
  // The compiler does not move a load ahead of an atomic, so ITEMS packs are loaded first.
  for (; end - column >= GROUP * ITEMS * PACK; column += GROUP * ITEMS * PACK) {
    VALUE values[ITEMS * PACK];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      load_pack_x(values + item * PACK, at_column(origin, column + (item * GROUP + local_id()) * PACK ARGUMENTS));
    }
#pragma unroll
    for (uint k = 0; k < ITEMS * PACK; k++) tally(to, values[k]);
  }
  for (column += local_id(); column < end; column += GROUP) tally(to, load_x(at_column(origin, column ARGUMENTS)));
#endif
}

#define COUNTS_PARAMETERS uint bins, global uint* counts, long offset, long stride

// This runs first, unless one group has all the counts in local memory. It is cheaper to enqueue than a fill.
kernel GROUPED void clear(COUNTS_PARAMETERS) {
  for (uint bin = get_global_id(0); bin < bins; bin += get_global_size(0)) counts[offset + bin * stride] = 0;
}

kernel GROUPED void histogram(INDEX count, INDEX run, COUNTS_PARAMETERS, BINNING_PARAMETERS PARAMETERS) {
  local uint own[LOCAL_BINS ? LOCAL_BINS : 1];
  const Tally to = {BINNING, bins, counts + offset, stride, own};
#if LOCAL_BINS
  for (uint bin = local_id(); bin < bins; bin += GROUP) own[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#endif

  const INDEX column = get_group_id(0) * run;
  tally_run(&to, column, column + min(run, count - column) ARGUMENTS);

#if LOCAL_BINS
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = local_id(); bin < bins; bin += GROUP) {
    if (get_num_groups(0) == 1) to.counts[bin * stride] = own[bin];
    else if (own[bin] > 0) atomic_add(to.counts + bin * stride, own[bin]);
  }
#endif
}
