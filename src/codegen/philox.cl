// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for each counter and key.

typedef struct {
  uint words[4];
} js_block;

static inline __attribute__((always_inline)) js_block js_philox(ulong counter_low, ulong counter_high, ulong key) {
  uint a = counter_low, b = counter_low >> 32, c = counter_high, d = counter_high >> 32;
  uint key_low = key, key_high = key >> 32;
#pragma unroll
  for (uint step = 0; step < 10; step++) {
    const ulong left = (ulong)a * 0xD2511F53u, right = (ulong)c * 0xCD9E8D57u;
    a = (uint)(right >> 32) ^ b ^ key_low;
    b = right;
    c = (uint)(left >> 32) ^ d ^ key_high;
    d = left;
    key_low += 0x9E3779B9u;
    key_high += 0xBB67AE85u;
  }
  return (js_block){{a, b, c, d}};
}
