// Notes an index that is out of range, for the host to throw at its next wait. Only the first is kept.
// The record is three longs: one more than the site, the index, and the length.
static void report_fault(global uint* faults, uint site, long index, long length) {
  if (atomic_cmpxchg(faults, 0, site + 1) != 0) return;
  ((global long*)faults)[1] = index;
  ((global long*)faults)[2] = length;
}
