// Copies one view to another. A work-item takes `run` words, in row-major order.

kernel GROUPED void copy_view(INDEX count, INDEX run PARAMETERS) {
  const INDEX end = min((ulong)count, ((ulong)get_global_id(0) + 1) * run);
  for (INDEX column = get_global_id(0) * run; column < end;) {
    const Place start = at_column(at_row(0 ARGUMENTS), column ARGUMENTS);
    const INDEX length = left_in_line(column, end ARGUMENTS);
    for (INDEX k = 0; k < length; k++) {
      const Place place = further(start, k ARGUMENTS);
      store_to(place, load_from(place));
    }
    column += length;
  }
}
