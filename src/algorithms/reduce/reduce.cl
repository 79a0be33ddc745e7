// Folds the elements with combine(), in an order that depends only on their number and the device.

// Each work-group folds `run` packs into one total.
kernel GROUPED void reduce(ulong n, ulong run, T identity, global T* totals PARAMETERS) {
  local T scratch[GROUP];
  const ulong packs = n / PACK;
  const ulong first = get_group_id(0) * run;
  const ulong end = min(first + run, packs);

  // A total per lane: the chains are independent, and shorter chains round less.
  T lanes[PACK];
#pragma unroll
  for (uint lane = 0; lane < PACK; lane++) lanes[lane] = identity;
#pragma unroll UNROLL
  for (ulong pack = first + local_id(); pack < end; pack += GROUP) {
    T values[PACK];
    elements(values, pack ARGUMENTS);
#pragma unroll
    for (uint lane = 0; lane < PACK; lane++) lanes[lane] = combine(lanes[lane], values[lane]);
  }

  T total = identity;
#pragma unroll
  for (uint lane = 0; lane < PACK; lane++) total = combine(total, lanes[lane]);
  if (get_group_id(0) == 0) {
    for (ulong i = packs * PACK + local_id(); i < n; i += GROUP) total = combine(total, element(i ARGUMENTS));
  }
  total = group_scan(total, identity, scratch).total;
  if (local_id() == 0) totals[get_group_id(0)] = total;
}

// One work-group folds those totals into the result.
kernel GROUPED void finish(uint count, T identity, global const T* totals, global uint* slots, uint slot) {
  local T scratch[GROUP];
  T total = identity;
  for (uint i = local_id(); i < count; i += GROUP) total = combine(total, totals[i]);
  total = group_scan(total, identity, scratch).total;
  if (local_id() == 0) deliver(slots, slot, total);
}
