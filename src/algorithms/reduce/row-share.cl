// On a GPU, WIDTH work-items share a row. They are SPACING apart in the group, which is 1 unless rows lie side by side in
// memory. This file comes once for each PHASE, which has a type T_n and an operator combine_n.

#define OF_PHASE(name) VECTOR(name##_, PHASE)
#define T OF_PHASE(T)
#define combine(a, b) OF_PHASE(combine)(a, b ARGUMENTS)

#if GROUP > 1

// A work-item's row, and its place among those that share it.
#define MY_ROW (get_group_id(0) * (GROUP / WIDTH) + local_id() % SPACING + local_id() / (SPACING * WIDTH))
#define MY_POSITION (local_id() / SPACING % WIDTH)

// How many of a row's work-items are in one warp, and so can shuffle.
#define IN_WARP (!PTX || SPACING >= WARP ? 1 : WIDTH < WARP / SPACING ? WIDTH : WARP / SPACING)

// Two work-items that swap totals must come to the same bits. Arithmetic on several fields may commute only roughly.
#define JOIN(mine, other, apart) combine(SWAPS(apart) ? other : mine, SWAPS(apart) ? mine : other)
#define SWAPS(apart) (sizeof(T) > 8 && (local_id() & apart))

// Gives the whole total to each of a row's work-items. The whole group calls this together.
INLINE T OF_PHASE(share)(T total, local T* scratch PARAMETERS) {
#if PTX
#pragma unroll
  for (uint apart = SPACING; apart < IN_WARP * SPACING; apart *= 2) {
    T other = total;
    SHUFFLE(T, other, "bfly", apart, 31)
    total = JOIN(total, other, apart);
  }
  if (WIDTH == IN_WARP) return total;
  const uint position = MY_POSITION, first = (local_id() % SPACING + local_id() / (SPACING * WIDTH)) * (WIDTH / IN_WARP);
  if (position % IN_WARP == 0) scratch[first + position / IN_WARP] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  total = scratch[first];
  for (uint warp = 1; warp < WIDTH / IN_WARP; warp++) total = combine(total, scratch[first + warp]);
#else
  for (uint apart = SPACING; apart < WIDTH * SPACING; apart *= 2) {
    scratch[local_id()] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    total = JOIN(total, scratch[local_id() ^ apart], apart);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#endif
  return total;
}

#endif
