// Combines values into the selected elements, on a CPU, whose atomics are slow. No two work-items share an element:
// - along dimension 0, each takes `run` of the `count` values, and has a copy of the target to itself;
// - along dimension 1 (HAS_OWNERS), each goes through all the values, and keeps those for its `share` of the positions.

#define BATCH 256

INLINE void update(Place place PARAMETERS) {
#if IS_HALF
  const T old = vload_half(0, (global const half*)place.origins);
#else
  const T old = *place.origins;
#endif
  store_origins(place, combine(old, load_values(place)));
}

INLINE void locate_and_update(Place place SELECTION_PARAMETERS PARAMETERS) {
  if (locate(&place, load_indices(place) SELECTION_ARGUMENTS)) update(place ARGUMENTS);
}

kernel GROUPED void accumulate(INDEX count, INDEX run, long copy_stride, ulong share SELECTION_PARAMETERS PARAMETERS) {
  // The last owner also gets every stray index, to report.
  const ulong least = get_group_id(1) * share;
  const ulong reach = get_group_id(1) + 1 < get_num_groups(1) ? share - 1 : ULONG_MAX - least;
#define IS_MINE(place) (position_of(load_indices(place), length) - least <= reach)

  Place start = at_row(0 ARGUMENTS);
  start.origins += get_group_id(0) * copy_stride;
  const INDEX first = get_group_id(0) * run, end = min(count, first + run);
  for (INDEX column = first; column < end;) {
    Place line = at_column(start, column ARGUMENTS);
    const INDEX left = left_in_line(column, end ARGUMENTS);
#if LINE_HAS_ONE_INDEX
    if (IS_MINE(line) && locate(&line, load_indices(line) SELECTION_ARGUMENTS)) {
      for (INDEX done = 0; done < left; done++) update(further(line, done ARGUMENTS) ARGUMENTS);
    }
#elif HAS_OWNERS
    // Whose an index is cannot be predicted, so a batch is sifted first, without a branch.
    for (INDEX done = 0; done < left;) {
      INDEX mine[BATCH];
      uint found = 0;
      for (const INDEX stop = min(left, done + BATCH); done < stop; done++) {
        mine[found] = done;
        found += IS_MINE(further(line, done ARGUMENTS));
      }
      for (uint k = 0; k < found; k++) {
        locate_and_update(further(line, mine[k] ARGUMENTS) SELECTION_ARGUMENTS ARGUMENTS);
      }
    }
#else
#pragma unroll 4
    for (INDEX done = 0; done < left; done++) {
      locate_and_update(further(line, done ARGUMENTS) SELECTION_ARGUMENTS ARGUMENTS);
    }
#endif
    column += left;
  }
}
