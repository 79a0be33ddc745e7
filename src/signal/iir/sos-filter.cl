// A cascade of SECTIONS second-order sections, along lines that are cut into chunks. The filter is linear, so the states
// after a chunk are a matrix times those before it, plus those that the chunk leaves in a filter at rest. `filter` finds
// the latter for all chunks at once, `carry` works out from them where each chunk starts, and `filter` then runs again.

#define STATES (2 * SECTIONS)

// The coefficients are those of centred() in sections.ts.
typedef struct { T direct, centre, drive1, drive2, decay1, decay2; } Section;

INLINE Lanes step_of(const Section* sections, Lanes* states, Lanes signal) {
  EACH(at, SECTIONS) {
    const Section section = sections[at];
    const Lanes first = states[2 * at], second = states[2 * at + 1];
    states[2 * at] = section.centre * first + (section.drive1 * signal + second - section.decay1 * first);
    states[2 * at + 1] = section.centre * second + (section.drive2 * signal - section.decay2 * first);
    signal = section.direct * signal + first;
  }
  return signal;
}

#define BLOCK 16

// Each lane has a chunk. With `writes`, it starts from its states in `carried`, and otherwise leaves them there.
kernel GROUPED void filter(ulong lines, ulong length, ulong chunks, ulong chunk, uint by_line, uint writes,
                           long x_step, long out_step, global const T* table, uint start, global T* carried PARAMETERS) {
  const ulong first = get_global_id(0) * LANES;
  if (first >= lines * chunks) return;
  Section sections[SECTIONS];
  EACH(at, SECTIONS) sections[at] = ((global const Section*)(table + start))[at];

  Place places[LANES];
  long lengths[LANES], longest = 0;
  uint longest_lane = 0;
  global T* own[LANES];
  T before[STATES][LANES];
  for (uint lane = 0; lane < LANES; lane++) {
    const ulong job = min(first + lane, lines * chunks - 1);
    const ulong line = by_line ? job % lines : job / chunks, part = by_line ? job / lines : job % chunks;
    places[lane] = moved(at_row(line ARGUMENTS), part * chunk * x_step, part * chunk * out_step);
    lengths[lane] = job == first + lane ? min(chunk, length - part * chunk) : 0;
    if (lengths[lane] > longest) longest = lengths[lane], longest_lane = lane;
    own[lane] = carried + (chunks > 1 ? (line * chunks + part) * STATES : 0);
    EACH(k, STATES) before[k][lane] = writes && part > 0 ? own[lane][k] : 0;
  }
  Lanes states[STATES];
  EACH(k, STATES) states[k] = lanes_from(before[k]);

  for (long done = 0; done < longest; done += BLOCK) {
    Lanes block[BLOCK];
#if LANES == 1
    EACH(k, BLOCK) block[k] = done + k < longest ? load_x(moved(places[0], (done + k) * x_step, 0)) : 0;
    EACH(k, BLOCK) block[k] = step_of(sections, states, block[k]);
    EACH(k, BLOCK) if (writes && done + k < longest) put_out(moved(places[0], 0, (done + k) * out_step), block[k]);
#else
    for (uint lane = 0; lane < LANES; lane++) {
      // A lane that has ended repeats the longest, and nothing comes of it.
      const uint from = done < lengths[lane] ? lane : longest_lane;
      block[lane] = load_lanes(moved(places[from], done * x_step, 0), x_step, lengths[from] - done);
    }
    transpose(block);
    for (uint k = 0; k < BLOCK; k++) block[k] = step_of(sections, states, block[k]);
    if (!writes) continue;
    transpose(block);
    for (uint lane = 0; lane < LANES; lane++)
      put_lanes(moved(places[lane], 0, done * out_step), out_step, lengths[lane] - done, block[lane]);
#endif
  }

  if (writes) return;
  EACH(k, STATES) spill_lanes(before[k], states[k]);
  for (uint lane = 0; lane < LANES; lane++) EACH(k, STATES) if (lengths[lane] > 0) own[lane][k] = before[k][lane];
}

// A work-item takes `fan` of a line's `chunks` as one longer chunk, whose states are in `joined`. Without `writes` it works
// those out. With it, they are where that chunk starts, and it turns each of its own into the same.
kernel GROUPED void carry(ulong lines, ulong chunks, ulong fan, uint writes, global const T* table, uint start,
                          global T* carried, global T* joined) {
  const ulong job = get_global_id(0), fans = (chunks + fan - 1) / fan, first = job % fans * fan;
  if (job >= lines * fans) return;
  T matrix[STATES][STATES], states[STATES];
  EACH(from, STATES) EACH(to, STATES) matrix[from][to] = table[start + from * MATRIX_ROW + to];
  EACH(k, STATES) states[k] = writes && first > 0 ? joined[job * STATES + k] : 0;

  global T* own = carried + (job / fans * chunks + first) * STATES;
  for (uint left = min(fan, chunks - first); left > 0; left--, own += STATES) {
    T next[STATES];
    EACH(k, STATES) next[k] = own[k];
    // No section hears a later one. An unstable filter's matrix may have overflowed, and must leave silence silent.
    EACH(from, STATES) EACH(to, STATES) if (to / 2 >= from / 2 && states[from] != 0) next[to] += matrix[from][to] * states[from];
    EACH(k, STATES) {
      if (writes) own[k] = states[k];
      states[k] = next[k];
    }
  }
  EACH(k, STATES) if (!writes) joined[job * STATES + k] = states[k];
}
