// What the two forms of decoupled look-back share (Merrill and Garland, 2016). A tile publishes its own total at once, and
// its running total when it has learnt that from the tiles before it. A *status* has a state and a value in one word, of
// the type STATUS, so it needs no fence.
//
// OpenCL does not promise that an earlier group ever runs. So after MAX_SPINS tries, a tile does that group's work itself.

enum { NOT_READY, OWN_TOTAL, RUNNING_TOTAL };

INLINE void store_status(volatile global STATUS* to, STATUS status) { POKE(STATUS, to, status); }
INLINE STATUS load_status(volatile global STATUS* from) { return PEEK(STATUS, from); }
