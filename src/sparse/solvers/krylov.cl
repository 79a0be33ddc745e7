// What the solvers' kernels share. Their vectors are `packs` of the type PACK, and are padded with zeros. The
// preconditioner M multiplies by `scales`.
//
// The host is not in the loop. A kernel that makes dot products leaves each group's share of them in `sums`, and every
// group of the next kernel adds those up for itself. No kernel writes a part of the state that it reads. Once
// `is_done` is set, the kernels change nothing that matters, so the host may enqueue more steps than are needed.

// It starts as zeros. iterate.ts knows its size, and reads its first two words.
typedef struct {
  uint steps, is_done;
  uint is_broken; // a step's length was no number
  REAL rho, last_rho, alpha, omega;
  T sums[2][MOST_GROUPS];
} State;

#define SOLVER_PARAMETERS                                                                                    \
  uint packs, uint run, REAL goal, uint most_steps, global State* state, global const PACK* restrict scales, \
      global PACK* restrict x, global PACK* restrict r, global PACK* restrict p, global PACK* restrict v

// The packs of this work-item, unless the solver has stopped.
#define FOR_OWN(at, has_stopped)                                                              \
  const uint first = get_group_id(0) * run, end = (has_stopped) ? 0 : min(packs, first + run); \
  for (uint at = first + local_id(); at < end; at += GROUP)

INLINE bool is_first_item(void) { return get_global_id(0) == 0; }

INLINE REAL sum_of_lanes(PACK pack) {
  const union { PACK pack; REAL lanes[vec_step(PACK)]; } parts = {pack};
  REAL sum = 0;
#pragma unroll
  for (uint lane = 0; lane < vec_step(PACK); lane++) sum += parts.lanes[lane];
  return sum;
}

// Leaves this group's share of two dot products.
INLINE void leave(PACK first, PACK second, bool has_stopped, global T* sums, local T* scratch) {
  const T total = group_scan((T)(sum_of_lanes(first), sum_of_lanes(second)), 0, scratch).total;
  if (local_id() == 0 && !has_stopped) sums[get_group_id(0)] = total;
}

// Gives the two dot products that a kernel has left.
INLINE T collect(global const T* sums, local T* scratch) {
  T sum = 0;
  for (uint group = local_id(); group < get_num_groups(0); group += GROUP) sum += sums[group];
  return group_scan(sum, 0, scratch).total;
}

// Decides whether to take another step, from rho, the residual's squared length, and the share of the last direction.
INLINE bool stops(T dots, REAL beta, REAL goal, uint most_steps, global State* state) {
  // The residual starts at the length 1. Past 1 / EPSILON, all that it had is rounded away.
  const bool has_diverged = !(dots.y * (EPSILON * EPSILON) < 1);
  const bool is_broken = state->is_broken || has_diverged || dots.x == 0 || !isfinite(beta);
  const bool is_done = dots.y <= goal * goal || state->steps >= most_steps || is_broken;
  if (is_first_item()) state->is_done = is_done, state->rho = dots.x;
  return is_done;
}

// Gives the length of a step, from the dot product that was left for it. There is no step if it is not finite.
INLINE REAL step_length(global State* state, local T* scratch) {
  const REAL alpha = state->rho / collect(state->sums[1], scratch).x;
  if (is_first_item() && !state->is_done) {
    if (isfinite(alpha)) state->steps++, state->last_rho = state->rho, state->alpha = alpha;
    else state->is_broken = true;
  }
  return state->is_done ? NAN : alpha;
}

// a·b and b·b.
kernel GROUPED void project(uint packs, uint run, global State* state, global const PACK* a, global const PACK* b) {
  local T scratch[GROUP];
  PACK ab = 0, bb = 0;
  FOR_OWN(at, state->is_done) ab += a[at] * b[at], bb += b[at] * b[at];
  leave(ab, bb, state->is_done, state->sums[1], scratch);
}
