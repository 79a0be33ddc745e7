// Adds to counts[bin] for each element. element() gives the bin, or any number from `bins` up for none.
// With LOCAL_BINS a work-group counts its `run` packs in local memory first.

#if !LOCAL_BINS
#define COUNT(bin) atomic_inc(counts + (bin))
#elif GROUP == 1
#define COUNT(bin) own[bin]++
#else
#define COUNT(bin) atomic_inc(own + (bin))
#endif

kernel GROUPED void histogram(ulong n, ulong run, uint bins, global uint* counts, local uint* own PARAMETERS) {
#if LOCAL_BINS
  for (uint bin = local_id(); bin < bins; bin += GROUP) own[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#endif

  const ulong packs = n / PACK;
  const ulong first = get_group_id(0) * run;
  const ulong end = min(first + run, packs);
  for (ulong pack = first + local_id(); pack < end; pack += GROUP) {
    uint found[PACK];
    elements(found, pack ARGUMENTS);
#pragma unroll
    for (uint lane = 0; lane < PACK; lane++) {
      if (found[lane] < bins) COUNT(found[lane]);
    }
  }
  if (get_group_id(0) == 0) {
    for (ulong i = packs * PACK + local_id(); i < n; i += GROUP) {
      const uint bin = element(i ARGUMENTS);
      if (bin < bins) COUNT(bin);
    }
  }

#if LOCAL_BINS
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = local_id(); bin < bins; bin += GROUP) {
    if (own[bin] > 0) atomic_add(counts + bin, own[bin]);
  }
#endif
}
