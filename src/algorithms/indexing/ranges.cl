// Writes `count` evenly spaced numbers, in a NUMBER: a float, a double, or for any integer type a ulong.

#if IS_REAL
// `first + i * step` would lose the digits of the elements near zero, where its two terms cancel. So steps are counted
// from `base`, the element at `middle`, which is nearest zero. A `_rest` is what rounding to a NUMBER took off.
#define RANGE_PARAMETERS , NUMBER last, INDEX middle, NUMBER base, NUMBER base_rest, NUMBER step_rest
#else
#define RANGE_PARAMETERS
#endif

kernel GROUPED void range(INDEX count, NUMBER first, NUMBER step RANGE_PARAMETERS PARAMETERS) {
  const INDEX start = get_group_id(0) * (GROUP * ITEMS), end = min(count, start + GROUP * ITEMS);
  for (INDEX i = start + local_id(); i < end; i += GROUP) {
#if IS_REAL
    const NUMBER steps = sizeof(INDEX) == 4 ? (NUMBER)(int)(i - middle) : (NUMBER)(long)(i - middle);
    const NUMBER between = fma(steps, step, base + fma(steps, step_rest, base_rest));
    const NUMBER value = i == 0 ? first : i == count - 1 ? last : between;
#else
    const NUMBER value = first + i * step; // wraps, and so is right for negative numbers too
#endif
    store_out(at_column(at_row(0 ARGUMENTS), i ARGUMENTS), value);
  }
}
