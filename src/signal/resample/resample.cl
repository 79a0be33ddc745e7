// Polyphase resampling. The result `period * up + phase` is a weighted sum of the samples of that phase's span, which
// moves on by `down` with each period. A phase's weights come in runs of `team`, and the phases' runs lie side by side.

typedef struct { int first, count; } Span;

#define RESAMPLE_PARAMETERS                                                                              \
  ulong lines, int length, uint count, uint up, uint down, uint team, uint by_line, long x_step, long out_step, \
  global const Span* spans, global const T* weights, int border, T fill

INLINE T sample_at(Place line, int index, int length, long step, int border, T fill) {
  const int at = bordered(index, length, border);
  const T sample = load_x(moved(line, max(at, 0) * step, 0));
  return at == FILLED ? fill : sample;
}

#if GROUP == 1

// A work-item makes a tile of results, whose spans start within SPREAD samples. It stages what they need for PIECE taps at
// a time. A run is all of a phase's weights, and zeros up to a multiple of LANES.
kernel GROUPED void resample(uint tile, RESAMPLE_PARAMETERS PARAMETERS) {
  const ulong tiles = (count + tile - 1) / tile, job = get_group_id(0);
  const Place line = at_row(by_line ? job % lines : job / tiles ARGUMENTS);
  const uint begin = (by_line ? job / lines : job % tiles) * tile, results = min(tile, count - begin), last = begin + results - 1;
  const int origin = begin / up * down + spans[begin % up].first, spread = last / up * down + spans[last % up].first - origin;
  const Lanes numbers = (Lanes)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  T staged[SPREAD + PIECE], sums[SPREAD];

  for (int done = 0; done < team; done += PIECE) {
    const int first = origin + done, wanted = spread + min(PIECE, (int)team - done);
    const int before = clamp(-first, 0, wanted), inside = clamp(length - first, before, wanted);
    int at = 0;
    for (; at < before; at++) staged[at] = sample_at(line, first + at, length, x_step, border, fill);
    for (; x_step == 1 && at + LANES <= inside; at += LANES) spill_lanes(staged + at, load_dense(moved(line, first + at, 0)));
    for (; at < inside; at++) staged[at] = load_x(moved(line, (first + at) * x_step, 0));
    for (; at < wanted; at++) staged[at] = sample_at(line, first + at, length, x_step, border, fill);

    for (uint result = 0, phase = begin % up, start = begin / up * down - origin; result < results; result++) {
      const Span span = spans[phase];
      const T* samples = staged + (start + span.first);
      global const T* own = weights + phase * team + done;
      Lanes parts = 0;
      // A NaN beyond the span must not meet the zeros.
      for (int tap = 0, taps = min(PIECE, span.count - done); tap < taps; tap += LANES)
        parts += vload16(0, own + tap) * (numbers < (T)(taps - tap) ? lanes_from(samples + tap) : 0);
      const VECTOR(T, 4) quarter = (parts.lo + parts.hi).lo + (parts.lo + parts.hi).hi;
      sums[result] = (done > 0 ? sums[result] : 0) + ((quarter.x + quarter.z) + (quarter.y + quarter.w));
      if (++phase == up) phase = 0, start += down;
    }
  }
  for (uint result = 0; result < results; result += LANES)
    put_lanes(moved(line, 0, (begin + result) * out_step), out_step, results - result, lanes_from(sums + result));
}

#else

// Where results lie far apart in the signal, a team of work-items shares each, and so reads neighbouring samples.
kernel GROUPED void resample(RESAMPLE_PARAMETERS PARAMETERS) {
  local T parts[GROUP];
  const uint member = local_id() & (team - 1);
  const ulong job = get_global_id(0) >> popcount(team - 1);
  const bool has_job = job < lines * count;
  const ulong slower = has_job ? job / (by_line ? lines : count) : 0, faster = job - slower * (by_line ? lines : count);
  const uint at = by_line ? slower : faster, phase = at % up;
  const Place line = at_row(by_line ? faster : slower ARGUMENTS);
  const Span span = has_job ? spans[phase] : (Span){0, 0};
  const int first = at / up * down + span.first;
  global const T* own = weights + phase * team + member;

  T sum = 0;
#define EACH_TAP for (int tap = member; tap < span.count; tap += team, own += up * team)
  if (first >= 0 && first <= length - span.count) {
    Place from = moved(line, (first + member) * x_step, 0);
#pragma unroll 4
    EACH_TAP sum += *own * load_x(from), from.x += team * x_step;
  } else {
    EACH_TAP sum += *own * sample_at(line, first + tap, length, x_step, border, fill);
  }

  parts[local_id()] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!has_job || member > 0) return;
  for (uint other = 1; other < team; other++) sum += parts[local_id() + other];
  put_out(moved(line, 0, at * out_step), sum);
}

#endif
