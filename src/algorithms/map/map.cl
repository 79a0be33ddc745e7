// out[i] = element(i). A work-group takes GROUP * ITEMS packs.

kernel GROUPED void map(ulong n, global T* out PARAMETERS) {
  const ulong packs = n / PACK;
  const ulong first = (ulong)get_group_id(0) * GROUP * ITEMS + local_id();
  for (uint item = 0; item < ITEMS; item++) {
    const ulong pack = first + item * GROUP;
    if (pack >= packs) break;
    PACK_OF(T) result;
    elements(result.lanes, pack ARGUMENTS);
    ((global VECTOR(T, PACK)*)out)[pack] = result.whole;
  }
  if (get_group_id(0) == 0) {
    for (ulong i = packs * PACK + local_id(); i < n; i += GROUP) out[i] = element(i ARGUMENTS);
  }
}
