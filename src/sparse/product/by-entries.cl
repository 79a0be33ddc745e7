// A matrix times a vector, on a GPU. The work-items load a tile's entries side by side, whatever rows they are in, and
// leave the products in local memory. Then each adds up a row of those.

#define ITEMS (TILE / GROUP)
// Each run of SPAN products is added up ahead, so that no row takes long.
#define SPAN 32
#define SPANS (TILE / SPAN)
// A span's sum lies after it. That also keeps rows of 8, 16 or 32 entries from starting in the same banks.
#define PRODUCT(at) products[(at) + (at) / SPAN]
#define SUM_OF_SPAN(span) products[(span) * (SPAN + 1) + SPAN]

INLINE T sum_between(uint at, uint end, local const T* products) {
  const uint first_span = (at + SPAN - 1) / SPAN, last_span = end / SPAN;
  T sum = 0;
  if (first_span < last_span) {
    for (; at < first_span * SPAN; at++) sum += PRODUCT(at);
    for (uint span = first_span; span < last_span; span++) sum += SUM_OF_SPAN(span);
    at = last_span * SPAN;
  }
  for (; at < end; at++) sum += PRODUCT(at);
  return sum;
}

kernel GROUPED void multiply(PRODUCT_PARAMETERS) {
  local T products[TILE + SPANS];
  const Stretch tile = tile_at(get_group_id(0), PATH_ARGUMENTS);

  // Past the tile's end, its last entry is loaded again. With no branch between them, all the loads are in flight at once.
  uint column[ITEMS];
  T value[ITEMS];
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    const uint at = min(tile.start + item * GROUP + local_id(), max(tile.end, 1u) - 1);
    column[item] = min(columns[at], last_column);
    value[item] = values[at];
  }
  uint row = tile.first_row + local_id();
  uint start = start_in(tile, row, offsets), end = start_in(tile, row + 1, offsets);
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) value[item] *= x[column[item]];
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) PRODUCT(item * GROUP + local_id()) = value[item];
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint span = local_id(); span < SPANS; span += GROUP) {
    T sum = 0;
#pragma unroll
    for (uint at = 0; at < SPAN; at++) sum += products[span * (SPAN + 1) + at];
    SUM_OF_SPAN(span) = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (; row <= tile.last_row; row += GROUP) {
    const uint next_start = start_in(tile, row + GROUP, offsets), next_end = start_in(tile, row + GROUP + 1, offsets);
    const T sum = sum_between(start - tile.start, end - tile.start, products);
    if (row < tile.last_row) y[row] = sum;
    else carries[get_group_id(0)] = sum;
    start = next_start, end = next_end;
  }
}
