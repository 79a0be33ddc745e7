// C = A B on tensor cores. Each warp makes ROWS by COLUMNS of its group's tile in registers. Local memory holds STAGES
// pairs of panels: while one pair is multiplied, the others are on their way from global memory.

#define A_PANEL (TILE_M * TILE_K * A_BYTES)
#define STAGE_BYTES (A_PANEL + TILE_N * TILE_K * B_BYTES)
#define STEPS (TILE_K / STEP_K)

#define EACH(index, count) _Pragma("unroll") for (uint index = 0; index < (count); index++)

INLINE void start_panel(local uchar* panel, Strip* from) {
  EACH_MOVE(*from) {
    local uchar* to = panel + offset_ahead(*from, piece_place(*from, local_id()), piece_place(*from, move * GROUP));
    if (has_pieces(*from)) start_copy(to, source_of(*from, move), from->piece * from->matrix.bytes, is_inside(*from, move));
  }
  next_panel(from);
}

INLINE void start_stage(local uchar* stage, Strip* from_a, Strip* from_b) {
  start_panel(stage, from_a);
  start_panel(stage + A_PANEL, from_b);
  end_batch();
}

// A warp's rows of A and columns of B, for one step.
typedef struct {
  Fragment down[ROWS / 16], across[COLUMNS / 16];
} Factors;

INLINE Factors factors_at(local const uchar* stage, Strip a, Strip b, uint2 warp, uint step) {
  Factors factors;
  EACH(i, ROWS / 16) factors.down[i] = load_fragment(stage, a, true, warp.x, (uint2)(16 * i, step * STEP_K));
  EACH(j, COLUMNS / 16) {
    factors.across[j] = load_fragment(stage + A_PANEL, b, false, warp.y, (uint2)(16 * j, step * STEP_K));
  }
  return factors;
}

// Of every 8 columns a lane has 2, which as halves are too few to store at full speed. So for packs of 4, neighbouring
// lanes trade pairs: the left one then has 4 of the first 8 columns in every 16, and the right one 4 of the others.
INLINE void trade_pairs(T sums[COLUMNS / 4]) {
  const bool is_right = lane_id() % 2;
  EACH(j, COLUMNS / 8) {
    T* early = sums + j / 2 * 4 + j % 2;
    // A choice between two elements would move the array out of registers, so it is between their copies.
    const T first = early[0], second = early[2];
    T traded = is_right ? first : second;
    SHUFFLE(T, traded, "bfly", 1, 31)
    early[0] = is_right ? traded : first;
    early[2] = is_right ? second : traded;
  }
}

#define RUN (PACK == 4 ? 4 : 2) // neighbours that a lane stores

kernel GROUPED void matmul(PRODUCT_PARAMETERS) {
  local uchar stages[STAGES * STAGE_BYTES] __attribute__((aligned(128)));

  const Product product = PRODUCT_OF_GROUP;
  const uint2 corner = tile_corner(m, n);
  Strip from_a = STRIP_OF_A(product, corner), from_b = STRIP_OF_B(product, corner);
  const uint2 warp = (uint2)(warp_id() % (TILE_M / ROWS) * ROWS, warp_id() / (TILE_M / ROWS) * COLUMNS);

  EACH(stage, STAGES - 1) start_stage(stages + stage * STAGE_BYTES, &from_a, &from_b);
  T sums[ROWS / 16][COLUMNS / 8][4] = {0};
  await_all_batches_but(STAGES - 2);
  barrier(CLK_LOCAL_MEM_FENCE);

  uint reading = 0, writing = (STAGES - 1) * STAGE_BYTES;
  Factors next = factors_at(stages, from_a, from_b, warp, 0);
  for (uint at_k = product.first_k; at_k < product.end_k; at_k += TILE_K) {
    EACH(step, STEPS) {
      // Each step's factors are read while the step before is multiplied, so the last step begins the next stage.
      const Factors factors = next;
      if (step + 1 < STEPS) {
        next = factors_at(stages + reading, from_a, from_b, warp, step + 1);
        if (step == 0) start_stage(stages + writing, &from_a, &from_b);
      } else {
        await_all_batches_but(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        writing = reading;
        reading = reading == (STAGES - 1) * STAGE_BYTES ? 0 : reading + STAGE_BYTES;
        next = factors_at(stages + reading, from_a, from_b, warp, 0);
      }
      EACH(i, ROWS / 16) EACH(j, COLUMNS / 16) {
        multiply_add(sums[i][2 * j], factors.down[i], factors.across[j].lo);
        multiply_add(sums[i][2 * j + 1], factors.down[i], factors.across[j].hi);
      }
    }
  }
  // Copies of zeros are still under way, and must not land in the local memory of the group that comes next.
  await_all_batches_but(0);

  // Of each block of 16 by 8, a lane has two neighbours in each of two rows.
  const uint2 first = corner + warp + (uint2)(lane_id() / 4, RUN == 4 ? lane_id() % 2 * 8 + lane_id() / 2 % 2 * 4 : lane_id() % 4 * 2);
  EACH(i, ROWS / 8) {
    const uint row = first.x + 8 * i, column = first.y;
    T mine[COLUMNS / 4];
    EACH(j, COLUMNS / 4) mine[j] = sums[i / 2][j / 2][i % 2 * 2 + j % 2];
    if (RUN == 4) trade_pairs(mine);
    if (row < m && column < n) store_row(PLACE_IN(product, row, column), n - column, mine, COLUMNS / 4, RUN, 4 * RUN ARGUMENTS);
  }
}
