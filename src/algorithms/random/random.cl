// Block b of the stream is philox(b, stream, seed), and gives elements b * DRAWS onwards. Each element is
// `base` plus a draw scaled by `spread`, in type REAL, and never more than `most`.

#define DRAWS (16 / DRAW_BYTES)

INLINE ulong wide_word(const Block* block, uint k) { return upsample(block->words[2 * k + 1], block->words[2 * k]); }

// The random bits of the block's element k.
INLINE BITS bits_of(const Block* block, uint k) { return sizeof(BITS) == 8 ? wide_word(block, k) : block->words[k]; }

INLINE T draw(const Block* block, uint k, REAL base, REAL spread, REAL most) {
#if METHOD_BITS
  return bits_of(block, k);
#elif METHOD_RANGE && DRAW_BYTES == 8
  return base + mul_hi(bits_of(block, k), spread);
#elif METHOD_RANGE
  // The top 64 bits of a 128-bit fraction times `spread`.
  const ulong high = wide_word(block, 1), middle = high * spread;
  return base + mul_hi(high, spread) + (middle + mul_hi(wide_word(block, 0), spread) < middle);
#elif METHOD_UNIFORM
  const REAL fraction = (REAL)(bits_of(block, k) >> (8 * sizeof(BITS) - PRECISION)) * STEP;
  return min(fma(fraction, spread, base), most);
#elif METHOD_NORMAL
  const VECTOR(REAL, 2) pair = normal_pair(bits_of(block, k & ~1u), bits_of(block, k | 1));
  return fma(k & 1 ? pair.y : pair.x, spread, base);
#endif
}

// A work-group takes GROUP * ITEMS blocks.
kernel GROUPED void generate(ulong n, ulong seed, ulong stream, REAL base, REAL spread, REAL most, global T* out) {
  const ulong blocks = n / DRAWS;
  const ulong first = (ulong)get_group_id(0) * GROUP * ITEMS;
  const uint count = min(blocks - first, (ulong)GROUP * ITEMS);
  for (uint slot = local_id(); slot < count; slot += GROUP) {
    const Block block = philox(first + slot, stream, seed);
#define DRAW(k) draw(&block, k, base, spread, most)
#if DRAWS == 4 && GROUP > 1
    ((global VECTOR(T, 4)*)out)[first + slot] = (VECTOR(T, 4))(DRAW(0), DRAW(1), DRAW(2), DRAW(3));
#else
    // Scalar stores let a CPU's compiler vectorise across blocks.
#pragma unroll
    for (uint k = 0; k < DRAWS; k++) out[(first + slot) * DRAWS + k] = DRAW(k);
#endif
  }
  if (get_global_id(0) == 0) {
    const Block block = philox(blocks, stream, seed);
#pragma unroll
    for (uint k = 0; k + 1 < DRAWS; k++) {
      if (k < n % DRAWS) out[blocks * DRAWS + k] = DRAW(k);
    }
  }
}
