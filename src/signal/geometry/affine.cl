// Each pixel of `out` is a B-spline of degree ORDER over `x`, at a position that a matrix gives. There are three axes,
// of which only the last RANK count.

#define TAPS (ORDER + 1)
#define FIRST_AXIS (3 - RANK)
#define TAPS_ALONG(axis) ((axis) < FIRST_AXIS ? 1 : TAPS)

// A float cannot tell thousandths of a pixel apart in a large picture. Without doubles, a position is in 2^-32ths.
#if HAS_DOUBLES
typedef double Position;
#define HALF 0.5
#else
typedef long Position;
#define HALF (1l << 31)
#endif

#if HAS_DOUBLES && (GROUP == 1 || IS_DOUBLE)
// PoCL's floor() takes twenty instructions.
INLINE int whole_of(Position position) { return (int)position - (position < (int)position); }
INLINE T fraction_of(Position position) { return position - whole_of(position); }
#else
// A GPU is slow at converting doubles, and this takes one conversion for both parts.
INLINE long fixed_of(Position position) { return HAS_DOUBLES ? convert_long_rtn(position * (1l << 32)) : (long)position; }
INLINE int whole_of(Position position) { return fixed_of(position) >> 32; }
INLINE T fraction_of(Position position) { return (uint)fixed_of(position) * 0x1p-32f; }
#endif

// It rounds as SciPy does, which decides between two pixels that are equally near.
INLINE Position position_of(const Position* row, const int* index) {
#pragma OPENCL FP_CONTRACT OFF
  Position position = index[FIRST_AXIS] * row[FIRST_AXIS];
  EACH(axis, 3) if (axis > FIRST_AXIS) position += index[axis] * row[axis];
  return position + row[3];
}

// Gives the index of the first tap.
INLINE int weigh(T* weights, Position position) {
#if ORDER == 0
  weights[0] = 1;
  return whole_of(position + HALF);
#else
  const T after = fraction_of(position), before = 1 - after;
#if ORDER == 1
  weights[0] = before, weights[1] = after;
#else
  const T sixth = (T)1 / 6;
  weights[0] = before * before * before * sixth, weights[1] = (after * after * (after - 2) * 3 + 4) * sixth;
  weights[3] = after * after * after * sixth, weights[2] = (before * before * (before - 2) * 3 + 4) * sixth;
#endif
  return whole_of(position) - ORDER / 2;
#endif
}

typedef struct {
  Position matrix[4][4]; // a row ends with its offset
  OFFSET x_steps[4], out_steps[4]; // the last is between channels
  int sizes[4], channels, border;
  T fill;
} Mapping;

// Where a pixel goes, and its taps along each axis.
typedef struct {
  OFFSET out;
  int indices[3][TAPS];
  T weights[3][TAPS];
} Pixel;

// Says whether all the taps are inside `x`.
INLINE bool find_pixel(Pixel* pixel, const Mapping* map, int z, int y, int x) {
  const int index[3] = {z, y, x};
  bool is_inside = true;
  pixel->out = 0;
  EACH(axis, 3) {
    pixel->weights[axis][0] = 1, pixel->indices[axis][0] = 0;
    if (axis < FIRST_AXIS) continue;
    const int first = weigh(pixel->weights[axis], position_of(map->matrix[axis], index));
    EACH(tap, TAPS) pixel->indices[axis][tap] = first + tap;
    if (first < 0 || first >= map->sizes[axis] - ORDER) {
      is_inside = false;
      EACH(tap, TAPS) pixel->indices[axis][tap] = bounced(first + tap, map->sizes[axis], map->border);
    }
    pixel->out += index[axis] * map->out_steps[axis];
  }
  return is_inside;
}

INLINE T interpolate(const Pixel* pixel, const Mapping* map, Place channel, bool may_be_filled) {
  T sum = 0;
  EACH(z, TAPS_ALONG(0)) EACH(y, TAPS_ALONG(1)) {
    T row = 0;
    EACH(x, TAPS) {
      const int at[3] = {pixel->indices[0][z], pixel->indices[1][y], pixel->indices[2][x]};
      OFFSET offset = 0;
      // Rusticl may load what a condition skips.
      EACH(axis, 3) offset += (may_be_filled ? max(at[axis], 0) : at[axis]) * map->x_steps[axis];
      const T sample = load_x(moved(channel, offset, 0));
      const T value = may_be_filled && (at[0] | at[1] | at[2]) < 0 ? map->fill : sample;
      row = ORDER == 0 ? value : row + pixel->weights[2][x] * value;
    }
    sum = ORDER == 0 ? row : sum + pixel->weights[0][z] * pixel->weights[1][y] * row;
  }
  return sum;
}

// The loads of all `count` pixels are under way together.
INLINE void make_pixels(const Pixel* pixels, int count, const Mapping* map, Place place, bool may_be_filled) {
#pragma unroll 1
  for (int channel = 0; channel < (MAY_HAVE_CHANNELS ? map->channels : 1); channel++) {
    T values[AT_ONCE];
    EACH(k, AT_ONCE) if (k < count) values[k] = interpolate(pixels + k, map, place, may_be_filled);
    EACH(k, AT_ONCE) if (k < count) put_out(moved(place, 0, pixels[k].out), values[k]);
    place = moved(place, map->x_steps[3], map->out_steps[3]);
  }
}

// A group makes a tile of one plane. On a GPU a warp makes a patch, which reads few rows however it is turned.
kernel GROUPED void affine(uint depth, int height, int width, int tile_height, uint tiles_down, uint tiles_across,
                           int4 sizes, long4 x_steps, long4 out_steps, VECTOR(POSITION, 16) matrix, int border,
                           T fill PARAMETERS) {
  Mapping map = {.channels = sizes.w, .border = border, .fill = fill};
#define UNPACK(to, four) to[0] = (four).x, to[1] = (four).y, to[2] = (four).z, to[3] = (four).w
  UNPACK(map.sizes, sizes), UNPACK(map.x_steps, x_steps), UNPACK(map.out_steps, out_steps);
  UNPACK(map.matrix[0], matrix.s0123), UNPACK(map.matrix[1], matrix.s4567), UNPACK(map.matrix[2], matrix.s89ab);

  const uint band = (uint)get_group_id(0) / tiles_across, plane = band / tiles_down;
  const int left = ((uint)get_group_id(0) - band * tiles_across) * TILE_WIDTH, top = (band - plane * tiles_down) * tile_height;
  const uint z = RANK == 3 ? plane % depth : 0;
  const Place picture = at_row(RANK == 3 ? plane / depth : plane ARGUMENTS);
  Pixel pixels[AT_ONCE];
#if GROUP == 1
  for (int y = top; y < min(top + tile_height, height); y++) {
    for (int x = left; x < min(left + TILE_WIDTH, width); x++) {
      if (find_pixel(pixels, &map, z, y, x)) make_pixels(pixels, 1, &map, picture, false);
      else make_pixels(pixels, 1, &map, picture, true);
    }
  }
#else
  // A work-item's pixels lie STEP apart: down a column, or along the only row.
#define PATCH_WIDTH (RANK == 1 ? WARP : 8)
#define ACROSS (TILE_WIDTH / PATCH_WIDTH)
#define STEP (RANK == 1 ? GROUP : GROUP / TILE_WIDTH)
  const int row = top + warp_id() / ACROSS * (WARP / PATCH_WIDTH) + lane_id() / PATCH_WIDTH;
  const int column = left + warp_id() % ACROSS * PATCH_WIDTH + lane_id() % PATCH_WIDTH;
  const int end = column >= width ? 0 : RANK == 1 ? min(left + TILE_WIDTH, width) : min(top + tile_height, height);
#pragma unroll 1
  for (int first = RANK == 1 ? column : row; first < end; first += AT_ONCE * STEP) {
    bool are_inside = true;
    EACH(k, AT_ONCE) {
      // Past the end, the first pixel is made again.
      const int at = first + k * STEP < end ? first + k * STEP : first;
      are_inside &= find_pixel(pixels + k, &map, z, at, RANK == 1 ? at : column);
    }
    if (are_inside || border != NUMBER) make_pixels(pixels, AT_ONCE, &map, picture, false);
    else EACH(k, AT_ONCE) make_pixels(pixels + k, 1, &map, picture, true);
  }
#endif
}
