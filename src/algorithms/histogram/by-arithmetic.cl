// The bin of an integer, or UINT_MAX for one outside the range. by-arithmetic.ts works out the parameters.

// The bin is the whole part of `start + (x - first) * slope`. Both are fixed-point numbers in words of 64 bits: the last
// is the whole part, and FRACTION_WORDS before it are used.
#define BINNING_PARAMETERS ulong first, ulong reach, ulong4 start, ulong4 slope
#define BINNING {first, reach, {start.x, start.y, start.z, start.w}, {slope.x, slope.y, slope.z, slope.w}, bins - 1}
typedef struct {
  ulong first, reach, start[4], slope[4];
  uint last_bin;
} Binning;

// PoCL's mul_hi() takes four products, where a narrow offset needs two.
INLINE ulong high_product(OFFSET offset, ulong word) {
  if (sizeof(OFFSET) == 8) return mul_hi((ulong)offset, word);
  return (offset * (word >> 32) + (offset * (word & UINT_MAX) >> 32)) >> 32;
}

INLINE uint bin_of(VALUE x, const Binning* b) {
  const OFFSET offset = (OFFSET)x - (OFFSET)b->first;
  ulong carry = 0;
#pragma unroll
  for (uint word = 3 - FRACTION_WORDS; word < 3; word++) {
    const ulong product = offset * b->slope[word], with_start = product + b->start[word];
    carry = high_product(offset, b->slope[word]) + (with_start < product) + (with_start + carry < with_start);
  }
  const uint bin = (uint)b->start[3] + (uint)offset * (uint)b->slope[3] + (uint)carry;
  return offset <= (OFFSET)b->reach ? (COUNTS_HIGH ? min(bin, b->last_bin) : bin) : UINT_MAX;
}
