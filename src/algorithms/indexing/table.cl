// A hash table in local memory, in which a work-group combines the values of equal keys. That keeps frequent keys
// away from global memory, where their atomics would have to queue. A value that finds no room is left to the caller.

// Marks a free slot. It is a number that data seldom has, and a key that equals it just finds no room.
#define NO_KEY ((KEY)0x9e3779b97f4a7c15ul)

// NVIDIA has an atomic addition of 32-bit floats.
#define ADDS_NATIVELY (ADDS_FLOATS && PTX && VALUE_BYTES == 4)

// A cell is a T in a word that atomics can change.
typedef union {
  CELL bits;
  T value;
} Cell;

INLINE CELL to_cell(T value) {
  Cell cell = {0};
  cell.value = value;
  return cell.bits;
}

INLINE T from_cell(CELL bits) { return ((Cell){bits}).value; }

typedef struct {
  KEY keys[SLOTS];
  CELL cells[SLOTS];
  uint used;
} Table;

INLINE void clear_table(local Table* table, T identity) {
  for (uint slot = local_id(); slot < SLOTS; slot += GROUP) {
    table->keys[slot] = NO_KEY;
    table->cells[slot] = to_cell(identity);
  }
  if (local_id() == 0) table->used = 0;
}

#if GROUP == 1
#define SHARED local
#define INCREMENT(counter) (counter)++
#else
#define SHARED volatile local
#define INCREMENT(counter) atomic_inc(&(counter))
#endif

// Whether a slot is this key's, or was free and now is.
INLINE bool claim(local Table* table, uint slot, KEY key) {
  SHARED KEY* owner = table->keys + slot;
  KEY found = PEEK(KEY, owner);
#if GROUP == 1
  if (found == NO_KEY) *owner = key;
#else
  if (found == NO_KEY) found = ATOMIC(KEY, cmpxchg)(owner, NO_KEY, key);
#endif
  if (found != NO_KEY) return found == key;
  INCREMENT(table->used);
  return true;
}

INLINE void update_cell(SHARED CELL* cell, T value PARAMETERS) {
#if GROUP == 1
  *cell = to_cell(combine(from_cell(*cell), value));
#elif ADDS_INTEGERS
  ATOMIC(CELL, add)(cell, to_cell(value));
#elif ADDS_NATIVELY
  ADD_NATIVELY("shared", cell, value)
#elif ADDS_FLOATS
  ADD_BY_EXCHANGE(T, CELL, cell, value)
#else
  REPLACE(CELL, cell, to_cell(combine(from_cell(seen), value)))
#endif
}

// Fibonacci hashing, which spreads neighbouring keys evenly.
INLINE uint hash(ulong key) { return (uint)(key ^ key >> 32) * 0x9e3779b9u; }

// With few keys, work-items would queue for the same cells. So a key has `copies` slots, a power of two up to WARP,
// and `turn` picks one. It gives false if `probes` tries find no room.
INLINE bool absorb(local Table* table, KEY key, T value, uint copies, uint turn, uint probes PARAMETERS) {
  if (key == NO_KEY) return false;
  uint slot = ((uint)((ulong)hash(key) * SLOTS >> 32) & -copies) | (turn & (copies - 1));
  while (!claim(table, slot, key)) {
    if (--probes == 0) return false;
    slot += copies;
    if (slot >= SLOTS) slot -= SLOTS;
  }
  update_cell(table->cells + slot, value ARGUMENTS);
  return true;
}

// As many copies as leave the table half empty.
INLINE uint copies_for(ulong keys) {
  uint copies = WARP;
  while (copies > 1 && copies * keys > SLOTS / 2) copies /= 2;
  return copies;
}
