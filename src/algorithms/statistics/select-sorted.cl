// Reads quantiles off sorted rows. A work-item takes `run` of them.

kernel GROUPED void select_sorted(uint run, QUANTILE_PARAMETERS) {
#define KEY_AT(column) element(at_column(start, column ARGUMENTS) ARGUMENTS)
  for (ulong task = get_global_id(0) * run, end = min(task + run, (ulong)rows * level_count); task < end; task++) {
    const Place start = at_row(task / level_count ARGUMENTS);
    const uint level = task % level_count;
    // NaN comes last.
    uint numbers = IS_FLOAT && KEY_AT(columns - 1) == LAST_KEY ? 0 : columns;
    for (uint most = columns; numbers < most;) {
      const uint middle = numbers + (most - numbers) / 2;
      if (KEY_AT(middle) == LAST_KEY) most = middle;
      else numbers = middle + 1;
    }
    const Position position = position_of(levels[level], COUNT_OF(numbers));
    const uint next = position.rank + (position.rank + 1 < columns);
    give(start, level * level_stride, position, KEY_AT(position.rank), KEY_AT(next), is_median);
  }
}
