// Keeps the `k` keys of lowest rank among the n of each row, and of equal ones the earlier. They stay in the row's order.
// A row may be cut into `pieces`, each of which gives k of its own. A work-group takes one piece.

#define RADIX 256
#define MY_DIGITS (RADIX / GROUP)
#define EACH_ITEM _Pragma("unroll") for (uint item = 0; item < ITEMS; item++)

// Where the keys that are kept end. Without its lowest `shift` bits, a rank below `prefix` is kept, and so are the first
// `ties` that equal it.
typedef struct {
  KEY prefix;
  uint shift, ties;
  bool keeps_all_ties;
} Cut;

// Counts the keys that begin with the prefix, by their next digit.
INLINE void count_digits(local uint* counts, Cut cut, Place start, uint length PARAMETERS) {
  for (uint first = local_id(); first < length; first += GROUP * ITEMS) {
    // The compiler does not move a load ahead of an atomic, so they all come first.
    KEY held[ITEMS];
    EACH_ITEM held[item] = load_keys(further(start, min(first + item * GROUP, length - 1) ARGUMENTS));
    EACH_ITEM {
      const KEY digit = (rank_of(held[item]) >> (cut.shift - 8)) - cut.prefix * RADIX;
      if (digit <= RADIX - 1 && first + item * GROUP < length) atomic_inc(counts + digit);
    }
  }
}

// Finds the prefix one digit at a time, from the highest.
INLINE Cut find_cut(local uint* counts, local uint* scratch, local Cut* found, Place start, uint length, uint k PARAMETERS) {
  Cut cut = {0, 8 * sizeof(KEY), k, false};
  local uint* mine = counts + local_id() * MY_DIGITS;
  do {
    for (uint digit = 0; digit < MY_DIGITS; digit++) mine[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    count_digits(counts, cut, start, length ARGUMENTS);
    barrier(CLK_LOCAL_MEM_FENCE);

    uint total = 0;
    for (uint digit = 0; digit < MY_DIGITS; digit++) total += mine[digit];
    uint below = group_scan(total, 0, scratch ARGUMENTS).before;
    for (uint digit = 0; digit < MY_DIGITS; below += mine[digit++]) {
      const uint ties = cut.ties - below;
      if (below < cut.ties && ties <= mine[digit]) {
        *found = (Cut){cut.prefix * RADIX + local_id() * MY_DIGITS + digit, cut.shift - 8, ties, ties == mine[digit]};
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    cut = *found;
  } while (cut.shift > 0 && !cut.keeps_all_ties);
  return cut;
}

// One scan counts both kinds of key in a tile: those below the cut, and above those, the ties.
#define TIE 0x10000

kernel GROUPED void radix_select(uint n, uint k, uint pieces, int makes_indices PARAMETERS) {
  local uint counts[RADIX], scratch[GROUP];
  local Cut found;
  const uint piece = (uint)get_group_id(0) % pieces;
  const uint skipped = (ulong)n * piece / pieces, length = (ulong)n * (piece + 1) / pieces - skipped;
  const Place row = at_row((uint)get_group_id(0) / pieces ARGUMENTS), start = further(row, skipped ARGUMENTS);
  const Cut cut = find_cut(counts, scratch, &found, start, length, k ARGUMENTS);

  uint below = 0, ties = 0; // in earlier tiles
#define KEPT(counted) (below + (counted) % TIE + min(ties + (counted) / TIE, cut.ties))
  for (uint tile = 0; tile < length; tile += GROUP * ITEMS) {
    const uint first = tile + local_id() * ITEMS;
    KEY held[ITEMS];
    uint kinds[ITEMS], mine = 0;
    EACH_ITEM held[item] = load_keys(further(start, min(first + item, length - 1) ARGUMENTS));
    EACH_ITEM {
      const KEY prefix = rank_of(held[item]) >> cut.shift;
      mine += kinds[item] = first + item >= length || prefix > cut.prefix ? 0 : prefix < cut.prefix ? 1 : TIE;
    }
    const Scanned scanned = group_scan(mine, 0, scratch ARGUMENTS);
    uint before = scanned.before;
    EACH_ITEM {
      const uint place = KEPT(before);
      before += kinds[item];
      if (KEPT(before) == place) continue;
      const Place target = further(row, piece * k + place ARGUMENTS);
      store_sorted_keys(target, held[item]);
      store_sorted_values(target, makes_indices ? skipped + first + item : load_values(further(start, first + item ARGUMENTS)));
    }
    below += scanned.total % TIE;
    ties += scanned.total / TIE;
  }
}
