// Running totals under combine(), which need not commute. Rows of any length lie end to end and are scanned as one
// sequence, in which each is a segment.

#define SCAN_PARAMETERS INDEX count, INDEX period, VALUE identity, global ulong* carries, uint epoch
#define SEQUENCE ((Sequence){count, period, term(identity, false), epoch})

INLINE bool is_head_at(Place place, INDEX column PARAMETERS) {
  return is_head(place, place_of(column - (column > 0) ARGUMENTS));
}

INLINE bool ends_segment(INDEX column, INDEX period PARAMETERS) {
  return (column + 1) % period == 0 || is_head_at(place_of(column + 1 ARGUMENTS), column + 1 ARGUMENTS);
}

// The term that is `step` on from `line`, the place of `column`.
INLINE T term_at(Place line, INDEX column, uint step PARAMETERS) {
  const Place place = further(line, step ARGUMENTS);
  return term(value_at(place), is_head_at(place, column + step ARGUMENTS));
}

// A CPU takes several cycles to add floats, so it folds them in blocks, whose chains overlap. Integers it adds best in
// one plain loop.
#define BLOCK 8
#define IN_BLOCKS (GROUP == 1 && !IS_INTEGER)

INLINE T fold_tile(uint tile, Sequence sequence PARAMETERS) {
  INDEX column = tile_start(tile);
  const INDEX end = column + tile_length(tile, sequence.count);
  T total = sequence.identity;
#if BY_PERIOD
  const INDEX last_row = end - 1 - (end - 1) % sequence.period;
  total.is_cut = last_row >= column;
  column = max(column, last_row);
#endif
  while (column < end) {
    const Place line = place_of(column ARGUMENTS);
    const uint length = left_in_line(column, end ARGUMENTS);
    uint step = 0;
    for (; IN_BLOCKS && step + BLOCK <= length; step += BLOCK) {
      T block = term_at(line, column, step ARGUMENTS);
#pragma unroll
      for (uint k = 1; k < BLOCK; k++) block = combine(block, term_at(line, column, step + k ARGUMENTS));
      total = combine(total, block);
    }
    for (; step < length; step++) total = combine(total, term_at(line, column, step ARGUMENTS));
    column += length;
  }
  return total;
}

#if GROUP == 1

kernel GROUPED void total_tiles(SCAN_PARAMETERS PARAMETERS) {
  ((global T*)carries)[get_group_id(0)] = fold_tile(get_group_id(0), SEQUENCE ARGUMENTS);
}

#if CHECKS_OVERFLOW
// One short for a negative number. PoCL's abs() is undefined for the least integer.
INLINE UNSIGNED magnitude(VALUE x) { return x < 0 ? ~x : x; }

// Checking each sum would double the time. This bounds the tile's terms with vector instructions, while they are in
// the cache. Only a tile that comes near the type's ends is then scanned again, with checks.
INLINE bool may_wrap(T carry, INDEX count PARAMETERS) {
  const INDEX end = tile_start(get_group_id(0)) + tile_length(get_group_id(0), count);
  UNSIGNED bound = 0;
  for (INDEX column = tile_start(get_group_id(0)); column < end;) {
    const Place line = place_of(column ARGUMENTS);
    const uint length = left_in_line(column, end ARGUMENTS);
    for (uint step = 0; step < length; step++) {
      bound |= magnitude(value_at(further(line, step ARGUMENTS)));
    }
    column += length;
  }
  const UNSIGNED most = (UNSIGNED)-1 >> ((VALUE)-1 < 0);
  return bound >= (most - magnitude(value_of(carry))) / TILE;
}
#endif

// If it `checks`, it gives whether a result has wrapped.
INLINE bool scan_tile(SCAN_PARAMETERS, bool exclusive, bool checks PARAMETERS) {
  const T none = term(identity, false);
  INDEX column = tile_start(get_group_id(0));
  const INDEX end = column + tile_length(get_group_id(0), count);
  INDEX left_in_row = (period - column % period) % period;
  T carry = carry_in(carries, none, 0, SEQUENCE ARGUMENTS), running = none;
  bool wrapped = false;
  while (column < end) {
    if (left_in_row == 0) {
      carry = running = none;
      left_in_row = period;
    }
    const Place line = place_of(column ARGUMENTS);
    const uint length = min(left_in_row, left_in_line(column, end ARGUMENTS));
    uint step = 0;
    for (; IN_BLOCKS && step + BLOCK <= length; step += BLOCK) {
      const T before = combine(carry, running);
      T block = none;
#pragma unroll
      for (uint k = 0; k < BLOCK; k++) {
        const T next = term_at(line, column, step + k ARGUMENTS);
        store_out(further(line, step + k ARGUMENTS), advance(&block, next, before, identity, exclusive ARGUMENTS));
      }
      running = combine(running, block);
    }
    for (; step < length; step++) {
      const T next = term_at(line, column, step ARGUMENTS);
      store_out(further(line, step ARGUMENTS), advance(&running, next, carry, identity, exclusive ARGUMENTS));
      if (checks && has_wrapped(running, next, carry ARGUMENTS)) {
        wrapped = wrapped || !exclusive || !ends_segment(column + step, period ARGUMENTS);
      }
    }
    column += length;
    left_in_row -= length;
  }
  return wrapped;
}

// With `exclusive` a constant in each branch, the loops do not test it.
kernel GROUPED void scan(SCAN_PARAMETERS, int exclusive CHECK_PARAMETERS PARAMETERS) {
  if (exclusive) scan_tile(count, period, identity, carries, epoch, true, false ARGUMENTS);
  else scan_tile(count, period, identity, carries, epoch, false, false ARGUMENTS);
#if CHECKS_OVERFLOW
  if (!may_wrap(carry_in(carries, term(identity, false), 0, SEQUENCE ARGUMENTS), count ARGUMENTS)) return;
  REPORT_IF(scan_tile(count, period, identity, carries, epoch, exclusive, true ARGUMENTS));
#endif
}

#else

// A tile moves to and from local memory in coalesced order, and there each work-item takes ITEMS neighbours.
// ITEMS is odd, so that the work-items of a warp read from different banks.
typedef struct {
  VALUE values[TILE];
  uchar heads[BY_KEYS || BY_HEADS ? TILE : 1];
} Staged;

INLINE void stage_tile(local Staged* staged, INDEX count, VALUE identity PARAMETERS) {
  const INDEX start = tile_start(get_group_id(0));
  const uint length = tile_length(get_group_id(0), count);
  if (is_straight(count ARGUMENTS)) {
    const Place first = place_of(start + local_id() ARGUMENTS);
    VALUE values[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) values[item] = value_at(further(first, item * GROUP ARGUMENTS));
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) staged->values[local_id() + item * GROUP] = values[item];
  } else {
#pragma unroll 4
    for (uint slot = local_id(); slot < TILE; slot += GROUP) {
      staged->values[slot] = slot < length ? value_at(place_of(start + slot ARGUMENTS)) : identity;
    }
  }
#if BY_KEYS || BY_HEADS
#pragma unroll 8
  for (uint item = 0; item < ITEMS; item++) {
    const uint slot = local_id() + item * GROUP;
    const INDEX column = start + min(slot, length - 1); // past the end any answer will do, and a branch would slow the loads
    staged->heads[slot] = is_head_at(place_of(column ARGUMENTS), column ARGUMENTS);
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Bit k says whether a segment starts at this work-item's item k.
INLINE uint my_cuts(local const Staged* staged, INDEX period) {
  const uint first = local_id() * ITEMS;
  uint cuts = 0;
#if BY_KEYS || BY_HEADS
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) cuts |= (uint)staged->heads[first + item] << item;
#endif
#if BY_PERIOD
  const INDEX in_row = (tile_start(get_group_id(0)) + first) % period;
  for (INDEX item = in_row == 0 ? 0 : period - in_row; item < ITEMS; item += period) cuts |= 1u << item;
#endif
  return cuts;
}

INLINE T fold_mine(local const Staged* staged, uint cuts, T total PARAMETERS) {
  local const VALUE* mine = staged->values + local_id() * ITEMS;
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) total = combine(total, term(mine[item], cuts & 1u << item));
  return total;
}

#if !LOOK_BACK
kernel GROUPED void total_tiles(SCAN_PARAMETERS PARAMETERS) {
  local Staged staged;
  local T scratch[GROUP];
  const T none = term(identity, false);
  stage_tile(&staged, count, identity ARGUMENTS);
  const Scanned tile = group_scan(fold_mine(&staged, my_cuts(&staged, period), none ARGUMENTS), none, scratch ARGUMENTS);
  if (local_id() == 0) ((global T*)carries)[get_group_id(0)] = tile.total;
}
#endif

kernel GROUPED void scan(SCAN_PARAMETERS, int exclusive CHECK_PARAMETERS PARAMETERS) {
  local Staged staged;
  local CarryMemory memory;
  const T none = term(identity, false);
  stage_tile(&staged, count, identity ARGUMENTS);
  const uint cuts = my_cuts(&staged, period);
  const Scanned tile = group_scan(fold_mine(&staged, cuts, none ARGUMENTS), none, memory.scratch ARGUMENTS);
  announce(carries, tile.total, SEQUENCE);
  const T carry = carry_in(carries, tile.total, &memory, SEQUENCE ARGUMENTS);

  local VALUE* mine = staged.values + local_id() * ITEMS;
  T running = tile.before;
  uint wraps = 0; // a bit for each item
#pragma unroll
  for (uint item = 0; item < ITEMS; item++) {
    const T next = term(mine[item], cuts & 1u << item);
    mine[item] = advance(&running, next, carry, identity, exclusive ARGUMENTS);
    wraps |= (uint)has_wrapped(running, next, carry ARGUMENTS) << item;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const INDEX start = tile_start(get_group_id(0));
  if (is_straight(count ARGUMENTS)) {
    const Place first = place_of(start + local_id() ARGUMENTS);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      store_out(further(first, item * GROUP ARGUMENTS), staged.values[local_id() + item * GROUP]);
    }
  } else {
    for (uint slot = local_id(); slot < tile_length(get_group_id(0), count); slot += GROUP) {
      store_out(place_of(start + slot ARGUMENTS), staged.values[slot]);
    }
  }

  for (INDEX column = start + local_id() * ITEMS; exclusive && wraps; column++, wraps >>= 1) {
    if (wraps & 1 && !ends_segment(column, period ARGUMENTS)) break;
  }
  REPORT_IF(wraps);
}

#endif
