// One pass on a GPU: Stockham's transform of LINES lines of SIZE points in each group. The ITEMS work-items of a line
// hold its points in registers, do a stage's butterflies there, and trade points through local memory between stages.
// The first stage reads straight from global memory, and the last writes straight to it.

// Which of the group's lines a work-item works on, and which of that line's work-items it is.
typedef struct {
  uint line, item;
} Seat;

// Neighbouring work-items must touch neighbouring memory. If it runs across the lines, they take a line each.
INLINE Seat seat_for(bool is_across) {
  const Seat along = {local_id() / ITEMS, local_id() % ITEMS}, across = {local_id() % LINES, local_id() / LINES};
  return is_across ? across : along;
}

// In a stage, a work-item takes some turns, with a butterfly in each. A butterfly has a leg for each of its points.
#define TURNS(radix) ((SIZE / radix + ITEMS - 1) / ITEMS)
#define BUTTERFLY(seat) (seat.item + turn * ITEMS)
#define POINT(radix, seat) (BUTTERFLY(seat) + leg * (SIZE / radix))
#define HELD(radix) held[turn + leg * TURNS(radix)]
#define FOR_EACH_TURN(radix) UNROLL for (uint turn = 0; turn < TURNS(radix); turn++)
#define FOR_EACH_POINT(radix, seat)                                                \
  FOR_EACH_TURN(radix)                                                             \
  if ((turn + 1) * ITEMS <= SIZE / radix || BUTTERFLY(seat) < SIZE / radix)        \
  UNROLL for (uint leg = 0; leg < radix; leg++)

// The global fence is for a pass in place, where one work-item overwrites what another has read.
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// What STAGES is made of. `span` is the product of the radices so far. In local memory, a gap follows each finished
// transform, so that neighbouring work-items use different banks.
#define COMBINE(radix, span, seat)                                                                    \
  FOR_EACH_TURN(radix) {                                                                              \
    UNROLL for (uint leg = 1; leg < radix; leg++) {                                                   \
      if (span > 1) HELD(radix) = times(HELD(radix), (table + BUTTERFLY(seat) % span)[leg * span]);   \
    }                                                                                                 \
    butterfly_##radix(held + turn, TURNS(radix));                                                     \
  }
#define SEND(radix, span, gap, seat)                                                                  \
  FOR_EACH_POINT(radix, seat) {                                                                       \
    const uint start = BUTTERFLY(seat) / span * (span * radix + gap) + BUTTERFLY(seat) % span;        \
    (tile + seat.line * PITCH + start)[leg * span] = HELD(radix);                                     \
  }
#define RECEIVE(radix, span, gap, seat)                                                               \
  FOR_EACH_POINT(radix, seat) {                                                                       \
    const uint start = BUTTERFLY(seat) + BUTTERFLY(seat) / span * gap;                                \
    HELD(radix) = (tile + seat.line * PITCH + start)[leg * (SIZE / radix / span * (span + gap))];     \
  }

// The work-items sit as `first` for the first stage and as `rest` from then on, which transposes at no cost.
INLINE void transform(complex* held, local complex* tile, global const real2* table, Seat first, Seat rest) {
  STAGES
}

#if BLUESTEIN
// Points from the middle on are padding, and the compiler can tell that from the leg alone.
#define IS_KEPT(radix, seat) (2 * leg < radix && POINT(radix, seat) < points)
#else
#define IS_KEPT(radix, seat) true
#endif

INLINE complex fetch(Source from, uint j, uint points, global const real2* table) {
  complex z = load(from, j);
  if (PACKING == TO_REALS) {
    complex opposite = load(from, points - j);
    if (j == 0) z.y = opposite.y = 0;
    z = untangle(z, opposite, REAL_ROOTS(SIZE)[j]);
  }
  return BLUESTEIN ? times(z, CHIRP(SIZE)[j]) : z;
}

INLINE void deliver(Sink to, uint k, complex z, uint order, real angle) {
  store(to, k, TWIDDLES ? product(z, root_of_unity(k * to.first, order, angle)) : z);
}

kernel GROUPED void fft_pass(STEP_PARAMETERS) {
  local complex tile[LINES * PITCH];
  if (!BLUESTEIN) points = SIZE;
  const Seat reader = seat_for(INPUT_IS_ACROSS), writer = seat_for(OUTPUT_IS_ACROSS);
  const uint first_line = get_group_id(0) * LINES;

  complex held[MOST_HELD];
  UNROLL for (uint slot = 0; slot < MOST_HELD; slot++) held[slot] = 0;
  if (first_line + reader.line < lines) {
    const Line line = line_at(first_line + reader.line, axes, rank);
    const Source from = SOURCE(line);
    FOR_EACH_POINT(FIRST_RADIX, reader) {
      if (IS_KEPT(FIRST_RADIX, reader)) HELD(FIRST_RADIX) = fetch(from, POINT(FIRST_RADIX, reader), points, table);
    }
  }

  transform(held, tile, table, reader, writer);

#if BLUESTEIN
  // SIZE is a power of two, so the last stage leaves each point in the slot where the first stage wants it.
  FOR_EACH_POINT(LAST_RADIX, writer) {
    HELD(LAST_RADIX) = conjugate(times(HELD(LAST_RADIX), FILTER(SIZE)[POINT(LAST_RADIX, writer)]));
  }
  BARRIER;
  global const real2* again = table;
#if PTX
  // If NVIDIA's compiler sees that this is the same table, it keeps every factor in registers, and fewer groups fit.
  __asm__ volatile("" : "+l"(again));
#endif
  transform(held, tile, again, writer, writer);
  FOR_EACH_POINT(LAST_RADIX, writer) {
    if (!IS_KEPT(LAST_RADIX, writer)) continue;
    HELD(LAST_RADIX) = times(conjugate(HELD(LAST_RADIX)), CHIRP(SIZE)[POINT(LAST_RADIX, writer)]);
  }
#endif

  local complex* whole = tile + writer.line * PITCH;
#if PACKING == FROM_REALS
  BARRIER;
  FOR_EACH_POINT(LAST_RADIX, writer) whole[POINT(LAST_RADIX, writer)] = HELD(LAST_RADIX);
  BARRIER;
#endif

  if (first_line + writer.line >= lines) return;
  const Line line = line_at(first_line + writer.line, axes, rank);
  const Sink to = SINK(line);
  FOR_EACH_POINT(LAST_RADIX, writer) {
    const uint k = POINT(LAST_RADIX, writer);
    if (!IS_KEPT(LAST_RADIX, writer) || (INPUT_FORM == REAL && k >= outputs)) continue;
    complex z = HELD(LAST_RADIX);
    if (PACKING == FROM_REALS) z = untangle(z, whole[k == 0 ? 0 : points - k], REAL_ROOTS(SIZE)[k]);
    deliver(to, k, z, order, angle);
  }
  if (PACKING == FROM_REALS && writer.item == 0) {
    deliver(to, points, untangle(held[0], held[0], REAL_ROOTS(SIZE)[points]), order, angle);
  }
}
