// NVIDIA's instructions for tensor cores, from compute capability 8.0, as functions. The 32 lanes of a warp call each
// together. The PTX manual's "Warp Level Matrix Multiply-Accumulate Instructions" has the layouts.

// A panel lies in local memory as its matrix does in global memory, in lines. All banks together are 128 bytes wide, so
// the lines that one instruction reads would meet in the same banks. To spread them, each has its pieces swapped in
// another way. This is known as a swizzle.
INLINE uint offset_in_panel(Strip strip, uint2 at) {
  const uint bytes = strip.matrix.bytes, line_bytes = (strip.along_k ? TILE_K : strip.width) * bytes;
  const uint line = strip.along_k ? at.x : at.y, within = strip.along_k ? at.y : at.x;
  const uint read_bytes = bytes == 2 || (bytes == 4 && strip.along_k) ? 16 : 32; // of each line, by one instruction
  const uint swap = line_bytes < 128 ? line / 2 * read_bytes % 64 : line * read_bytes % 128;
  return (line * line_bytes + within * bytes) ^ swap;
}

// The offset of `mine + ahead`, which must have no bits in common. Where `ahead` is a constant, most of this is too.
INLINE uint offset_ahead(Strip strip, uint2 mine, uint2 ahead) {
  const uint more = offset_in_panel(strip, ahead);
  return (offset_in_panel(strip, mine) ^ more % 128) + more / 128 * 128;
}

INLINE uint shared_address(local const uchar* at) { return (uint)(size_t)at; }

#define COPY_ASYNC(cache, bytes)                                                                     \
  __asm__ volatile("{ .reg .pred outside; setp.eq.u32 outside, %2, 0;"                               \
                   "cp.async." #cache ".shared.global [%0], [%1], " #bytes ", outside; }"            \
                   ::"r"(shared_address(to)), "l"(from), "r"((uint)inside))

// Starts to copy a piece without passing it through registers. If it is not `inside`, it is filled with zeros.
INLINE void start_copy(local uchar* to, global const uchar* from, uint bytes, bool inside) {
  if (bytes == 16) COPY_ASYNC(cg, 16);
  else if (bytes == 8) COPY_ASYNC(ca, 8);
  else if (bytes == 4) COPY_ASYNC(ca, 4);
  else *(local ushort*)to = inside ? *(global const ushort*)from : 0; // there is no such copy of a single half
}

// Makes one batch of the copies since the last call.
INLINE void end_batch(void) { __asm__ volatile("cp.async.commit_group;"); }

#define await_all_batches_but(newest) __asm__ volatile("cp.async.wait_group %0;" ::"n"(newest) : "memory")

#define STEP_K (SUM_BYTES == 4 ? 16 : 8)

// A fragment is a warp's share of 16 sides by STEP_K of a panel, cut in four quarters. Each lane holds a little of each.
// multiply_add() adds to a block of 16 rows by 8 columns the product of a fragment of A and half a fragment of B.

// Which half of the sides and which half of k a quarter has. The order is the instruction's, and differs for A and B.
INLINE uint2 quarter_place(uint quarter, bool of_a) {
  const uint2 halves = (uint2)(quarter % 2, quarter / 2);
  return (of_a ? halves : halves.yx) * (uint2)(8, STEP_K / 2);
}

#if SUM_BYTES == 4

typedef uint4 Fragment; // pairs of halves
typedef uint2 HalfFragment;

#define LOAD_MATRICES(transposed)                                                                     \
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" transposed ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                   : "=r"(q0), "=r"(q1), "=r"(q2), "=r"(q3)                                         \
                   : "r"(shared_address(panel) + offset_ahead(strip, mine, ahead)))

// The fragment that is `ahead` of the warp's first side.
INLINE Fragment load_fragment(local const uchar* panel, Strip strip, bool of_a, uint first_side, uint2 ahead) {
  // Each lane names one line of one quarter.
  const uint2 line = strip.along_k ? (uint2)(lane_id() % 8, 0) : (uint2)(0, lane_id() % 8);
  const uint2 mine = (uint2)(first_side, 0) + quarter_place(lane_id() / 8, of_a) + line;
  uint q0, q1, q2, q3;
  if (strip.along_k) LOAD_MATRICES("");
  else LOAD_MATRICES(".trans");
  return (Fragment)(q0, q1, q2, q3);
}

INLINE void multiply_add(T sums[4], Fragment a, HalfFragment b) {
  __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                   : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                   : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

#else

typedef double4 Fragment;
typedef double2 HalfFragment;

INLINE Fragment load_fragment(local const uchar* panel, Strip strip, bool of_a, uint first_side, uint2 ahead) {
  const uint2 mine = (uint2)(first_side + lane_id() / 4, lane_id() % 4);
  double quarters[4];
#pragma unroll
  for (uint quarter = 0; quarter < 4; quarter++) {
    local const uchar* at = panel + offset_ahead(strip, mine, ahead + quarter_place(quarter, of_a));
    quarters[quarter] = strip.matrix.bytes == 4 ? *(local const float*)at : *(local const double*)at;
  }
  return (Fragment)(quarters[0], quarters[1], quarters[2], quarters[3]);
}

// Before compute capability 9.0, an instruction takes one quarter of each.
INLINE void multiply_add_quarters(T sums[2], double a, double b) {
  __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+d"(sums[0]), "+d"(sums[1])
                   : "d"(a), "d"(b));
}

INLINE void multiply_add(T sums[4], Fragment a, HalfFragment b) {
#if CAPABILITY >= 90
  __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                   : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
                   : "d"(a.x), "d"(a.y), "d"(a.z), "d"(a.w), "d"(b.x), "d"(b.y));
#else
  multiply_add_quarters(sums, a.x, b.x);
  multiply_add_quarters(sums + 2, a.y, b.x);
  multiply_add_quarters(sums, a.z, b.y);
  multiply_add_quarters(sums + 2, a.w, b.y);
#endif
}

#endif
