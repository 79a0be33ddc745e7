// Conjugate gradients. A step is v = A p, then p·v, `advance` and `turn`.

// Leaves rho = r·M r, and r·r.
kernel GROUPED void begin(SOLVER_PARAMETERS) {
  local T scratch[GROUP];
  PACK rho = 0, squared = 0;
  FOR_OWN(at, false) rho += r[at] * (scales[at] * r[at]), squared += r[at] * r[at];
  leave(rho, squared, false, state->sums[0], scratch);
}

// Moves along p, and leaves what `begin` does.
kernel GROUPED void advance(SOLVER_PARAMETERS) {
  local T scratch[GROUP];
  const REAL alpha = step_length(state, scratch);
  PACK rho = 0, squared = 0;
  FOR_OWN(at, !isfinite(alpha)) {
    const PACK left = r[at] - alpha * v[at];
    x[at] += alpha * p[at];
    r[at] = left;
    rho += left * (scales[at] * left), squared += left * left;
  }
  leave(rho, squared, !isfinite(alpha), state->sums[0], scratch);
}

// Chooses the next direction, or stops.
kernel GROUPED void turn(SOLVER_PARAMETERS) {
  local T scratch[GROUP];
  const T dots = collect(state->sums[0], scratch);
  const REAL beta = state->steps == 0 ? 0 : dots.x / state->last_rho;
  FOR_OWN(at, stops(dots, beta, goal, most_steps, state)) p[at] = scales[at] * r[at] + beta * p[at];
}
