// js_block b of the stream is js_philox(b, stream, seed), and gives elements b * DRAWS onwards. Each element is
// `base` plus a draw scaled by `spread`, in type REAL, and never more than `most`.

#define DRAWS (16 / DRAW_BYTES)

INLINE ulong wide_word(const js_block* block, uint k) { return upsample(block->words[2 * k + 1], block->words[2 * k]); }

// The random bits of the block's element k.
INLINE BITS bits_of(const js_block* block, uint k) { return sizeof(BITS) == 8 ? wide_word(block, k) : block->words[k]; }

#if METHOD_NORMAL

INLINE void draw_all(T* values, js_block block, REAL base, REAL spread, REAL most) {
#pragma unroll
  for (uint k = 0; k < DRAWS; k += 2) {
    const VECTOR(REAL, 2) pair = normal_pair(bits_of(&block, k), bits_of(&block, k + 1));
    values[k] = fma(pair.x, spread, base);
    values[k + 1] = fma(pair.y, spread, base);
  }
}

#else

INLINE T draw(const js_block* block, uint k, REAL base, REAL spread, REAL most) {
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
#endif
}

INLINE void draw_all(T* values, js_block block, REAL base, REAL spread, REAL most) {
#pragma unroll
  for (uint k = 0; k < DRAWS; k++) values[k] = draw(&block, k, base, spread, most);
}

#endif

// A work-item makes whole blocks and whole packs. Both are powers of two.
#define UNIT (PACK > DRAWS ? PACK : DRAWS)
#define TILE (GROUP * ITEMS)

// A work-group takes TILE elements, in row-major order.
kernel GROUPED void generate(INDEX count, ulong seed, ulong stream, REAL base, REAL spread, REAL most PARAMETERS) {
  const Place origin = at_row(0 ARGUMENTS);
  const INDEX first = get_group_id(0) * TILE;
  if (left_in_line(first, count ARGUMENTS) >= TILE) {
    const Place line = at_column(origin, first ARGUMENTS);
    for (uint unit = local_id(); unit < TILE / UNIT; unit += GROUP) {
      T values[UNIT];
#pragma unroll
      for (uint done = 0; done < UNIT; done += DRAWS) {
        draw_all(values + done, js_philox((first + unit * UNIT + done) / DRAWS, stream, seed), base, spread, most);
      }
#pragma unroll
      for (uint k = 0; k < UNIT; k += PACK) store_pack_out(further(line, unit * UNIT + k ARGUMENTS), values + k);
    }
  } else {
    const INDEX end = min(count, first + TILE);
    for (INDEX column = first + local_id() * DRAWS; column < end; column += GROUP * DRAWS) {
      T values[DRAWS];
      draw_all(values, js_philox(column / DRAWS, stream, seed), base, spread, most);
#pragma unroll
      for (uint k = 0; k < DRAWS; k++) {
        if (column + k < end) store_out(at_column(origin, column + k ARGUMENTS), values[k]);
      }
    }
  }
}
