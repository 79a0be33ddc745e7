// What OpenCL 1.2 lacks of atomics, for the algorithms and for translated functions. A `word` is uint or ulong.

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// OpenCL spells the atomics of 64 bits differently.
#define ATOMIC(word, name) ATOMIC_OF(word, name)
#define ATOMIC_OF(word, name) ATOMIC_##word(name)
#define ATOMIC_uint(name) atomic_##name
#define ATOMIC_ulong(name) atom_##name

// An atomic load and store, through a volatile pointer. On NVIDIA, and in a group of one, plain ones are that.
#if PTX || GROUP == 1
#define PEEK(word, pointer) (*(pointer))
#define POKE(word, pointer, value) (*(pointer) = (value))
#else
#define PEEK(word, pointer) ATOMIC(word, cmpxchg)(pointer, 0, 0) // adding 0 takes x86 several times as long
#define POKE(word, pointer, value) ATOMIC(word, xchg)(pointer, value)
#endif

// Atomically replaces a word with `changed`, an expression in its old value. That is `seen`, which this declares.
// A min or max seldom has to write.
#define REPLACE(word, pointer, changed)                              \
  word seen = PEEK(word, pointer);                                   \
  for (;;) {                                                         \
    const word wanted = changed;                                     \
    if (wanted == seen) break;                                       \
    const word found = ATOMIC(word, cmpxchg)(pointer, seen, wanted); \
    if (found == seen) break;                                        \
    seen = found;                                                    \
  }

// The bits of a value as another type.
#define AS(type, value) as_##type(value)

// Three ways to add a `value` to a float or a double, in the word at `pointer`. `old` gets what was there.

#define ADD_BY_REPLACING(type, word, pointer, value, old)    \
  {                                                          \
    REPLACE(word, pointer, AS(word, AS(type, seen) + value)) \
    old = AS(type, seen);                                    \
  }

// For a float on NVIDIA. The first, whose space is "global" or "shared", does not wait for an answer.
#define ADD_NATIVELY(space, pointer, value) \
  __asm__ volatile("red." space ".add.f32 [%0], %1;" : : "l"(pointer), "f"(value) : "memory");
#define FETCH_AND_ADD_NATIVELY(pointer, value, old) \
  __asm__ volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"(pointer), "f"(value) : "memory");

// In global memory, those take subnormal numbers for zero. Beside a value this large, that changes no result.
#define DWARFS_SUBNORMALS(value) (fabs(value) >= 0x1p-100f)

// Takes the total out and puts the sum back. Whatever was put there meanwhile comes out, and is added next. So rivals
// merge their values, where REPLACE would have them start again.
#define ADD_BY_EXCHANGE(type, word, pointer, value)                                \
  for (word held = AS(word, value), none = AS(word, -(type)0); held != none;) {    \
    const type sum = AS(type, held) + AS(type, ATOMIC(word, xchg)(pointer, none)); \
    held = ATOMIC(word, xchg)(pointer, AS(word, sum));                             \
  }
