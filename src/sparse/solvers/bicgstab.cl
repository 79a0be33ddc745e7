// Stabilized biconjugate gradients (van der Vorst, 1992), preconditioned from the right, so that r is the system's own
// residual. `shadow` is the first residual. A step is v = A y, then shadow·v, `advance`, t = A y, r·t and t·t,
// `stabilize` and `turn`.

#define MORE_PARAMETERS global PACK* restrict shadow, global PACK* restrict y, global const PACK* restrict t

// Leaves rho = shadow·r, and r·r.
kernel GROUPED void begin(SOLVER_PARAMETERS, MORE_PARAMETERS) {
  local T scratch[GROUP];
  PACK squared = 0;
  FOR_OWN(at, false) shadow[at] = r[at], squared += r[at] * r[at];
  leave(squared, squared, false, state->sums[0], scratch);
}

// Moves along y = M p, and makes y = M r.
kernel GROUPED void advance(SOLVER_PARAMETERS, MORE_PARAMETERS) {
  local T scratch[GROUP];
  const REAL alpha = step_length(state, scratch);
  FOR_OWN(at, !isfinite(alpha)) {
    const PACK left = r[at] - alpha * v[at];
    x[at] += alpha * y[at];
    r[at] = left;
    y[at] = scales[at] * left;
  }
}

// Moves along y as far as leaves the least residual, and leaves what `begin` does.
kernel GROUPED void stabilize(SOLVER_PARAMETERS, MORE_PARAMETERS) {
  local T scratch[GROUP];
  const T dots = collect(state->sums[1], scratch);
  // t is zero if `advance` has solved the system.
  const REAL omega = isfinite(dots.x / dots.y) ? dots.x / dots.y : 0;
  const bool has_stopped = state->is_done || state->is_broken;
  if (is_first_item() && !has_stopped) state->omega = omega;
  PACK rho = 0, squared = 0;
  FOR_OWN(at, has_stopped) {
    const PACK left = r[at] - omega * t[at];
    x[at] += omega * y[at];
    r[at] = left;
    rho += shadow[at] * left, squared += left * left;
  }
  leave(rho, squared, has_stopped, state->sums[0], scratch);
}

// Chooses the next direction and makes y = M p, or stops.
kernel GROUPED void turn(SOLVER_PARAMETERS, MORE_PARAMETERS) {
  local T scratch[GROUP];
  const T dots = collect(state->sums[0], scratch);
  const REAL omega = state->omega, beta = state->steps == 0 ? 0 : dots.x / state->last_rho * (state->alpha / omega);
  FOR_OWN(at, stops(dots, beta, goal, most_steps, state)) {
    const PACK direction = r[at] + beta * (p[at] - omega * v[at]);
    p[at] = direction;
    y[at] = scales[at] * direction;
  }
}
