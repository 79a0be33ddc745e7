// Copies up to four contiguous arrays into one whose rows they share. Each brings `words` of each row of `row_words`,
// after those before it. Offsets are in words too.

#define PART(n) , global const WORD* from##n, ulong offset##n, uint words##n
#define TRY(n)                                                                                \
  if (column < words##n) {                                                                    \
    *target = from##n[offset##n + row * words##n + column];                                   \
    return;                                                                                   \
  }                                                                                           \
  column -= words##n;

kernel GROUPED void concat(uint rows, uint width, global WORD* to, ulong offset, uint row_words PART(0) PART(1) PART(2) PART(3)) {
  const uint row = (uint)get_global_id(0) / width;
  uint column = (uint)get_global_id(0) - row * width;
  if (row >= rows) return;
  global WORD* target = to + offset + row * row_words + column;
  TRY(0) TRY(1) TRY(2) TRY(3)
}
