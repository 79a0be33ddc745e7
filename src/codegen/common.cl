// Leads every template. GROUP is the work-group size, which is 1 for the serial target.

#define INLINE static inline __attribute__((always_inline))
#define GROUPED __attribute__((reqd_work_group_size(GROUP, 1, 1)))

#define PASTE(left, right) left##right
#define VECTOR(type, width) PASTE(type, width)

// With PTX, a warp is the hardware's. Elsewhere it is only 32 neighbours, and lockstep is never assumed.
#define WARP 32
#define WARPS (GROUP / WARP)

INLINE uint local_id(void) { return get_local_id(0); }
INLINE uint lane_id(void) { return local_id() % WARP; }
INLINE uint warp_id(void) { return local_id() / WARP; }
INLINE uint lanes_below(void) { return (1u << lane_id()) - 1; }

// `index / size`, for an index under 2^31 and a size from 2. A GPU has no instruction that divides, and takes about 20.
INLINE uint divided_by(uint index, uint size, uint reciprocal) { return mul_hi(index, reciprocal) >> (31 - clz(size - 1)); }

#if PTX
// Gives `variable` the value that it has in another lane: the one `by` lanes "up" or "down", or for "bfly" the one whose
// number differs in those bits. All of a warp's lanes do this together. `last` is 0 for "up", and otherwise 31.
#define SHUFFLE(type, variable, direction, by, last)                                                              \
  {                                                                                                               \
    union { uint words[(sizeof(type) + 3) / 4]; type value; } moved = {{0}};                                      \
    moved.value = variable;                                                                                       \
    _Pragma("unroll") for (uint word = 0; word < (sizeof(type) + 3) / 4; word++)                                  \
      __asm__ volatile("shfl.sync." direction ".b32 %0, %0, %1, " #last ", -1;" : "+r"(moved.words[word]) : "r"(by)); \
    variable = moved.value;                                                                                       \
  }
#endif
