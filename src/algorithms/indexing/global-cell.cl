// As update_cell() of table.cl, in global memory. A cell of 64 bits needs a device with atomics for those.

INLINE void update_global_cell(volatile global CELL* cell, T value PARAMETERS) {
#if ADDS_INTEGERS
  ATOMIC(CELL, add)(cell, to_cell(value));
#elif ADDS_NATIVELY
  float old;
  if (DWARFS_SUBNORMALS(value)) ADD_NATIVELY("global", cell, value)
  else ADD_BY_REPLACING(float, uint, cell, value, old)
#elif ADDS_FLOATS
  ADD_BY_EXCHANGE(T, CELL, cell, value)
#else
  REPLACE(CELL, cell, to_cell(combine(from_cell(seen), value)))
#endif
}
