// What all ways of finding quantiles share. Each row has `level_count` of them. element() gives a KEY, of KEY_BITS bits,
// whose order is that of the elements. With IS_FLOAT, every NaN has the LAST_KEY.

#define LAST_KEY ((KEY)(BITS)-1)

#define QUANTILE_PARAMETERS                                                                                       \
  INDEX rows, INDEX columns, global const ulong* levels, uint level_count, long level_stride, int skips_nan, \
      int is_median PARAMETERS

// Of a row with this many elements that are no NaN: how many the quantiles are taken from. With none, they are NaN.
#define COUNT_OF(numbers) (skips_nan || (numbers) == columns ? (uint)(numbers) : 0)

// A quantile lies `fraction` of the way from the element of this rank to the next.
typedef struct {
  uint rank, count;
  REAL fraction;
} Position;

// A plain product might be fused with the addition after it, and so round once where NumPy rounds twice.
#define PRODUCT(a, b) fma(a, b, 0)

// A level is the bits of a double. A device without those has it in units of 2^-63.
INLINE Position position_of(ulong level, uint count) {
  const uint last = count - (count > 0);
#if HAS_DOUBLES
  const double place = PRODUCT(as_double(level), (double)last);
  return (Position){(uint)place, count, place - (uint)place};
#else
  return (Position){mul_hi(level, 2ul * last), count, (level * 2 * last) * 0x1p-64f};
#endif
}

INLINE BITS bits_of(KEY key) {
  const KEY sign = (KEY)1 << (KEY_BITS - 1);
  return IS_FLOAT && key < sign ? ~key : IS_SIGNED ? key ^ sign : key;
}

INLINE REAL value_of(KEY key) {
  const BITS bits = bits_of(key);
  return FROM_BITS(bits);
}

// NumPy's arithmetic, to the last bit, except where that would make NaN of an infinity or overflow.
INLINE REAL between(KEY lower, KEY upper, REAL fraction, bool is_median) {
  const REAL a = value_of(lower), b = value_of(upper), gap = IS_FLOAT ? b - a : (REAL)(upper - lower);
  if (fraction == 0 || lower == upper) return a;
  if (is_median && isfinite(a + b)) return (a + b) * 0.5f;
  if (!isfinite(gap)) return isinf(a) || isinf(b) ? a + b : a * (1 - fraction) + b * fraction;
  return fraction < 0.5f ? a + PRODUCT(gap, fraction) : b - PRODUCT(gap, 1 - fraction);
}

// Stores a quantile, given the keys on both sides of it. With TO_HOST, it stores what the host needs to work it out.
INLINE void give(Place row, long offset, Position position, KEY lower, KEY upper, bool is_median) {
  row.out += offset;
#if TO_HOST
  store_out(row, (ulong4)(bits_of(lower), bits_of(upper), position.rank, position.count));
#else
  store_out(row, position.count == 0 ? NAN : between(lower, upper, position.fraction, is_median));
#endif
}
