// Folds the elements with combine(), in an order that depends only on their number and the device.
//
// There is one result for each row, or with BY_COLUMN for each column. When results are too few to keep the device
// busy, each is made in several `parts`, of `run` steps each, which `finish` then folds. With PTX, and given `arrivals`,
// the last group to end does that in its place. The results are calculated from the totals.

#if TO_HOST
#define OUTPUT_PARAMETERS , global uint* slots, uint slot
#define OUTPUT_ARGUMENTS , slots, slot
#define give(result, total) deliver(slots, slot, total)
#else
#define OUTPUT_PARAMETERS
#define OUTPUT_ARGUMENTS
#define place_of(result) (BY_COLUMN ? at_column(at_row(0 ARGUMENTS), result ARGUMENTS) : at_row(result ARGUMENTS))
#define give(result, total) put(place_of(result), results_at(place_of(result), total ARGUMENTS))
#endif

#define give_part(result, total)                             \
  if (parts == 1) give(result, total);                       \
  else partials[(ulong)part * (BY_COLUMN ? columns : rows) + (result)] = total

#define REDUCE_PARAMETERS                                                                     \
  INDEX rows, INDEX columns, uint parts, INDEX run, uint width, T identity, global T* partials, \
      global uint* arrivals, uint finish_width OUTPUT_PARAMETERS PARAMETERS

// Runs a statement for each `lane` of a pack.
#define EACH_LANE _Pragma("unroll") for (uint lane = 0; lane < PACK; lane++)

#if GROUP == 1 && BY_COLUMN

#define BAND 32

// Totals of several fields are added side by side only while they are in registers. So each pack of a line goes down a
// band of rows before the next does. This gives how many columns that has covered.
INLINE uint fold_bands(T* totals, INDEX top, INDEX end, INDEX column, uint length PARAMETERS) {
  const uint whole = sizeof(T) > 8 && PACK > 1 ? length / PACK * PACK : 0;
  for (; top < end && whole > 0; top += BAND) {
    for (uint done = 0; done < whole; done += PACK) {
      T band[PACK], values[PACK];
      EACH_LANE band[lane] = totals[done + lane];
      for (INDEX row = top; row < min(top + BAND, end); row++) {
        elements(values, further(at_column(at_row(row ARGUMENTS), column ARGUMENTS), done ARGUMENTS) ARGUMENTS);
        EACH_LANE band[lane] = combine(band[lane], values[lane]);
      }
      EACH_LANE totals[done + lane] = band[lane];
    }
  }
  return whole;
}

// A work-item keeps the totals of `width` columns, at most WIDEST, and adds row after row to them.
kernel GROUPED void reduce(REDUCE_PARAMETERS) {
  const uint part = get_group_id(0) % parts;
  const INDEX left = get_group_id(0) / parts * width, right = min(left + width, columns);
  T totals[WIDEST];
  for (uint column = 0; column < width; column++) totals[column] = identity;

  for (INDEX column = left; column < right;) {
    const uint length = left_in_line(column, right ARGUMENTS);
    T* mine = totals + (column - left);
    const INDEX top = part * run, end = min(top + run, rows);
    const uint banded = fold_bands(mine, top, end, column, length ARGUMENTS);
    for (INDEX row = top; row < end; row++) {
      const Place line = at_column(at_row(row ARGUMENTS), column ARGUMENTS);
      uint done = banded;
      for (; done + PACK <= length; done += PACK) {
        T values[PACK];
        elements(values, further(line, done ARGUMENTS) ARGUMENTS);
        EACH_LANE mine[done + lane] = combine(mine[done + lane], values[lane]);
      }
      for (; done < length; done++) mine[done] = combine(mine[done], element(further(line, done ARGUMENTS) ARGUMENTS));
    }
    column += length;
  }
  for (INDEX column = left; column < right; column++) give_part(column, totals[column - left]);
}

#elif GROUP == 1

// A work-item takes `width` rows, one after another.
kernel GROUPED void reduce(REDUCE_PARAMETERS) {
  const uint part = get_group_id(0) % parts;
  const INDEX first = part * run * PACK, end = part + 1 == parts ? columns : first + run * PACK;
  for (INDEX row = get_group_id(0) / parts * width, bottom = min(row + width, rows); row < bottom; row++) {
    const Place start = at_row(row ARGUMENTS);
    // A total for each lane: the chains are independent, and shorter chains round less.
    T total = identity, totals[PACK];
    EACH_LANE totals[lane] = identity;
    for (INDEX column = first; column < end;) {
      const Place line = at_column(start, column ARGUMENTS);
      const INDEX length = left_in_line(column, end ARGUMENTS);
      INDEX done = 0;
      for (; done + PACK <= length; done += PACK) {
        T values[PACK];
        elements(values, further(line, done ARGUMENTS) ARGUMENTS);
        EACH_LANE totals[lane] = combine(totals[lane], values[lane]);
      }
      for (; done < length; done++) total = combine(total, element(further(line, done ARGUMENTS) ARGUMENTS));
      column += length;
    }
    if (end - first >= PACK) {
#pragma unroll
      for (uint apart = PACK / 2; apart > 0; apart /= 2) {
        EACH_LANE if (lane < apart) totals[lane] = combine(totals[lane], totals[lane + apart]);
      }
      total = combine(total, totals[0]);
    }
    give_part(row, total);
  }
}

#else

// Folds the totals of `count` work-items that are `spacing` apart, for the first of them. `position` is this one's
// place among them. The whole group calls this together.
INLINE T fold_across(T total, uint position, uint count, uint spacing, local T* scratch PARAMETERS) {
  uint apart = count / 2;
  for (; apart * spacing >= (PTX ? WARP : 1); apart /= 2) {
    scratch[local_id()] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (position < apart) total = combine(total, scratch[local_id() + apart * spacing]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#if PTX
  for (; apart > 0; apart /= 2) {
    T other = total;
    SHUFFLE(T, other, "down", apart * spacing, 31)
    if (position < apart) total = combine(total, other);
  }
#endif
  return total;
}

// In each kernel below a group is a rectangle of work-items. It is `width` across, which is a power of two, and
// neighbours across it read neighbours in memory.
#define X (local_id() & (width - 1))
#define Y (local_id() >> (31 - clz(width)))
#define DEPTH (GROUP >> (31 - clz(width)))

// Folds the parts of `width` results, from `first` on.
INLINE void fold_parts(INDEX first, INDEX results, uint parts, uint width, T identity, global const T* partials,
                       local T* scratch OUTPUT_PARAMETERS PARAMETERS) {
  const INDEX result = first + X;
  T total = identity;
#pragma unroll 4
  for (uint part = Y, end = result < results ? parts : 0; part < end; part += DEPTH) {
    total = combine(total, partials[(ulong)part * results + result]);
  }
  total = fold_across(total, Y, DEPTH, width, scratch ARGUMENTS);
  if (Y == 0 && result < results) give(result, total);
}

#if PTX
// Whether every other group has stored its parts. OpenCL 1.2 has no fence between groups, but NVIDIA has.
INLINE bool is_last_group(global uint* arrivals, local uint* earlier) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  const uint last = get_num_groups(0) - 1;
  if (local_id() == 0) {
    // After `last`, this counts on from 0.
    __asm__ volatile("membar.gl; atom.global.inc.u32 %0, [%1], %2; membar.gl;" : "=r"(*earlier) : "l"(arrivals), "r"(last) : "memory");
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return *earlier == last;
}

#define FINISH_IF_LAST(results)                        \
  local uint earlier;                                  \
  if (arrivals && is_last_group(arrivals, &earlier))   \
  fold_parts(0, results, parts, finish_width, identity, partials, scratch OUTPUT_ARGUMENTS ARGUMENTS)
#else
#define FINISH_IF_LAST(results)
#endif

// Folds into `totals` the pack at PLACE(at), for each `at` from `first` up to `end` that is `step` further. NVIDIA's
// compiler waits for each load of a plain loop before it starts the next, so BATCH of them are made first.
#define FOLD_PACKS(first, end, step)                                                             \
  INDEX at = first;                                                                              \
  for (; at + (BATCH - 1) * step < end; at += BATCH * step) {                                    \
    T values[BATCH][PACK];                                                                       \
    EACH_OF_BATCH elements(values[item], PLACE(at + item * step) ARGUMENTS);                     \
    EACH_OF_BATCH EACH_LANE totals[lane] = combine(totals[lane], values[item][lane]);            \
  }                                                                                              \
  for (; at < end; at += step) {                                                                 \
    T values[PACK];                                                                              \
    elements(values, PLACE(at) ARGUMENTS);                                                       \
    EACH_LANE totals[lane] = combine(totals[lane], values[lane]);                                \
  }
#define EACH_OF_BATCH _Pragma("unroll") for (uint item = 0; item < BATCH; item++)

#if BY_COLUMN

#define PLACE(row) at_column(at_row(row ARGUMENTS), column ARGUMENTS)

// A work-item takes one pack of columns, and every DEPTH-th row. No pack is partial.
kernel GROUPED void reduce(REDUCE_PARAMETERS) {
  local T scratch[GROUP];
  const uint part = get_group_id(0) % parts;
  const INDEX column = (get_group_id(0) / parts * width + X) * PACK;
  const INDEX end = column < columns ? min((part + 1) * run, rows) : 0;

  T totals[PACK];
  EACH_LANE totals[lane] = identity;
  FOLD_PACKS(part * run + Y, end, DEPTH)
  for (uint lane = 0; lane < PACK; lane++) {
    const T total = fold_across(totals[0], Y, DEPTH, width, scratch ARGUMENTS);
    if (Y == 0 && column < columns) give_part(column + lane, total);
    // Moving the totals down keeps them in registers, as indexing by `lane` would not.
#pragma unroll
    for (uint next = 1; next < PACK; next++) totals[next - 1] = totals[next];
  }
  FINISH_IF_LAST(columns);
}

#else

#define PLACE(pack) at_column(start, (pack) * PACK ARGUMENTS)

// `width` work-items share a row.
kernel GROUPED void reduce(REDUCE_PARAMETERS) {
  local T scratch[GROUP];
  const uint part = get_group_id(0) % parts;
  const INDEX row = get_group_id(0) / parts * DEPTH + Y;
  const INDEX length = row < rows ? columns : 0, packs = length / PACK;
  const Place start = at_row(row ARGUMENTS);

  // A total for each lane: the chains are independent, and shorter chains round less.
  T totals[PACK];
  EACH_LANE totals[lane] = identity;
  const INDEX end = min((part + 1) * run, packs);
  FOLD_PACKS(part * run + X, end, width)
  T total = totals[0];
  EACH_LANE if (lane > 0) total = combine(total, totals[lane]);
  for (INDEX column = packs * PACK + X; part == 0 && column < length; column += width) {
    total = combine(total, element(at_column(start, column ARGUMENTS) ARGUMENTS));
  }
  total = fold_across(total, X, width, 1, scratch ARGUMENTS);
  if (X == 0 && row < rows) give_part(row, total);
  FINISH_IF_LAST(rows);
}

#endif
#endif

// Folds the parts of each result. A group takes `width` results.
kernel GROUPED void finish(INDEX results, uint parts, uint width, T identity,
                           global const T* partials OUTPUT_PARAMETERS PARAMETERS) {
#if GROUP == 1
  for (INDEX result = get_group_id(0) * width, end = min(result + width, results); result < end; result++) {
    T total = identity;
    for (uint part = 0; part < parts; part++) total = combine(total, partials[(ulong)part * results + result]);
    give(result, total);
  }
#else
  local T scratch[GROUP];
  fold_parts(get_group_id(0) * width, results, parts, width, identity, partials, scratch OUTPUT_ARGUMENTS ARGUMENTS);
#endif
}
