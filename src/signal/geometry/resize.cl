// Resizes the rows and the columns of pictures in one pass. A group makes a tile of `tile_height` rows and `tile_width`
// pixels. It resizes the columns under the tile into a strip, SPAN elements at a time, and then resizes the strip's rows.
// Each weight along those serves all ROWS of them. An *element* counts the channels of a row's pixels, side by side.

#if COPIES
#define ADD(type, sum, lost, weight, value) (sum = value)
#elif COMPENSATES
// Kahan's sum. An infinity leaves NaN as what was lost.
#define ADD(type, sum, lost, weight, value)                            \
  do {                                                                 \
    const type term = (weight) * (value) + lost, next = sum + term;    \
    lost = term - (next - sum), sum = next;                            \
    lost = isfinite(lost) ? lost : 0;                                  \
  } while (0)
#else
#define ADD(type, sum, lost, weight, value) (sum += (weight) * (value))
#endif

typedef struct { int first, count; } Span;

#define RESIZE_PARAMETERS                                                                                              \
  uint height, uint width, uint channels, uint tile_height, uint tile_width, uint tiles_down, uint tiles_across,       \
  int row_length,                                                                                                      \
  long x_row, long x_column, long x_channel, long out_row, long out_column, long out_channel,                          \
  global const Span* row_spans, global const REAL* row_weights, global const Span* spans, global const REAL* weights

// The tile, and the elements of `x` that it needs from each row.
#define FIND_TILE                                                                                                      \
  const uint band = (uint)get_group_id(0) / tiles_across;                                                              \
  const uint top = band % tiles_down * tile_height, left = ((uint)get_group_id(0) - band * tiles_across) * tile_width; \
  const uint rows = min(tile_height, height - top), pixels = min(tile_width, width - left);                            \
  const int begin = spans[left].first * channels;                                                                      \
  const int end = (spans[left + pixels - 1].first + spans[left + pixels - 1].count) * channels;                        \
  const Place picture = at_row(band / tiles_down ARGUMENTS);                                                           \
  const int piece = SPAN / channels * channels;

INLINE long offset_of(uint element, uint channels, long column, long channel) {
  return column == channels * channel ? element * channel : element / channels * column + element % channels * channel;
}

// The taps of a span that lie among the pixels from `first` to `end`.
INLINE int2 taps_within(Span span, int first, int end) {
  return (int2)(max(0, first - span.first), min(span.count, end - span.first));
}

#if GROUP == 1

INLINE Lanes gather_lanes(Place place, const long* offsets) {
  T values[LANES];
  for (int lane = 0; lane < LANES; lane++) values[lane] = load_x(moved(place, offsets[lane], 0));
  return lanes_from(values);
}

// A vector runs along a row of `x` or of `out`, and down a column of the strip.
kernel GROUPED void resize(RESIZE_PARAMETERS PARAMETERS) {
  FIND_TILE
  Lanes strip[SPAN], sums[WIDTH], block[ROWS];
  for (uint element = 0; element < pixels * channels + LANES - 1 && element < WIDTH; element++) sums[element] = 0;

  for (int start = begin; start < end; start += piece) {
    const int length = min(piece, end - start);
    for (int done = 0; done < length; done += LANES) {
      // Reading past the piece is quicker than stopping short, wherever the row goes on.
      const int count = min(LANES, row_length - start - done);
      const bool is_dense = x_channel == 1 && x_column == channels && count == LANES;
      long offsets[LANES];
      for (int lane = 0; lane < LANES && !is_dense; lane++)
        offsets[lane] = offset_of(start + done + min(lane, count - 1), channels, x_column, x_channel);
      for (uint row = 0; row < ROWS; row++) {
        const Span span = row < rows ? row_spans[top + row] : (Span){0, 0};
        global const REAL* weight = row_weights + top + row;
        Place from = moved(picture, span.first * x_row, 0);
        Lanes sum = 0, lost = 0;
#define DOWN_COLUMN(value) \
  for (int tap = 0; tap < span.count; tap++, weight += height, from.x += x_row) ADD(Lanes, sum, lost, (T)*weight, value)
        if (is_dense) DOWN_COLUMN(load_dense(moved(from, start + done, 0)));
        else DOWN_COLUMN(gather_lanes(from, offsets));
        block[row] = sum;
      }
      transpose(block);
      EACH(lane, LANES) strip[done + lane] = block[lane];
    }

    const int first = start / channels, last = (start + length) / channels;
    for (uint pixel = 0; pixel < pixels; pixel++) {
      const Span span = spans[left + pixel];
      const int2 taps = taps_within(span, first, last);
      for (uint channel = 0; channel < channels; channel++) {
        Lanes sum = sums[pixel * channels + channel], lost = 0;
        for (int tap = taps.x; tap < taps.y; tap++)
          ADD(Lanes, sum, lost, (T)weights[(long)tap * width + left + pixel], strip[(span.first - first + tap) * channels + channel]);
        sums[pixel * channels + channel] = sum;
      }
    }
  }

  for (uint done = 0; done < pixels * channels; done += LANES) {
    const uint count = min((uint)LANES, pixels * channels - done), element = left * channels + done;
    transpose(sums + done);
    for (uint row = 0; row < rows; row++) {
      const Place to = moved(picture, 0, (top + row) * out_row);
      if (out_channel == 1 && out_column == channels && count == LANES) put_dense(moved(to, 0, element), sums[done + row]);
      else for (uint lane = 0; lane < count; lane++)
        put_out(moved(to, 0, offset_of(element + lane, channels, out_column, out_channel)), ((T*)(sums + done + row))[lane]);
    }
  }
}

#else

#define ITEMS (STRETCH / WARP)

// Without the gaps, shrinking by a power of two would have a warp read from few banks.
INLINE uint skewed(uint element) { return element + element / WARP; }

kernel GROUPED void resize(RESIZE_PARAMETERS PARAMETERS) {
  FIND_TILE
  local T strip[ROWS][SPAN + SPAN / WARP];
  local Span spans_down[ROWS];
  if (local_id() < rows) spans_down[local_id()] = row_spans[top + local_id()];
  const uint pixel = left + local_id() / channels, channel = local_id() % channels;
  const bool has_column = pixel < left + pixels;
  const Span own = has_column ? spans[pixel] : (Span){0, 0};
  T sums[ROWS], lost_across[ROWS];
  EACH(row, ROWS) sums[row] = lost_across[row] = 0;

  for (int start = begin; start < end; start += piece) {
    const uint length = min(piece, end - start), stretches = (length + STRETCH - 1) / STRETCH;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint job = warp_id(); job < rows * stretches; job += WARPS) {
      const uint row = job / stretches, first = (job - row * stretches) * STRETCH + lane_id();
      const Span span = spans_down[row];
      global const REAL* weight = row_weights + top + row;
      const Place corner = moved(picture, span.first * x_row, 0);
      Place from[ITEMS];
      T parts[ITEMS], lost[ITEMS];
#define PLACE_ITEMS(offset) EACH(item, ITEMS) { \
    const uint element = start + min(first + item * WARP, length - 1); \
    from[item] = moved(corner, offset, 0); \
  }
      if (x_column == channels * x_channel) PLACE_ITEMS(element * x_channel)
      else PLACE_ITEMS(element / channels * x_column + element % channels * x_channel)
      EACH(item, ITEMS) parts[item] = lost[item] = 0;
      // Taps are read a round before they are added. Otherwise NVIDIA's compiler has few loads under way at once.
      T values[AT_ONCE * ITEMS];
      REAL factors[AT_ONCE];
      EACH(k, AT_ONCE * ITEMS) values[k] = factors[k / ITEMS] = 0;
#pragma unroll 1
      for (int rest = COPIES ? 1 : span.count; rest > -AT_ONCE; rest -= AT_ONCE) {
        EACH(k, AT_ONCE * ITEMS) ADD(T, parts[k % ITEMS], lost[k % ITEMS], factors[k / ITEMS], values[k]);
        if (rest <= 0) continue;
        EACH(k, AT_ONCE * ITEMS) values[k] = k / ITEMS < rest ? load_x(from[k % ITEMS]) : 0, from[k % ITEMS].x += x_row;
        EACH(tap, AT_ONCE) factors[tap] = tap < rest ? *weight : 0, weight += height;
      }
      EACH(item, ITEMS) if (first + item * WARP < length) strip[row][skewed(first + item * WARP)] = parts[item];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int first = start / channels;
    const int2 taps = taps_within(own, first, first + length / channels);
#pragma unroll 2
    for (int tap = taps.x; tap < taps.y; tap++) {
      const REAL weight = weights[(long)tap * width + pixel];
      const uint at = skewed((own.first - first + tap) * channels + channel);
      EACH(row, ROWS) ADD(T, sums[row], lost_across[row], weight, strip[row][at]);
    }
  }

  if (!has_column) return;
  Place to = moved(picture, 0, top * out_row + pixel * out_column + channel * out_channel);
  EACH(row, ROWS) {
    if (row < rows) put_out(to, sums[row]);
    to.out += out_row;
  }
}

#endif
