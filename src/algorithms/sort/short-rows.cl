// A stable sort of rows so short that a work-group takes `rows_each` of them whole. It sorts each key's rank along with
// its column, and then fetches the keys and values of the first `kept` columns in that order.
//
// With IN_PIECES, a row of the arrays has `whole` keys, and is cut into `pieces` that count as rows here. The last of
// them may be short. What is kept of each goes side by side.

#define TILE (GROUP * ITEMS)

#define SORT_PARAMETERS                                                                                   \
  uint n, uint kept, uint rows, uint rows_each, int reads_across, int writes_across, int makes_indices, \
      int drops_keys, uint pieces, uint whole PARAMETERS

INLINE void move(Place row, uint from, uint to, int makes_indices, int drops_keys PARAMETERS) {
  const Place source = further(row, from ARGUMENTS), target = further(row, to ARGUMENTS);
  const KEY key = drops_keys ? 0 : load_keys(source);
#if WITH_VALUES
  store_sorted_values(target, makes_indices ? from : load_values(source));
#endif
  if (!drops_keys) store_sorted_keys(target, key);
}

#if GROUP == 1

#define RADIX 256
#define MOST_TO_COMPARE 64

// The two methods for few keys work on vectors. A comparison of those gives -1 in the lanes where it holds.
#define LANES 16
#define LANE_NUMBERS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define SHIFTED(vector) (vector).s00123456789abcde
#define AS_MASK(condition) VECTOR(VECTOR(convert_, KEY), LANES)(condition)

// Finds only the first LANES columns. The best so far stay in order in a vector, and a better key moves the rest along.
INLINE void order_by_inserting(const KEY* ranks, uint n, ushort* order) {
  VECTOR(KEY, LANES) best = 0;
  int16 columns = 0;
  for (int column = 0; column < n; column++) {
    const KEY rank = ranks[column];
    if (column >= LANES && rank >= best.sf) continue;
    const int16 yields = convert_int16(rank < best) | (LANE_NUMBERS >= column);
    const int16 moves = SHIFTED(yields) & (LANE_NUMBERS > 0);
    best = select(select(best, (VECTOR(KEY, LANES))rank, AS_MASK(yields)), SHIFTED(best), AS_MASK(moves));
    columns = select(select(columns, (int16)column, yields), SHIFTED(columns), moves);
  }
  vstore16(convert_ushort16(columns), 0, order);
}

// A key's place is the number of keys that come before it. That is quadratic, but has no branches and fills vectors.
INLINE void order_by_comparing(const KEY* ranks, uint n, ushort* order) {
  for (uint first = 0; first < n; first += LANES) {
    const VECTOR(KEY, LANES) mine = vload16(0, ranks + first);
    const int16 columns = (int)first + LANE_NUMBERS;
    int16 before = 0;
    for (int other = 0; other < n; other++) {
      before -= convert_int16(ranks[other] < mine) | (convert_int16(ranks[other] == mine) & (other < columns));
    }
    int places[LANES];
    vstore16(before, 0, places);
    for (uint lane = 0; lane < min(n - first, (uint)LANES); lane++) order[places[lane]] = first + lane;
  }
}

INLINE uint digit_of(KEY rank, uint pass) { return (uint)(rank >> 8 * pass) % RADIX; }

INLINE void order_by_radix(const KEY* ranks, uint n, ushort* order) {
  ushort spare[TILE];
  ushort *from = sizeof(KEY) % 2 ? spare : order, *to = sizeof(KEY) % 2 ? order : spare;
  for (uint i = 0; i < n; i++) from[i] = i;
  for (uint pass = 0; pass < sizeof(KEY); pass++) {
    ushort next[RADIX] = {0};
    for (uint i = 0; i < n; i++) next[digit_of(ranks[i], pass)]++;
    for (uint digit = 0, total = 0; digit < RADIX; digit++) {
      const uint count = next[digit];
      next[digit] = total;
      total += count;
    }
    for (uint i = 0; i < n; i++) to[next[digit_of(ranks[from[i]], pass)]++] = from[i];
    ushort* const sorted = to;
    to = from;
    from = sorted;
  }
}

kernel GROUPED void sort_rows(SORT_PARAMETERS) {
  // order_by_comparing() loads whole vectors, so it needs these set. Rusticl takes half a minute to compile `= {0}`.
  KEY ranks[TILE];
  for (uint i = 0; i < MOST_TO_COMPARE; i++) ranks[i] = 0;
  ushort order[TILE];
  const uint first_row = get_group_id(0) * rows_each;
  for (uint done = 0; done < min(rows_each, rows - first_row); done++) {
    const Place row = at_row(first_row + done ARGUMENTS);
    for (uint i = 0; i < n; i++) ranks[i] = rank_of(load_keys(further(row, i ARGUMENTS)));
    if (kept <= LANES) order_by_inserting(ranks, n, order);
    else if (n <= MOST_TO_COMPARE) order_by_comparing(ranks, n, order);
    else order_by_radix(ranks, n, order);
    for (uint i = 0; i < kept; i++) move(row, order[i], i, makes_indices, drops_keys ARGUMENTS);
  }
}

#else

// A merge sort. Each work-item holds ITEMS neighbouring slots, and a row is padded to a whole number of work-items.
// ITEMS is odd, so that the work-items of a warp use different banks of local memory.

typedef struct {
  KEY ranks[ITEMS];
  uint columns[ITEMS];
} Held;

// Swapping only neighbours, and never equal ones, keeps it stable.
INLINE void sort_held(Held* held) {
#pragma unroll
  for (uint round = 0; round < ITEMS; round++) {
#pragma unroll
    for (uint pair = 0; pair < ITEMS / 2; pair++) {
      const uint left = 2 * pair + round % 2, right = left + 1;
      const KEY a = held->ranks[left], b = held->ranks[right];
      const uint a_column = held->columns[left], b_column = held->columns[right];
      held->ranks[left] = b < a ? b : a;
      held->ranks[right] = b < a ? a : b;
      held->columns[left] = b < a ? b_column : a_column;
      held->columns[right] = b < a ? a_column : b_column;
    }
  }
}

// Takes this work-item's share of the merge of the sorted slots from `start` to `middle` and from there to `end`.
INLINE void merge(Held* held, local const KEY* ranks, local const ushort* columns, uint start, uint middle, uint end) {
  // A binary search finds how many of the keys before its share come from the left.
  const uint skipped = local_id() * ITEMS - start;
  uint least = skipped - min(skipped, end - middle), most = min(skipped, middle - start);
  while (least < most) {
    const uint guess = (least + most) / 2;
    if (ranks[start + guess] <= ranks[middle + skipped - 1 - guess]) least = guess + 1;
    else most = guess;
  }

  uint left = start + least, right = middle + skipped - least;
  KEY left_rank = ranks[left], right_rank = ranks[right];
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    const bool is_right = right < end & (left == middle | right_rank < left_rank);
    const uint taken = is_right ? right : left;
    held->ranks[item] = is_right ? right_rank : left_rank;
    held->columns[item] = columns[taken];
    const KEY following = ranks[taken + 1];
    left_rank = is_right ? left_rank : following;
    right_rank = is_right ? following : right_rank;
    left += !is_right;
    right += is_right;
  }
}

// The row and column of an element, counting across the rows if they lie side by side in memory, and else along them.
INLINE uint2 locate(uint element, uint rows, uint columns, int is_across) {
  const uint side = is_across ? rows : columns;
  const uint slow = element / side, fast = element - slow * side;
  return is_across ? (uint2)(fast, slow) : (uint2)(slow, fast);
}

kernel GROUPED void sort_rows(SORT_PARAMETERS) {
  local KEY ranks[TILE + 1]; // merge() looks one slot ahead
  local ushort columns[TILE];
  const uint first_row = get_group_id(0) * rows_each, own_rows = min(rows_each, rows - first_row);
  const uint width = (n + ITEMS - 1) / ITEMS * ITEMS; // slots for each row
  // A group takes one piece at most.
  const uint piece = IN_PIECES ? first_row % pieces : 0, top = IN_PIECES ? first_row / pieces : first_row;
  const uint skipped = piece * n, length = IN_PIECES ? min(n, whole - skipped) : n;

#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    const uint element = item * GROUP + local_id();
    const uint2 at = locate(element, own_rows, n, reads_across);
    const Place place = further(at_row(top + at.x ARGUMENTS), skipped + at.y ARGUMENTS);
    const KEY key = element < own_rows * length ? load_keys(place) : 0;
    if (element < own_rows * length) ranks[at.x * width + at.y] = rank_of(key);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint first_slot = local_id() * ITEMS, first_column = first_slot % width;
  const uint row_start = first_slot - first_column;
  const bool has_row = first_slot < own_rows * width;
  Held held;
  if (has_row) {
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      // The padding has the highest rank and comes last, so it stays there.
      held.ranks[item] = first_column + item < length ? ranks[first_slot + item] : (KEY)-1;
      held.columns[item] = first_column + item;
    }
    sort_held(&held);
  }

  for (uint sorted = 1;; sorted *= 2) { // the work-items in each sorted stretch
    if (has_row) {
#pragma unroll
      for (uint item = 0; item < ITEMS; item++) {
        ranks[first_slot + item] = held.ranks[item];
        columns[first_slot + item] = held.columns[item];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (sorted * ITEMS >= n) break;
    const uint start = row_start + (first_column / ITEMS & -2 * sorted) * ITEMS, row_end = row_start + width;
    if (has_row) {
      merge(&held, ranks, columns, start, min(start + sorted * ITEMS, row_end), min(start + 2 * sorted * ITEMS, row_end));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (uint element = local_id(); element < own_rows * kept; element += GROUP) {
    const uint2 at = locate(element, own_rows, kept, writes_across);
    const uint from = skipped + columns[at.x * width + at.y];
    move(at_row(top + at.x ARGUMENTS), from, piece * kept + at.y, makes_indices, drops_keys ARGUMENTS);
  }
}

#endif
