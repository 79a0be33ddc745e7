// How a kernel finds its lines, and reads and writes their points. steps/step.ts says what each parameter means.
// Offsets and strides are in bytes.

#define STEP_PARAMETERS                                                                                          \
  global const uchar *input, long input_offset, long input_stride, uint input_step, uint input_count,            \
      uint input_period, uint input_form, real input_sign, global uchar *output, long output_offset,             \
      long output_stride, uint output_step, uint output_period, uint output_digit, uint output_form,             \
      real output_sign, real scale, global const long4 *restrict axes, uint rank, uint lines, uint points,       \
      uint outputs, uint order, real angle, global const real2 *restrict table

// A program that is made for one pass knows these, and any other reads them from its arguments.
#ifndef INPUT_FORM
#define INPUT_FORM input_form
#define OUTPUT_FORM output_form
#define INPUT_IS_DENSE 0
#define OUTPUT_IS_DENSE 0
#define INPUT_IS_SHORT 1
#endif

typedef struct {
  long input, output;
  uint first;
} Line;

// Each axis, from the fastest, has its size and what a step along it adds to the three fields.
INLINE Line line_at(uint index, global const long4* axes, uint rank) {
  Line line = {0, 0, 0};
#pragma unroll 1
  for (uint at = 0; at < rank; at++) {
    const long4 axis = axes[at];
    const uint rest = at + 1 < rank ? index / (uint)axis.x : 0, steps = index - rest * (uint)axis.x;
    line.input += steps * axis.y;
    line.output += steps * axis.z;
    line.first += steps * (uint)axis.w;
    index = rest;
  }
  return line;
}

// Point j of a line is element `first + j * step` of its row, and lies `j * jump` bytes from `start`.
typedef struct {
  global const uchar* start;
  long stride, jump;
  uint first, step, count, period, form;
  real sign;
} Source;

typedef struct {
  global uchar* start;
  long stride, jump;
  uint first, step, period, digit, form;
  real2 scale;
} Sink;

#define JUMP(is_dense, stride, step) (is_dense ? (long)sizeof(real2) : stride * step)
#define SOURCE(line)                                                                                             \
  {input + input_offset + line.input, input_stride, JUMP(INPUT_IS_DENSE, input_stride, input_step), line.first,  \
   input_step, input_count, input_period, INPUT_FORM, input_sign}
#define SINK(line)                                                                                               \
  {output + output_offset + line.output, output_stride, JUMP(OUTPUT_IS_DENSE, output_stride, output_step),       \
   line.first, output_step, output_period, output_digit, OUTPUT_FORM, (real2)(scale, scale * output_sign)}

INLINE bool holds(Source from, uint index) { return !INPUT_IS_SHORT || index < from.count; }

INLINE real load_real(Source from, uint j) {
  return holds(from, from.first + j * from.step) ? *(global const real*)(from.start + j * from.jump) : 0;
}

INLINE real2 load(Source from, uint j) {
  if (from.form == REAL) return (real2)(load_real(from, j), 0);
  if (from.form == PAIRS) return (real2)(load_real(from, 2 * j), load_real(from, 2 * j + 1));
  const uint index = from.first + j * from.step;
  real2 z = 0;
  if (from.form == COMPLEX) {
    if (holds(from, index)) z = *(global const real2*)(from.start + j * from.jump);
    return (real2)(z.x, z.y * from.sign);
  }
  const uint stored = min(index, from.period - index);
  if (holds(from, stored)) z = *(global const real2*)(from.start + ((long)stored - from.first) * from.stride);
  // A point that is its own mirror image is real, whatever is stored.
  const bool is_real = index == 0 || 2 * index == from.period;
  return (real2)(z.x, is_real ? 0 : z.y * (stored == index ? from.sign : -from.sign));
}

INLINE void store(Sink to, uint k, real2 value) {
  const real2 z = value * to.scale;
  const uint index = to.first + k * to.step;
  if (to.form == REAL) {
    *(global real*)(to.start + k * to.jump) = z.x;
  } else if (to.form == PAIRS) {
    *(global real*)(to.start + 2 * k * to.jump) = z.x;
    *(global real*)(to.start + (2 * k + 1) * to.jump) = z.y;
  } else if (to.form == COMPLEX) {
    *(global real2*)(to.start + k * to.jump) = z;
  } else {
    // Past the middle, a point stands in for its mirror image, unless another line works that one out.
    const uint stored = min(index, to.period - index);
    global real2* place = (global real2*)(to.start + ((long)stored - to.first) * to.stride);
    if (stored == index || 2 * to.first % to.digit != 0) *place = (real2)(z.x, stored == index ? z.y : -z.y);
  }
}

// The parts of a pass's table, after the `size` twiddle factors that it starts with. See tables.ts.
#define REAL_ROOTS(size) (table + size)
#define CHIRP(size) (REAL_ROOTS(size) + points + 1)
#define FILTER(size) (CHIRP(size) + points)
