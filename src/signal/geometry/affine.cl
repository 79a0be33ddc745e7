// Each pixel of `out` is a B-spline of degree ORDER over `x`, at a position that a matrix gives. There are three axes,
// of which only the last RANK count.

#define TAPS (ORDER + 1)
#define FIRST_AXIS (3 - RANK)
#define TAPS_ALONG(axis) ((axis) < FIRST_AXIS ? 1 : TAPS)

// A float cannot tell thousandths of a pixel apart in a large picture. Without doubles, a position is in 2^-32ths.
#if HAS_DOUBLES
typedef double Position;
#define HALF 0.5
// PoCL's floor() takes twenty instructions.
INLINE int whole_of(Position position) { return GROUP == 1 ? (int)position - (position < (int)position) : (int)floor(position); }
INLINE T fraction_of(Position position) { return position - whole_of(position); }
#else
typedef long Position;
#define HALF (1l << 31)
INLINE int whole_of(Position position) { return position >> 32; }
INLINE T fraction_of(Position position) { return (uint)position * 0x1p-32f; }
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
  long x_steps[4], out_steps[4]; // the last is between channels
  int sizes[4], channels, border;
  T fill;
} Mapping;

INLINE void interpolate(const Mapping* map, Place place, bool is_inside, const int* firsts, T weights[3][TAPS]) {
  long offsets[3][TAPS];
  bool is_filled[3][TAPS];
  EACH(axis, 3) EACH(tap, TAPS_ALONG(axis)) {
    const int index = axis < FIRST_AXIS ? 0 : firsts[axis] + tap;
    const int at = is_inside ? index : bordered(index, map->sizes[axis], map->border);
    is_filled[axis][tap] = !is_inside && at == FILLED;
    // Rusticl may load what a condition skips.
    offsets[axis][tap] = (is_filled[axis][tap] ? 0 : at) * map->x_steps[axis];
  }

#pragma unroll 1
  for (int channel = 0; channel < map->channels; channel++) {
    T sum = 0;
    EACH(z, TAPS_ALONG(0)) EACH(y, TAPS_ALONG(1)) {
      T row = 0;
      EACH(x, TAPS) {
        const Place from = moved(place, offsets[0][z] + offsets[1][y] + offsets[2][x], 0);
        const T value = is_filled[0][z] || is_filled[1][y] || is_filled[2][x] ? map->fill : load_x(from);
        row = ORDER == 0 ? value : row + weights[2][x] * value;
      }
      sum = ORDER == 0 ? row : sum + weights[0][z] * weights[1][y] * row;
    }
    put_out(place, sum);
    place = moved(place, map->x_steps[3], map->out_steps[3]);
  }
}

INLINE void make_pixel(const Mapping* map, Place picture, int z, int y, int x) {
  const int index[3] = {z, y, x};
  int firsts[3];
  T weights[3][TAPS];
  bool is_inside = true;
  EACH(axis, 3) {
    weights[axis][0] = 1;
    if (axis < FIRST_AXIS) continue;
    firsts[axis] = weigh(weights[axis], position_of(map->matrix[axis], index));
    is_inside &= firsts[axis] >= 0 && firsts[axis] < map->sizes[axis] - ORDER;
    picture.out += index[axis] * map->out_steps[axis];
  }
  if (is_inside) interpolate(map, picture, true, firsts, weights);
  else interpolate(map, picture, false, firsts, weights);
}

// A group makes a tile of one plane. On a GPU a warp makes a patch, which reads few rows however it is turned.
kernel GROUPED void affine(uint depth, int height, int width, uint tiles_down, uint tiles_across, int4 sizes, long4 x_steps,
                           long4 out_steps, VECTOR(POSITION, 16) matrix, int border, T fill PARAMETERS) {
  Mapping map = {.channels = sizes.w, .border = border, .fill = fill};
#define UNPACK(to, four) to[0] = (four).x, to[1] = (four).y, to[2] = (four).z, to[3] = (four).w
  UNPACK(map.sizes, sizes), UNPACK(map.x_steps, x_steps), UNPACK(map.out_steps, out_steps);
  UNPACK(map.matrix[0], matrix.s0123), UNPACK(map.matrix[1], matrix.s4567), UNPACK(map.matrix[2], matrix.s89ab);

  const uint band = (uint)get_group_id(0) / tiles_across, plane = band / tiles_down;
  const int left = ((uint)get_group_id(0) - band * tiles_across) * TILE_WIDTH, top = (band - plane * tiles_down) * TILE_HEIGHT;
  const uint z = RANK == 3 ? plane % depth : 0;
  const Place picture = at_row(RANK == 3 ? plane / depth : plane ARGUMENTS);
#if GROUP == 1
  for (int y = top; y < min(top + TILE_HEIGHT, height); y++)
    for (int x = left; x < min(left + TILE_WIDTH, width); x++) make_pixel(&map, picture, z, y, x);
#else
#define PATCH_WIDTH (RANK == 1 ? WARP : 8)
#define ACROSS (TILE_WIDTH / PATCH_WIDTH)
#pragma unroll 1
  for (uint patch = warp_id(); patch < TILE_WIDTH * TILE_HEIGHT / WARP; patch += WARPS) {
    const int y = top + patch / ACROSS * (WARP / PATCH_WIDTH) + lane_id() / PATCH_WIDTH;
    const int x = left + patch % ACROSS * PATCH_WIDTH + lane_id() % PATCH_WIDTH;
    if (y < height && x < width) make_pixel(&map, picture, z, y, x);
  }
#endif
}
