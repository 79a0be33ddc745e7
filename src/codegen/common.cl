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
