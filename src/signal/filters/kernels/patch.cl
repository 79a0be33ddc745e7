// Leads every filter. An array is a batch of volumes, whose rows have no gaps. A row has `width` pixels of `channels`
// samples each, and a *column* is one sample's place in it. In an int4, x runs along a row, y down and z into the depth.
//
// A work-item calculates a *patch* at a time: ROWS values, one below the other. A value is LANES neighbouring columns.

#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

#if LANES == 1
#define VLOAD(pointer) (*(pointer))
#define VSTORE(value, pointer) (*(pointer) = (value))
#else
#define VLOAD(pointer) VECTOR(vload, LANES)(0, pointer)
#define VSTORE(value, pointer) VECTOR(vstore, LANES)(value, 0, pointer)
#endif

// The window of the result at `p` starts at `p - before`. `size` has the input's pixels, and its channels in w. `result`
// has columns in x. The w of the strides is the batch's.
#define PASS_PARAMETERS                                                                                      \
  global const IN* in, long in_first, long4 in_strides, int4 size, int border, FILL fill, global OUT* out,   \
      long out_first, long4 out_strides, int4 result, T scale, int4 window, int4 before, int4 run, ulong batch

// FOLD(total, value, tap) takes one more value into a total. Only a sum looks at the tap.
// A pass that IS_FALLBACK runs only if an earlier kernel has asked for it.
#if IS_FALLBACK
#define TAP_PARAMETERS global const T* taps, long taps_first, int4 tap_strides, global const int* is_needed
#define IS_NEEDED *is_needed
#else
#define TAP_PARAMETERS global const T* taps, long taps_first, int4 tap_strides
#define IS_NEEDED true
#endif

// The part of one plane of the result that a work-item or a work-group has. It is `run.x` columns and `run.y` rows, or
// less. A plane has `run.z` of them across, and `run.w` down.
typedef struct {
  ulong volume;
  int z, top, bottom, left, right;
} Share;

INLINE Share share_of(ulong id, int4 result, int4 run) {
  const uint across = run.z, down = run.w;
  const ulong strip = id / across, plane = strip / down, volume = plane / (uint)result.z;
  const int left = (int)(id - strip * across) * run.x, top = (int)(strip - plane * down) * run.y;
  return (Share){volume, plane - volume * result.z, top, min(top + run.y, result.y), left, min(left + run.x, result.x)};
}

// One plane of the input. If `is_filled`, it lies in a border that is a number.
typedef struct {
  global const IN* first;
  long per_row;
  int height, width, channels, border;
  bool is_filled;
  T fill;
} Plane;

INLINE Plane plane_of(global const IN* volume, long4 strides, int4 size, int border, FILL fill, int z) {
  const int at = bordered(z, size.z, border);
  return (Plane){volume + max(at, 0) * strides.z, strides.y, size.y, size.x, size.w, border, at == FILLED, filling(fill)};
}

#define PLANE(share, z) plane_of(in + in_first + (long)share.volume * in_strides.w, in_strides, size, border, fill, z)

static __attribute__((noinline)) int column_beyond(long column, int width, int channels, int border) {
  const int pixel = channels == 1 ? column : (column < 0 ? column - channels + 1 : column) / channels;
  const int at = bordered(pixel, width, border);
  return at == FILLED ? FILLED : at * channels + (int)(column - (long)pixel * channels);
}

// Where the lanes of a value are in a row. If they lie side by side, only the first is set.
typedef struct {
  int at[LANES];
  bool is_whole;
} Columns;

INLINE void find_columns(Columns* columns, const Plane* plane, long first) {
  const int length = plane->width * plane->channels;
  columns->at[0] = first;
  columns->is_whole = first >= 0 && first + LANES <= length && !plane->is_filled;
  if (columns->is_whole) return;
  for (int lane = 0; lane < LANES; lane++) {
    const long column = first + lane;
    columns->at[lane] = plane->is_filled         ? FILLED
                        : (ulong)column < length ? (int)column
                                                 : column_beyond(column, plane->width, plane->channels, plane->border);
  }
  columns->is_whole = LANES == 1 && columns->at[0] != FILLED;
}

#if LANES == 1
#define gather(row, at, fill) (fill)
#else
static __attribute__((noinline)) void gather_lanes(T* lanes, global const IN* row, const int* at, T fill) {
  for (int lane = 0; lane < LANES; lane++) lanes[lane] = at[lane] == FILLED ? fill : load_one(row + at[lane]);
}

INLINE V gather(global const IN* row, const int* at, T fill) {
  T lanes[LANES];
  gather_lanes(lanes, row, at, fill);
  return VLOAD(lanes);
}
#endif

// Reads the values from the row `top` down, wherever that is. It stops after `count` of them, or after ROWS.
INLINE void fetch(V* values, int count, const Plane* plane, const Columns* columns, int top) {
  if (columns->is_whole && top >= 0 && top + min(count, ROWS) <= plane->height) {
    global const IN* first = plane->first + top * plane->per_row + columns->at[0];
    EACH(r, ROWS) if (r < count) values[r] = load(first + r * plane->per_row);
    return;
  }
  // The rows are found first, so that a GPU has all the loads under way at once.
  int rows[ROWS];
  EACH(r, ROWS) rows[r] = r < count ? bordered(top + r, plane->height, plane->border) : FILLED;
  EACH(r, ROWS) if (r < count) {
    global const IN* row = plane->first + max(rows[r], 0) * plane->per_row;
    values[r] = rows[r] == FILLED   ? (V)(plane->fill)
                : columns->is_whole ? load(row + columns->at[0])
                                    : gather(row, columns->at, plane->fill);
  }
}

INLINE V value_at(const Plane* plane, int y, long column) {
  Columns columns;
  V values[ROWS];
  find_columns(&columns, plane, column);
  fetch(values, 1, plane, &columns, y);
  return values[0];
}

#if LANES > 1
static __attribute__((noinline)) void store_lanes(global OUT* first, const T* lanes, int count) {
  for (int lane = 0; lane < count; lane++) store_one(first + lane, lanes[lane]);
}
#endif

// Stores a value, or as many of its lanes as there is room for.
INLINE void put(global OUT* first, V value, int room) {
#if LANES > 1
  if (room < LANES) {
    T lanes[LANES];
    VSTORE(value, lanes);
    store_lanes(first, lanes, room);
    return;
  }
#endif
  store(first, value);
}

#define RESULT_AT(share, row, column) \
  (out + out_first + (long)share.volume * out_strides.w + share.z * out_strides.z + (row) * out_strides.y + (column))

#define PUT_PATCH(values, share, row, column)                                                                          \
  {                                                                                                                    \
    global OUT* corner = RESULT_AT(share, row, column);                                                                \
    EACH(r, ROWS) if (row + r < share.bottom) put(corner + r * out_strides.y, SCALED(values[r]), share.right - column); \
  }

// Runs a statement for each patch of a work-item's own share. On a GPU that is one, and a loop would cost registers.
#if GROUP == 1
#define EACH_PATCH_OF(rows, share, row, column)                \
  for (int row = share.top; row < share.bottom; row += rows)   \
    for (int column = share.left; column < share.right; column += LANES)
#else
#define EACH_PATCH_OF(rows, share, row, column)    \
  const int row = share.top, column = share.left;  \
  if (share.volume < batch)
#endif
#define EACH_PATCH(share, row, column) EACH_PATCH_OF(ROWS, share, row, column)
