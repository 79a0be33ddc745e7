// The median of a wide window, on a CPU. The window moves along a row, and each key that comes takes the place of one
// that goes, in two heaps. The median is at 0, the lesser keys at negative places, and the parent of `at` is `at / 2`.
// The input is keys, with the border around them.

typedef struct {
  global T* keys;
  // Which of the window's slots has each place, and the other way round.
  global int *slots, *places;
  int below, above, nans;
} Heaps;

INLINE int move(const Heaps* heaps, int from, int to) {
  heaps->keys[to] = heaps->keys[from];
  heaps->places[heaps->slots[to] = heaps->slots[from]] = to;
  return from;
}

INLINE void replace(Heaps* heaps, int slot, T key) {
  global T* keys = heaps->keys;
  int at = heaps->places[slot];
  heaps->nans += IS_NAN(key) - IS_NAN(keys[at]);
  while (at != 0 && (at > 0 ? key < keys[at / 2] : key > keys[at / 2])) at = move(heaps, at / 2, at);
  if (at == 0 && keys[1] < key) at = move(heaps, 1, 0);
  if (at == 0 && keys[-1] > key) at = move(heaps, -1, 0);
  while (at > 0 && 2 * at <= heaps->above) {
    const int child = 2 * at + (keys[min(2 * at + 1, heaps->above)] < keys[2 * at]);
    if (keys[child] >= key) break;
    at = move(heaps, child, at);
  }
  while (at < 0 && 2 * at >= -heaps->below) {
    const int child = 2 * at - (keys[max(2 * at - 1, -heaps->below)] > keys[2 * at]);
    if (keys[child] <= key) break;
    at = move(heaps, child, at);
  }
  keys[at] = key;
  heaps->places[heaps->slots[at] = slot] = at;
}

// Each work-item has room for one window in `keys`, and for two in `numbers`, and takes shares until none is left.
kernel GROUPED void median_by_heaps(PASS_PARAMETERS, ulong shares, global T* keys, global int* numbers) {
  const int count = window.x * window.y * window.z;
  const size_t own = get_global_id(0) * count;
  const int below = count / 2;
  Heaps heaps = {keys + own + below, numbers + 2 * own + below, numbers + 2 * own + count, below, count - 1 - below, 0};
  for (int slot = 0; slot < count; slot++) {
    const int at = heaps.places[slot] = slot - below;
    heaps.slots[at] = slot, heaps.keys[at] = 0;
  }

  for (ulong id = get_global_id(0); id < shares; id += get_global_size(0)) {
    const Share share = share_of(id, result, run);
    global const IN* row = in + (long)share.volume * in_strides.w + share.z * in_strides.z + share.top * in_strides.y;
    const int reach = (window.x - 1) * size.w;
    // One channel after another. The window's slots are a ring of `window.x` edges.
    for (int start = share.left; start < share.left + size.w; start++) {
      for (int column = start, slot = 0; column < share.right + reach; column += size.w) {
        for (int z = 0; z < window.z; z++)
          for (int y = 0; y < window.y; y++) replace(&heaps, slot++, row[z * in_strides.z + y * in_strides.y + column]);
        if (slot == count) slot = 0;
        const T median = heaps.nans > 0 ? NAN_KEY : heaps.keys[0];
        if (column - reach >= start) store(RESULT_AT(share, share.top, column - reach), median);
      }
    }
  }
}
