// Radix selection, for long rows. The key of a rank is found one digit at a time, from the highest. In each pass, `tally`
// counts the keys that begin with the digits found so far by their next one, and `narrow` finds that digit. So a row is
// read once for each byte of a key, whatever its keys are.

#define RADIX 256

// A row has SEARCHES of these, two for each quantile. They start as zeros.
typedef struct {
  ulong prefix;
  uint rank; // among the keys with that prefix
  uint nans; // in the whole row; only its first search has this
  uint counts[RADIX];
} Search;

// Neighbouring searches mostly have one prefix. The first of those then counts for all.
INLINE bool follows(global const Search* of_row, uint search) {
  return search > 0 && of_row[search].prefix == of_row[search - 1].prefix;
}

INLINE uint leader_of(global const Search* of_row, uint search) {
  while (follows(of_row, search)) search--;
  return search;
}

// A group takes ACROSS rows, which is 1 unless they lie side by side in memory, and `run` columns of each.
#define TALLY_PARAMETERS INDEX run, uint shift, global Search* searches, QUANTILE_PARAMETERS
#define TILES ((rows + ACROSS - 1) / ACROSS)
#define TOP (get_group_id(0) % TILES * ACROSS)
#define LEFT (get_group_id(0) / TILES * run)
#define IS_FIRST_PASS (shift == KEY_BITS - 8)

#if GROUP == 1

#define CHUNK 32

// Most chunks have no key with the prefix after a pass or two, which vector instructions find out.
INLINE void tally_chunk(uint* counts, const KEY* keys, uint length, uint shift, KEY first) {
  uint digits[CHUNK], least = RADIX;
  for (uint k = 0; k < CHUNK; k++) {
    digits[k] = min((keys[k] >> shift) - first, (KEY)RADIX);
    least = min(least, digits[k]);
  }
  if (least < RADIX) for (uint k = 0; k < length; k++) counts[digits[k]]++;
}

kernel GROUPED void tally(TALLY_PARAMETERS) {
  // One more count takes the keys with another prefix.
  uint counts[ACROSS][SEARCHES][RADIX + 1], nans[ACROSS];
  const INDEX top = TOP, left = LEFT, right = left + min(run, columns - left);
  const uint across = min(rows - top, (INDEX)ACROSS);
  for (uint x = 0; x < across; x++) {
    nans[x] = 0;
    for (uint search = 0; search < SEARCHES; search++) for (uint digit = 0; digit <= RADIX; digit++) counts[x][search][digit] = 0;
  }

  KEY keys[CHUNK];
  for (uint k = 0; k < CHUNK; k++) keys[k] = 0;
  for (INDEX column = left, length; column < right; column += length) {
    length = min(left_in_line(column, right ARGUMENTS), (INDEX)CHUNK);
    for (uint x = 0; x < across; x++) {
      const Place line = at_column(at_row(top + x ARGUMENTS), column ARGUMENTS);
      if (length < CHUNK) for (uint k = 0; k < length; k++) keys[k] = element(further(line, k ARGUMENTS) ARGUMENTS);
      else for (uint k = 0; k < CHUNK; k += PACK) elements(keys + k, further(line, k ARGUMENTS) ARGUMENTS);
      if (IS_FLOAT && IS_FIRST_PASS) for (uint k = 0; k < CHUNK; k++) nans[x] += k < length & keys[k] == LAST_KEY;
      global const Search* of_row = searches + (top + x) * (ulong)SEARCHES;
      for (uint search = 0; search < SEARCHES; search++) {
        if (!follows(of_row, search)) tally_chunk(counts[x][search], keys, length, shift, of_row[search].prefix * RADIX);
      }
    }
  }

  for (uint x = 0; x < across; x++) {
    global Search* of_row = searches + (top + x) * (ulong)SEARCHES;
    if (nans[x] > 0) atomic_add(&of_row->nans, nans[x]);
    for (uint search = 0; search < SEARCHES; search++) {
      const uint* found = counts[x][leader_of(of_row, search)];
      for (uint digit = 0; digit < RADIX; digit++) if (found[digit] > 0) atomic_add(of_row[search].counts + digit, found[digit]);
    }
  }
}

#else

#define DEPTH (GROUP / ACROSS)
#define BATCH (PACK > 8 ? 1 : 16 / PACK)
#define EACH_SEARCH _Pragma("unroll") for (uint search = 0; search < SEARCHES; search++)
#define EACH_KEY(count) _Pragma("unroll") for (uint k = 0; k < count; k++)
// The rows of a group use different banks of local memory.
#define CELL(x, search, digit) (((search) * RADIX + (digit)) * ACROSS + (x))

kernel GROUPED void tally(TALLY_PARAMETERS) {
  local uint counts[SEARCHES * RADIX * ACROSS];
  for (uint cell = local_id(); cell < SEARCHES * RADIX * ACROSS; cell += GROUP) counts[cell] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint x = local_id() % ACROSS, y = local_id() / ACROSS;
  const INDEX top = TOP, row = min(top + x, rows - 1), left = LEFT, length = top + x < rows ? min(run, columns - left) : 0;
  global Search* of_row = searches + row * (ulong)SEARCHES;
  KEY firsts[SEARCHES];
  uint leads = 0, nans = 0; // `leads` has a bit for each search
  EACH_SEARCH firsts[search] = of_row[search].prefix * RADIX, leads |= (uint)!follows(of_row, search) << search;

#define TALLY(keys, count)                                                             \
  EACH_KEY(count) nans += IS_FLOAT && keys[k] == LAST_KEY;                             \
  EACH_SEARCH if (leads >> search & 1) EACH_KEY(count) {                               \
    const KEY digit = (keys[k] >> shift) - firsts[search];                             \
    if (digit < RADIX) atomic_inc(counts + CELL(x, search, (uint)digit));              \
  }

  // The compiler does not move a load ahead of an atomic, so BATCH packs are loaded first.
  const Place start = at_row(row ARGUMENTS);
  INDEX done = 0;
  for (; length - done >= DEPTH * BATCH * PACK; done += DEPTH * BATCH * PACK) {
    KEY keys[BATCH * PACK];
#pragma unroll
    for (uint item = 0; item < BATCH; item++) {
      elements(keys + item * PACK, at_column(start, left + done + (item * DEPTH + y) * PACK ARGUMENTS) ARGUMENTS);
    }
    TALLY(keys, BATCH * PACK)
  }
  for (done += y; done < length; done += DEPTH) {
    const KEY keys[] = {element(at_column(start, left + done ARGUMENTS) ARGUMENTS)};
    TALLY(keys, 1)
  }
  if (IS_FIRST_PASS && nans > 0) atomic_add(&of_row->nans, nans);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint search = 0; search < SEARCHES && top + x < rows; search++) {
    const uint leader = leader_of(of_row, search);
    for (uint digit = y; digit < RADIX; digit += DEPTH) {
      const uint count = counts[CELL(x, leader, digit)];
      if (count > 0) atomic_add(of_row[search].counts + digit, count);
    }
  }
}

#endif

#define MY_DIGITS (RADIX / GROUP)

// Adds the digit under which the key of this rank was counted, and clears the counts for the next pass.
INLINE void add_digit(global Search* search, uint rank, local uint* scratch PARAMETERS) {
  global uint* mine = search->counts + local_id() * MY_DIGITS;
  uint total = 0;
  for (uint k = 0; k < MY_DIGITS; k++) total += mine[k];
  uint below = group_scan(total, 0, scratch ARGUMENTS).before;
  for (uint k = 0; k < MY_DIGITS; k++) {
    if (below <= rank && rank - below < mine[k]) {
      search->prefix = search->prefix * RADIX + local_id() * MY_DIGITS + k;
      search->rank = rank - below;
    }
    below += mine[k];
    mine[k] = 0;
  }
}

// A group takes one quantile of one row.
kernel GROUPED void narrow(uint shift, global Search* searches, QUANTILE_PARAMETERS) {
  local uint scratch[GROUP];
  const ulong row = get_group_id(0) / (SEARCHES / 2), level = get_group_id(0) % (SEARCHES / 2);
  global Search* pair = searches + 2 * get_group_id(0);
  const Position position = position_of(levels[level], COUNT_OF(columns - searches[row * SEARCHES].nans));
  const uint lower = IS_FIRST_PASS ? position.rank : pair[0].rank;
  const uint upper = IS_FIRST_PASS ? lower + (lower + 1 < columns) : pair[1].rank;
  barrier(CLK_GLOBAL_MEM_FENCE);
  add_digit(pair, lower, scratch ARGUMENTS);
  add_digit(pair + 1, upper, scratch ARGUMENTS);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (shift > 0 || local_id() > 0) return;
  give(at_row(row ARGUMENTS), level * level_stride, position, pair[0].prefix, pair[1].prefix, is_median);
}
