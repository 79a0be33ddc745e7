// Hands one T to the host. A slot is the value, in its first half, and then a word that says it is there.

#define SLOT_WORDS 32

INLINE void deliver(global uint* slots, uint slot, T value) {
  global uint* mine = slots + slot * SLOT_WORDS;
  *(global T*)mine = value;
#if PTX
  __asm__ volatile("membar.sys;" : : : "memory"); // OpenCL 1.2's fences order nothing for the host
#else
  mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
  ((volatile global uint*)mine)[SLOT_WORDS / 2] = 1;
}
