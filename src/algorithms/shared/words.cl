// A T as 32-bit words, which is how it crosses lanes and work-groups.
#define WORDS ((sizeof(T) + 3) / 4)
typedef union {
  uint words[WORDS];
  T value;
} Words;
