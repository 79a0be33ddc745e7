// What a local table and a scatter need of atomics, for words of 32 and 64 bits.

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// OpenCL spells the atomics of 64 bits differently. `word` is uint or ulong.
#define ATOMIC(word, name) PASTE(word, _##name)
#define uint_add atomic_add
#define uint_cmpxchg atomic_cmpxchg
#define uint_xchg atomic_xchg
#define ulong_add atom_add
#define ulong_cmpxchg atom_cmpxchg
#define ulong_xchg atom_xchg

// Reads a word that others may be changing. OpenCL 1.2 has no atomic load, but on NVIDIA a volatile one is that.
#if PTX || GROUP == 1
#define PEEK(word, pointer) (*(pointer))
#else
#define PEEK(word, pointer) ATOMIC(word, add)(pointer, 0)
#endif

// Atomically replaces a word with `changed`, an expression in its old value `seen`. A min or max seldom has to write.
#define REPLACE(word, pointer, changed)                                 \
  for (word seen = PEEK(word, pointer);;) {                             \
    const word wanted = changed;                                        \
    if (wanted == seen) break;                                          \
    const word found = ATOMIC(word, cmpxchg)(pointer, seen, wanted);    \
    if (found == seen) break;                                           \
    seen = found;                                                       \
  }
