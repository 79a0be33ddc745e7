// Reports a fault if 64 bits do not hold one of the `count` sums of a matrix product. The greatest elements of its row
// and its column clear nearly every sum at once. Any other is added up again, in 128 bits.

INLINE bool sum_fits(Place place, uint k, long a_per_k, long b_per_k) {
  ulong low = 0, high = 0;
  for (uint step = 0; step < k; step++) {
    const A x = place.a[step * a_per_k];
    const B y = place.b[step * b_per_k];
    if (!(PRODUCT_FITS)) return false;
    const ulong product = (ulong)x * y;
    low += product;
    high += (low < product) - (IS_SIGNED ? product >> 63 : 0);
  }
  return high == (IS_SIGNED ? -(low >> 63) : 0);
}

kernel GROUPED void check_sums(INDEX count, uint k, long a_per_k, long b_per_k, float safe, global uint* record, uint site PARAMETERS) {
  const INDEX first = get_global_id(0) * RUN, end = min(count, first + RUN);
  for (INDEX column = first; column < end;) {
    const Place line = at_column(at_row(0 ARGUMENTS), column ARGUMENTS);
    const INDEX length = left_in_line(column, end ARGUMENTS);
    for (INDEX done = 0; done < length; done++) {
      const Place place = further(line, done ARGUMENTS);
      if (load_greatest_a(place) * load_greatest_b(place) <= safe || sum_fits(place, k, a_per_k, b_per_k)) continue;
      report_fault(record, site, 0, 0);
      return;
    }
    column += length;
  }
}
