// Combines the `copies` that accumulate-serial.cl made into the target, which the walk has as `before` and `after`.

kernel GROUPED void merge(INDEX count, INDEX run, uint copies, long copy_stride PARAMETERS) {
  const INDEX first = get_group_id(0) * run, end = min(count, first + run);
  for (INDEX column = first; column < end; column++) {
    Place place = at_column(at_row(0 ARGUMENTS), column ARGUMENTS);
    T total = load_before(place);
    for (uint copy = 0; copy < copies; copy++, place.own += copy_stride) total = combine(total, load_own(place));
    store_after(place, total);
  }
}
