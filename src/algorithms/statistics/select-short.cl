// Selects from rows that are short enough to be held, by bisection. The key of a rank is found one bit at a time, from
// the highest, by counting the keys below a pivot. Nothing moves, so equal keys cost no more than others.

#if GROUP == 1

// A CPU holds LANES rows, one in each lane of its vectors.
#define LANES 16
typedef VECTOR(KEY, LANES) Keys;
typedef Keys Counts;
typedef struct {
  global Keys* keys;
  uint length;
} Held;
#define EACH_KEY(held) for (uint item = 0; item < (held)->length; item++)
#define WHERE(condition, yes, no) select(no, yes, condition) // Oclgrind gets ?: wrong for vectors
#define TOTAL(count, held) (count)
#define LEAST(key, held) (key)
#define ARE_ALL(conditions, held) all(conditions)

#else

// On a GPU, the work-items that share a row each hold HELD packs of it. See row-share.cl.
typedef KEY Keys;
typedef uint Counts;
typedef struct {
  uint counts[GROUP / IN_WARP];
  KEY keys[GROUP / IN_WARP];
  uint is_open;
} Scratch;
typedef struct {
  KEY keys[HELD * PACK];
  local Scratch* scratch;
} Held;
#define EACH_KEY(held) _Pragma("unroll") for (uint item = 0; item < HELD * PACK; item++)
#define WHERE(condition, yes, no) ((condition) ? (yes) : (no))
#define TOTAL(count, held) (FREE_SCRATCH, share_0(count, (held)->scratch->counts ARGUMENTS))
#define LEAST(key, held) (FREE_SCRATCH, share_1(key, (held)->scratch->keys ARGUMENTS))
#define ARE_ALL(condition, held) holds_for_group(condition, &(held)->scratch->is_open)

// With PTX, work-items may still be reading the last total.
#define FREE_SCRATCH (PTX && WIDTH > IN_WARP ? barrier(CLK_LOCAL_MEM_FENCE) : (void)0)

INLINE bool holds_for_group(bool condition, local uint* is_open) {
  barrier(CLK_LOCAL_MEM_FENCE);
  if (local_id() == 0) *is_open = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!condition) *is_open = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  return !*is_open;
}

#endif

INLINE Counts count_below(const Held* held, Keys pivot PARAMETERS) {
  Counts count = 0;
  EACH_KEY(held) count = WHERE(held->keys[item] < pivot, count + 1, count);
  return TOTAL(count, held);
}

// The least key that is at least `start`. Those below it wrap round.
INLINE Keys least_from(const Held* held, Keys start PARAMETERS) {
  Keys least = (KEY)-1;
  EACH_KEY(held) least = min(least, held->keys[item] - start);
  return LEAST(least, held) + start;
}

// Finds the keys of a rank and of the next, among the `count` lowest.
INLINE void bisect(const Held* held, Counts rank, Counts count, Keys* lower, Keys* upper PARAMETERS) {
  // The keys that begin with the bits found so far have the ranks from `first` up to `end`.
  Keys prefix = 0;
  Counts first = 0, end = count;
  for (uint bit = KEY_BITS; bit > 0;) {
    for (const uint pause = bit - 4; bit > pause;) {
      const Keys pivot = prefix | (KEY)1 << --bit;
      const Counts below = count_below(held, pivot ARGUMENTS);
      prefix = WHERE(below <= rank, pivot, prefix);
      first = WHERE(below <= rank, below, first);
      end = WHERE(below <= rank, end, below);
    }
    if (ARE_ALL(end <= first + 1, held)) break;
  }
  *lower = least_from(held, prefix ARGUMENTS);
  const Keys next = least_from(held, *lower + 1 ARGUMENTS);
  *upper = WHERE(end > rank + 1, *lower, next);
}

#if GROUP == 1

typedef union {
  Keys whole;
  KEY lanes[LANES];
} Lanes;

// A work-item takes `run` rows, and has room for LANES of them in `scratch`.
kernel GROUPED void select_short(INDEX run, global Keys* scratch, QUANTILE_PARAMETERS) {
  const Held held = {scratch + get_group_id(0) * columns, columns};
  global KEY* keys = (global KEY*)held.keys;
  for (INDEX top = get_group_id(0) * run, bottom = min(top + run, rows); top < bottom; top += LANES) {
    Place starts[LANES];
    for (uint lane = 0; lane < LANES; lane++) starts[lane] = at_row(min(top + lane, rows - 1) ARGUMENTS);
    for (uint column = 0; column < columns; column++) {
      for (uint lane = 0; lane < LANES; lane++) {
        keys[column * LANES + lane] = element(at_column(starts[lane], column ARGUMENTS) ARGUMENTS);
      }
    }
    const Lanes numbers = {IS_FLOAT ? count_below(&held, LAST_KEY ARGUMENTS) : (Counts)columns};
    for (uint level = 0; level < level_count; level++) {
      Position positions[LANES];
      Lanes ranks, lower, upper;
      for (uint lane = 0; lane < LANES; lane++) {
        positions[lane] = position_of(levels[level], COUNT_OF(numbers.lanes[lane]));
        ranks.lanes[lane] = positions[lane].rank;
      }
      bisect(&held, ranks.whole, numbers.whole, &lower.whole, &upper.whole ARGUMENTS);
      for (uint lane = 0; lane < LANES && top + lane < rows; lane++) {
        give(starts[lane], level * level_stride, positions[lane], lower.lanes[lane], upper.lanes[lane], is_median);
      }
    }
  }
}

#else

kernel GROUPED void select_short(QUANTILE_PARAMETERS) {
  local Scratch scratch;
  Held held;
  held.scratch = &scratch;
  const INDEX row = MY_ROW, packs = columns / PACK;
  const Place start = at_row(min(row, rows - 1) ARGUMENTS);
  // Past the end the last pack is read again, since a branch here would keep the loads from overlapping.
#pragma unroll
  for (uint item = 0; item < HELD; item++) {
    const INDEX pack = min((INDEX)(item * WIDTH + MY_POSITION), packs - 1);
    elements(held.keys + item * PACK, at_column(start, pack * PACK ARGUMENTS) ARGUMENTS);
  }
  EACH_KEY(&held) if (item / PACK * WIDTH + MY_POSITION >= packs) held.keys[item] = LAST_KEY;

  const uint numbers = IS_FLOAT ? count_below(&held, LAST_KEY ARGUMENTS) : columns;
  for (uint level = 0; level < level_count; level++) {
    const Position position = position_of(levels[level], COUNT_OF(numbers));
    KEY lower, upper;
    bisect(&held, position.rank, numbers, &lower, &upper ARGUMENTS);
    if (MY_POSITION == 0 && row < rows) give(start, level * level_stride, position, lower, upper, is_median);
  }
}

#endif
