// Scan and filter cut their input into tiles, one for each work-group. A tile needs its carry: the fold of every
// element before it. This file finds that, either within the same launch or from earlier ones. The kernel's own file
// defines fold_tile(), and without LOOK_BACK a kernel total_tiles, which stores the total of each tile.

#define TILE (GROUP * ITEMS)

// What is cut into tiles: the columns of the walk's one row.
typedef struct {
  INDEX count;
  INDEX period; // a scan along an axis starts again at each multiple of this
  T identity;
  uint epoch; // of this launch's statuses
} Sequence;

INLINE INDEX tile_start(uint tile) { return (INDEX)tile * TILE; }
INLINE uint tile_length(uint tile, INDEX count) { return min(count - tile_start(tile), (INDEX)TILE); }
INLINE Place place_of(INDEX column PARAMETERS) { return at_column(at_row(0 ARGUMENTS), column ARGUMENTS); }

// Whether this group's tile is full and evenly spaced, so that further() reaches all of it.
INLINE bool is_straight(INDEX count PARAMETERS) {
  return left_in_line(tile_start(get_group_id(0)), count ARGUMENTS) >= TILE;
}

// One work-item folds a whole tile.
INLINE T fold_tile(uint tile, Sequence sequence PARAMETERS);

typedef struct {
  T scratch[GROUP];
  uint nearest;
} CarryMemory;

#if LOOK_BACK

// Each 32 bits of a tile's total share a status with the state, and statuses in the same state belong together. Clearing
// them would take NVIDIA a second command, so they stay from launch to launch, and a state has the launch's epoch added.
#define WINDOW 32

#define WORDS ((sizeof(T) + 3) / 4)
typedef union {
  uint words[WORDS];
  T value;
} Words;

INLINE void publish(global ulong* statuses, uint epoch, uint state, T value) {
  if (local_id() > 0) return;
  Words bits = {{0}};
  bits.value = value;
  for (uint w = 0; w < WORDS; w++) {
    store_status(statuses + get_group_id(0) * TILE_STATUSES + w, upsample(epoch + state, bits.words[w]));
  }
}

// Gives the state of a tile, and its total in `bits`; NOT_READY after MAX_SPINS tries.
INLINE uint await_tile(global ulong* statuses, uint epoch, uint tile, Words* bits) {
  for (int tries = 0; tries < MAX_SPINS; tries++) {
    uint state = NOT_READY;
    for (uint w = 0; w < WORDS; w++) {
      const ulong status = load_status(statuses + tile * TILE_STATUSES + w);
      bits->words[w] = status;
      state = w == 0 || state == status >> 32 ? status >> 32 : NOT_READY;
    }
    if (state > epoch) return state - epoch;
  }
  return NOT_READY;
}

// A tile calls this as soon as it knows its total, and before carry_in().
INLINE void announce(global ulong* statuses, T total, Sequence sequence) {
  publish(statuses, sequence.epoch, is_cut(total) ? RUNNING_TOTAL : OWN_TOTAL, total);
}

// The whole group calls this together, with its tile's total. It reads the statuses of WINDOW tiles at a time.
INLINE T carry_in(global ulong* statuses, T total, local CarryMemory* memory, Sequence sequence PARAMETERS) {
  if (local_id() == 0) memory->nearest = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const T identity = sequence.identity;
  T carry = identity;
  int end = get_group_id(0);
  uint nearest; // one more than the last work-item that saw a running total
  do {
    const int tile = end - WINDOW + (int)local_id();
    Words seen;
    seen.value = identity;
    if (tile >= 0 && tile < end) {
      const uint state = await_tile(statuses, sequence.epoch, tile, &seen);
      if (state == NOT_READY) seen.value = fold_tile(tile, sequence ARGUMENTS);
      if (state == RUNNING_TOTAL) atomic_max(&memory->nearest, local_id() + 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    nearest = memory->nearest;
    const T mine = local_id() + 1 < nearest ? identity : seen.value;
    carry = combine(group_scan(mine, identity, memory->scratch ARGUMENTS).total, carry);
    end -= WINDOW;
  } while (nearest == 0 && end > 0);

  if (!is_cut(total)) publish(statuses, sequence.epoch, RUNNING_TOTAL, combine(carry, total));
  return carry;
}

#else

INLINE void announce(global ulong* carries, T total, Sequence sequence) {}

INLINE T carry_in(global ulong* carries, T total, local CarryMemory* memory, Sequence sequence PARAMETERS) {
  return get_group_id(0) == 0 ? sequence.identity : ((global T*)carries)[get_group_id(0) - 1];
}

#endif
