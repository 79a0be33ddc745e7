// What a GPU's kernels share. A work-group has its samples in local memory, and a work-item folds a *run* of ROWS
// neighbouring windows there. ROWS is odd, so runs that follow one another start in different banks.

// Of `count` values that lie GROUP apart, sets those from `begin` to `end` to samples that lie `step` apart. All the loads
// are under way at once.
INLINE void stage(local T* own, int count, global const IN* next, long step, int begin, int end) {
  const uint inside = (1ul << end) - (1ul << begin);
  IN samples[2 * ROWS];
  EACH(r, 2 * ROWS) if (r < count) samples[r] = inside >> r & 1 ? *next : 0, next += step;
  EACH(r, 2 * ROWS) if (r < count) own[r * GROUP] = value_of(samples[r]);
}

// The other indices below `count`.
#define EACH_OUTSIDE(r, begin, end, count) \
  _Pragma("unroll 1") for (int r = begin > 0 ? 0 : end; r < (count); r = r + 1 == begin ? end : r + 1)

// Folds `count` values into each total, starting one further on for each. A value is read once for them all.
INLINE void fold_run(T* totals, local const T* next, int stride, int count, global const T* taps, int step) {
  T ring[ROWS];
  EACH(r, ROWS - 1) ring[r] = *next, next += stride;
  // Intel's compiler for CPUs crashes if this counts down.
  for (int done = 0; done < count; done += ROWS) {
    EACH(k, ROWS) if (done + k < count) {
      ring[(k + ROWS - 1) % ROWS] = *next;
      const T tap = TAP(taps, 0);
      EACH(r, ROWS) totals[r] = FOLD(totals[r], ring[(k + r) % ROWS], tap);
      next += stride, taps += step;
    }
  }
}

// Along a row, the first `runs` work-items have a run each, in one channel. This is where the work-item's own starts.
INLINE int start_of_run(uint channels) { return local_id() / channels * channels * (ROWS - 1) + local_id(); }

// Trades the totals of a run for those that lie `runs` apart, so that neighbouring work-items store neighbouring columns.
INLINE void trade(T* totals, local T* line, int runs, int channels) {
  const bool has_run = local_id() < runs;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (has_run) EACH(r, ROWS) line[start_of_run(channels) + r * channels] = totals[r];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(r, ROWS) totals[r] = line[local_id() + r * runs];
}

// Stores the totals `step` apart, for as long as there is `room`. Each takes `size` of it.
INLINE void put_totals(global OUT* to, long step, int room, int size, const T* totals, T scale) {
  EACH(r, ROWS) {
    if (r * size < room) store(to, SCALED(totals[r]));
    to += step;
  }
}
