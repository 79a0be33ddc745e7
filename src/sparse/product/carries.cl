// A tile stores the sums of the rows that end in it. What it has of the row that goes on is its carry, which this adds.
// Without atomics, the order of the additions is fixed, and so a product is the same every time.
//
// A work-item has one tile and one pack of columns. Only one row can have begun before the first tile of a group, so all
// of the group add up that row's earlier carries together.

kernel GROUPED void add_carries(PATH_PARAMETERS, uint count, uint packs, global const PACK* carries, global PACK* y) {
  const uint first = get_group_id(0) / packs * GROUP, pack = get_group_id(0) % packs;
  const uint tile = min(first + local_id(), count - 1), row = tiles[tile];
  carries += pack;

  const uint open_row = tiles[first];
  const bool ends_here = open_row < tiles[min(first + GROUP, count)];
  PACK earlier = 0;
  for (uint at = (ends_here ? (offsets[open_row] + open_row) / TILE : first) + local_id(); at < first; at += GROUP) {
    earlier += carries[(size_t)at * packs];
  }
#if GROUP > 1
  local PACK sums[GROUP];
  sums[local_id()] = earlier;
#pragma unroll
  for (uint distance = GROUP / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (local_id() < distance) sums[local_id()] += sums[local_id() + distance];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  earlier = sums[0];
#endif

  if (first + local_id() < count && row < tiles[tile + 1]) {
    PACK sum = row == open_row ? earlier : (PACK)0;
    for (uint at = max((offsets[row] + row) / TILE, first); at < tile; at++) sum += carries[(size_t)at * packs];
    y[(size_t)row * packs + pack] += sum;
  }
}
