// A hash table in global memory, in which all work-groups add up what their own tables hold. It takes the keys that are
// too many for those, but few enough for the cache.

#define GLOBAL_PROBES 8

typedef struct {
  uint slots; // a power of two
  global KEY* keys;
  global CELL* cells;
  global int* balance;
} GlobalTable;

#define GLOBAL_TABLE_PARAMETERS , uint table_slots, global KEY* table_keys, global CELL* table_cells, global int* table_balance
#define GLOBAL_TABLE ((GlobalTable){table_slots, table_keys, table_cells, table_balance})

// As absorb() does. Each `copy` of a key starts at a slot of its own, which keeps queues and chains of additions short.
INLINE bool absorb_globally(GlobalTable table, KEY key, T value, uint copy PARAMETERS) {
  const uint home = mul_hi(hash(key), table.slots) + copy * GLOBAL_PROBES;
  for (uint probe = 0; probe < GLOBAL_PROBES; probe++) {
    const uint slot = (home + probe) & (table.slots - 1);
    volatile global KEY* owner = table.keys + slot;
    KEY found = PEEK(KEY, owner);
    if (found == NO_KEY) found = ATOMIC(KEY, cmpxchg)(owner, NO_KEY, key);
    if (found != NO_KEY && found != key) continue;
    update_global_cell(table.cells + slot, value ARGUMENTS);
    return true;
  }
  return false;
}
