// The middle of a scan in three launches: the totals of the parts become their running totals.

#if !LOOK_BACK

// Each work-group scans its own `count` totals, in place.
kernel GROUPED void scan_totals(uint count, VALUE identity, global ulong* carries PARAMETERS) {
  local T scratch[GROUP];
  global T* totals = (global T*)carries + get_group_id(0) * count;
  const T none = term(identity, false);
  T carry = none;
  for (uint round = 0; round < count; round += GROUP * ITEMS) {
    const uint first = round + local_id() * ITEMS, end = min(first + ITEMS, count);
    T running = none;
    for (uint at = first; at < end; at++) running = combine(running, totals[at]);
    const Scanned scanned = group_scan(running, none, scratch ARGUMENTS);
    running = scanned.before;
    for (uint at = first; at < end; at++) {
      running = combine(running, totals[at]);
      totals[at] = combine(carry, running);
    }
    carry = combine(carry, scanned.total);
  }
}

#endif
