// Moves samples between a walk's `x` and `out` and values of type T, singly or LANES at a time. A GPU has one lane.

#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

INLINE Place moved(Place place, long in_x, long in_out) {
  place.x += in_x;
  place.out += in_out;
  return place;
}

INLINE void put_out(Place place, T value) { store_out(place, ROUNDED(value)); }

#if LANES == 1

typedef T Lanes;
INLINE Lanes lanes_from(const T* values) { return *values; }
INLINE void spill_lanes(T* values, Lanes lanes) { *values = lanes; }

#else

typedef VECTOR(T, LANES) Lanes;
INLINE Lanes lanes_from(const T* values) { return vload16(0, values); }
INLINE void spill_lanes(T* values, Lanes lanes) { vstore16(lanes, 0, values); }

INLINE Lanes load_dense(Place place) { return LOAD_LANES(place.x); }
INLINE void put_dense(Place place, Lanes lanes) { STORE_LANES(lanes, place.out); }

// These two take the first `count` lanes, if there are so many. A load takes at least one, and repeats the last.
INLINE Lanes load_lanes(Place place, long step, long count) {
  if (step == 1 && count >= LANES) return load_dense(place);
  T values[LANES];
  for (int lane = 0; lane < LANES; lane++) values[lane] = load_x(moved(place, min((long)lane, count - 1) * step, 0));
  return lanes_from(values);
}

INLINE void put_lanes(Place place, long step, long count, Lanes lanes) {
  if (step == 1 && count >= LANES) {
    put_dense(place, lanes);
    return;
  }
  T values[LANES];
  spill_lanes(values, lanes);
  for (int lane = 0; lane < min(count, (long)LANES); lane++) put_out(moved(place, 0, lane * step), values[lane]);
}

// Of a square of LANES vectors. Each round rotates the bits of an element's place by one.
INLINE void transpose(Lanes* square) {
#pragma unroll 1
  for (int turn = 0; turn < 4; turn++) {
    Lanes next[LANES];
    EACH(k, LANES / 2) {
      next[k] = (Lanes)(square[2 * k].even, square[2 * k + 1].even);
      next[k + LANES / 2] = (Lanes)(square[2 * k].odd, square[2 * k + 1].odd);
    }
    EACH(k, LANES) square[k] = next[k];
  }
}

#endif
