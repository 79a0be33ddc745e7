// Works out the TOTALS totals of each row, and then the results: at each column with FILLS_ROWS, or else one for the row.
//
// Phase n makes values of the type T_n: the terms of total n, or in the last phase the results. It has the totals
// before it in `row`, and writes and reads `kept` from the index `at`:
//
//   pack_n(values, place, row, kept, at)   for a whole pack
//   one_n(...)                             for one element, on a CPU
//   unkept_pack_n(...)                     for a pack from memory alone, on a GPU

#define LAST(name) VECTOR(name##_, TOTALS)

#if GROUP == 1

// A work-item takes `run` rows, one after another. For each kept value, it has 8 bytes a column in `scratch`.
kernel GROUPED void rows(INDEX rows, INDEX columns, INDEX run, global ulong* scratch PARAMETERS) {
  Kept kept;
#define PLACE_KEPT(type, n) kept.value##n = (global type*)(scratch + (n * get_num_groups(0) + get_group_id(0)) * columns);
  EACH_KEPT(PLACE_KEPT)
  for (INDEX index = get_group_id(0) * run, end = min(index + run, rows); index < end; index++) {
    const Place start = at_row(index ARGUMENTS);
    Row row;
#define FOLD(n) row.total##n = fold_##n(start, columns, row, &kept ARGUMENTS);
    EACH_TOTAL(FOLD)
    Results values[PACK];
    for (INDEX column = 0, last = FILLS_ROWS ? columns : 1; column < last;) {
      const Place line = at_column(start, column ARGUMENTS);
      const INDEX length = left_in_line(column, last ARGUMENTS);
      INDEX done = 0;
      for (; FILLS_ROWS && done + PACK <= length; done += PACK) {
        LAST(pack)(values, further(line, done ARGUMENTS), row, &kept, column + done ARGUMENTS);
        put_pack(further(line, done ARGUMENTS), values);
      }
      for (; done < length; done++) {
        LAST(one)(values, further(line, done ARGUMENTS), row, &kept, column + done ARGUMENTS);
        put(further(line, done ARGUMENTS), values[0]);
      }
      column += length;
    }
  }
}

#else

// Each work-item keeps its first HELD packs in registers, and reads any others again in each phase.
kernel GROUPED void rows(INDEX rows, INDEX columns PARAMETERS) {
  const uint position = MY_POSITION;
  const INDEX index = MY_ROW;
  const INDEX packs = columns / PACK;
  const Place start = at_row(min(index, rows - 1) ARGUMENTS);
  Row row;
  Kept kept;
#define FOLD(n)                           \
  local T_##n scratch##n[GROUP / IN_WARP]; \
  row.total##n = fold_##n(start, packs, position, row, &kept, scratch##n ARGUMENTS);
  EACH_TOTAL(FOLD)

#if FILLS_ROWS
  for (uint round = 0; round < ROUNDS && index < rows; round++) {
    Results batch[BATCH][PACK];
#pragma unroll
    for (uint item = 0; item < BATCH; item++) {
      // Past the end it reads its own first pack again, which it has not written yet.
      const INDEX pack = UNKEPT(TOTALS, round, item) < packs ? UNKEPT(TOTALS, round, item) : position;
      LAST(unkept_pack)(batch[item], at_column(start, pack * PACK ARGUMENTS), row, &kept, 0 ARGUMENTS);
    }
#pragma unroll
    for (uint item = 0; item < BATCH; item++) {
      const INDEX pack = UNKEPT(TOTALS, round, item);
      if (pack < packs) put_pack(at_column(start, pack * PACK ARGUMENTS), batch[item]);
    }
  }
  Results values[HELD][PACK];
#pragma unroll
  for (uint item = 0; item < HELD; item++) {
    const INDEX pack = min((INDEX)(item * WIDTH + position), packs - 1);
    LAST(pack)(values[item], at_column(start, pack * PACK ARGUMENTS), row, &kept, item * PACK ARGUMENTS);
  }
  // An output may be an input, and work-items past the end have read the elements of others.
  if (IN_PLACE) barrier(CLK_GLOBAL_MEM_FENCE);
  if (index >= rows) return;
#pragma unroll
  for (uint item = 0; item < HELD; item++) {
    const INDEX pack = item * WIDTH + position;
    if (pack < packs) put_pack(at_column(start, pack * PACK ARGUMENTS), values[item]);
  }
#else
  Results values[PACK];
  if (position > 0 || index >= rows) return;
  LAST(unkept_pack)(values, start, row, &kept, 0 ARGUMENTS);
  put(start, values[0]);
#endif
}

#endif
