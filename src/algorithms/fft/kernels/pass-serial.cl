// One pass on a CPU: Stockham's transform of LANES lines at a time, one in each lane of a vector. The stages go back
// and forth between two small buffers, which stay in the cache. Everything about the pass is an argument, so one
// program serves every length.

#define FOR_EACH_LANE UNROLL for (uint lane = 0; lane < LANES; lane++)

typedef union {
  complex whole;
  real2 lanes[LANES];
} Interleaved;

// `is_plain` says that the points are complex and all there, which spares each one its tests.
INLINE complex gather(const Source* from, uint j, bool is_plain) {
  Interleaved z;
  if (is_plain) {
    FOR_EACH_LANE z.lanes[lane] = *(global const real2*)(from[lane].start + j * from->jump);
    return (complex)(z.whole.even, z.whole.odd * from->sign);
  }
  for (uint lane = 0; lane < LANES; lane++) z.lanes[lane] = load(from[lane], j);
  return (complex)(z.whole.even, z.whole.odd);
}

INLINE void scatter(const Sink* to, uint used, uint k, complex value) {
  Interleaved z;
  const bool is_plain = to->form == COMPLEX && used == LANES;
  if (is_plain) value *= in_all_lanes(to->scale);
  z.whole = value.s08192a3b4c5d6e7f;
  if (is_plain) {
    FOR_EACH_LANE *(global real2*)(to[lane].start + k * to->jump) = z.lanes[lane];
  } else {
    for (uint lane = 0; lane < used; lane++) store(to[lane], k, z.lanes[lane]);
  }
}

// `span` is the product of the radices so far, and `left` that of those to come.
#define STAGE(radix)                                                                                         \
  if (left % radix == 0) {                                                                                   \
    for (uint start = 0, apart = size / radix; start < apart; start += span) {                               \
      for (uint k = 0; k < span; k++) {                                                                      \
        complex held[radix];                                                                                 \
        UNROLL for (uint leg = 0; leg < radix; leg++) held[leg] = from[start + k + leg * apart];             \
        if (k > 0) {                                                                                         \
          UNROLL for (uint leg = 1; leg < radix; leg++) held[leg] = times(held[leg], table[leg * span + k]); \
        }                                                                                                    \
        butterfly_##radix(held, 1);                                                                          \
        UNROLL for (uint leg = 0; leg < radix; leg++) to[start * radix + k + leg * span] = held[leg];        \
      }                                                                                                      \
    }                                                                                                        \
    span *= radix;                                                                                           \
  }

// Gives the buffer that the result ends up in. STAGES takes the first radix that fits, as serialRadices does.
static global complex* transform(global complex* from, global complex* to, uint size, global const real2* table) {
  for (uint span = 1; span < size;) {
    const uint left = size / span;
    STAGES
    global complex* const spare = from;
    from = to;
    to = spare;
  }
  return from;
}

kernel GROUPED void fft_pass(STEP_PARAMETERS, uint size, uint packing, uint run, global complex* buffers) {
  global complex *const front = buffers + get_group_id(0) * 2 * size, *const back = front + size;
  const bool is_bluestein = points < size;
  const uint begin = get_group_id(0) * run, end = min(lines, begin + run);
  for (uint first_line = begin; first_line < end; first_line += LANES) {
    const uint used = min((uint)LANES, end - first_line);
    Source from[LANES];
    Sink to[LANES];
    uint firsts[LANES];
    bool is_plain = input_form == COMPLEX;
    for (uint lane = 0; lane < LANES; lane++) {
      // Spare lanes repeat the last line, and are not stored.
      const Line line = line_at(first_line + min(lane, used - 1), axes, rank);
      const Source source = SOURCE(line);
      const Sink sink = SINK(line);
      from[lane] = source;
      to[lane] = sink;
      firsts[lane] = line.first;
      is_plain &= holds(source, line.first + (points - (packing != TO_REALS)) * input_step);
    }

    // The one more point that leads back to reals spills into the back buffer, which is free until the transform.
    for (uint j = 0; j < points + (packing == TO_REALS); j++) front[j] = gather(from, j, is_plain);
    if (packing == TO_REALS) {
      front[0].hi = front[points].hi = 0;
      for (uint j = 0; 2 * j <= points; j++) {
        const complex z = front[j], opposite = front[points - j];
        front[j] = untangle(z, opposite, REAL_ROOTS(size)[j]);
        front[points - j] = untangle(opposite, z, REAL_ROOTS(size)[points - j]);
      }
    }
    if (is_bluestein) {
      for (uint j = 0; j < size; j++) front[j] = j < points ? times(front[j], CHIRP(size)[j]) : (complex)0;
    }

    global complex* result = transform(front, back, size, table);

    if (is_bluestein) {
      for (uint k = 0; k < size; k++) front[k] = conjugate(times(result[k], FILTER(size)[k]));
      result = transform(front, back, size, table);
      for (uint k = 0; k < points; k++) result[k] = times(conjugate(result[k]), CHIRP(size)[k]);
    }
    for (uint k = 0; k < outputs; k++) {
      complex z = result[k == points ? 0 : k];
      if (packing == FROM_REALS) z = untangle(z, result[k == 0 ? 0 : points - k], REAL_ROOTS(size)[k]);
      if (order > 0) z = product(z, root_of_unity(k * VECTOR(vload, LANES)(0, firsts), order, angle));
      scatter(to, used, k, z);
    }
  }
}
