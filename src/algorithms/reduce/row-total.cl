// Folds a row for the total number PHASE. rows.cl and row-share.cl say what the names mean.

#define EACH_LANE _Pragma("unroll") for (uint lane = 0; lane < PACK; lane++)

#if GROUP == 1

INLINE T OF_PHASE(fold)(Place start, INDEX columns, Row row, Kept* kept PARAMETERS) {
  // A total for each lane: the chains are independent, and shorter chains round less.
  T total = OF_PHASE(IDENTITY), totals[PACK], values[PACK];
  EACH_LANE totals[lane] = total;
  for (INDEX column = 0; column < columns;) {
    const Place line = at_column(start, column ARGUMENTS);
    const INDEX length = left_in_line(column, columns ARGUMENTS);
    INDEX done = 0;
    for (; done + PACK <= length; done += PACK) {
      OF_PHASE(pack)(values, further(line, done ARGUMENTS), row, kept, column + done ARGUMENTS);
      EACH_LANE totals[lane] = combine(totals[lane], values[lane]);
    }
    // In a loop of their own, the terms can be worked out side by side.
    for (INDEX k = done; k < length; k++) OF_PHASE(one)(values + (k - done), further(line, k ARGUMENTS), row, kept, column + k ARGUMENTS);
    for (INDEX k = done; k < length; k++) total = combine(total, values[k - done]);
    column += length;
  }
  if (columns < PACK) return total;
#pragma unroll
  for (uint apart = PACK / 2; apart > 0; apart /= 2) {
    EACH_LANE if (lane < apart) totals[lane] = combine(totals[lane], totals[lane + apart]);
  }
  return combine(total, totals[0]);
}

#else

// The packs that are not kept are read BATCH at a time. Every other phase goes backwards, to start with those that are
// likeliest to be still in the cache.
#define ROUNDS (IS_LONG && packs > HELD * WIDTH ? (packs - HELD * WIDTH - 1) / (BATCH * WIDTH) + 1 : 0)
#define UNKEPT(phase, round, item) (INDEX)((HELD + (phase % 2 ? ROUNDS - 1 - round : round) * BATCH + item) * WIDTH + position)

INLINE T OF_PHASE(fold)(Place start, INDEX packs, uint position, Row row, Kept* kept, local T* scratch PARAMETERS) {
  T total = OF_PHASE(IDENTITY), values[PACK];
#pragma unroll
  for (uint item = 0; item < HELD; item++) {
    // Past the end the last pack is read again, since a branch here would keep the loads from overlapping.
    const INDEX pack = item * WIDTH + position;
    OF_PHASE(pack)(values, at_column(start, min(pack, packs - 1) * PACK ARGUMENTS), row, kept, item * PACK ARGUMENTS);
    EACH_LANE if (lane > 0) values[0] = combine(values[0], values[lane]);
    if (pack < packs) total = combine(total, values[0]);
  }
  for (uint round = 0; round < ROUNDS; round++) {
    T batch[BATCH][PACK];
#pragma unroll
    for (uint item = 0; item < BATCH; item++) {
      const INDEX pack = min(UNKEPT(PHASE, round, item), packs - 1);
      OF_PHASE(unkept_pack)(batch[item], at_column(start, pack * PACK ARGUMENTS), row, kept, 0 ARGUMENTS);
    }
#pragma unroll
    for (uint item = 0; item < BATCH; item++) {
      EACH_LANE if (lane > 0) batch[item][0] = combine(batch[item][0], batch[item][lane]);
      if (UNKEPT(PHASE, round, item) < packs) total = combine(total, batch[item][0]);
    }
  }
  return OF_PHASE(share)(total, scratch ARGUMENTS);
}

#endif
