// The loop around a handler. mailbox.ts describes the memory that it shares with the host.
//
// Messages are dealt to the work-groups in turn, a tile of RING_BLOCK at a time. So every word but the stop signal has
// one writer, and no group ever waits for another. Positions wrap at 2^32, and are compared by their difference.

// A fence follows the load that finds new messages, and comes before the store that reports them handled.
#if !RING_PTX && __OPENCL_C_VERSION__ >= 200 && \
    (__OPENCL_C_VERSION__ == 200 || (defined(__opencl_c_atomic_order_acq_rel) && \
     (defined(__opencl_c_atomic_scope_device) || defined(__opencl_c_atomic_scope_all_devices))))
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_scope_all_devices)
#define RING_SCOPE memory_scope_all_svm_devices
#else
// PoCL 3.1 has no wider scope, and its device is the host.
#define RING_SCOPE memory_scope_device
#endif
static inline uint ring_load(global uint* word) {
  return atomic_load_explicit((volatile global atomic_uint*)word, memory_order_acquire, RING_SCOPE);
}
// The load and the store are fences themselves.
static inline void ring_fence(void) {}
static inline void ring_store(global uint* word, uint value) {
  atomic_store_explicit((volatile global atomic_uint*)word, value, memory_order_release, RING_SCOPE);
}
#else
static inline uint ring_load(global uint* word) { return *(volatile global uint*)word; }
static inline void ring_store(global uint* word, uint value) { *(volatile global uint*)word = value; }
static inline void ring_fence(void) {
#if RING_PTX
  // mem_fence promises nothing to the host.
  asm volatile("membar.sys;" ::: "memory");
#else
  mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}
#endif

// Nanoseconds. Only NVIDIA has a clock; elsewhere it stands still, and the budgets alone end a slice.
static inline ulong ring_clock(void) {
  ulong now = 0;
#if RING_PTX
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
#endif
  return now;
}

static inline bool ring_is_past(uint position, uint other) { return as_int(position - other) > 0; }

// Elements are copied as volatile words, so that no cache serves a slot's earlier contents. The words are as wide as
// possible, since each access may cross the bus.
#define RING_WORDS(element, word) (sizeof(element) / sizeof(word))
typedef union {
  ring_message value;
  ring_message_word words[RING_WORDS(ring_message, ring_message_word)];
} ring_message_words;
typedef union {
  ring_reply value;
  ring_reply_word words[RING_WORDS(ring_reply, ring_reply_word)];
} ring_reply_words;

// One message's replies. The newest is still in private memory.
typedef struct {
  ring_reply_words newest;
  global ring_reply_words* slots;
  uint count;
} ring_outbox;

// Stores the newest reply, if there is room. The host learns from the count that there were too many.
static inline void ring_flush(private ring_outbox* outbox) {
  if (outbox->count == 0 || outbox->count > RING_MAX_REPLIES) return;
  volatile global ring_reply_word* slot = outbox->slots[outbox->count - 1].words;
  for (uint i = 0; i < RING_WORDS(ring_reply, ring_reply_word); i++) slot[i] = outbox->newest.words[i];
}

static inline private ring_reply* ring_next_reply(private ring_outbox* outbox) {
  ring_flush(outbox);
  outbox->count++;
  return &outbox->newest.value;
}

static void ring_handler(
    ring_message message, private ring_outbox* ring_replies, global uint* ring_faults RING_HANDLER_PARAMETERS);

static inline void ring_handle(global uchar* mailbox, uint position RING_STATE_PARAMETERS) {
  const uint slot = position % RING_CAPACITY;
  volatile global ring_message_word* words = ((global ring_message_words*)(mailbox + RING_MESSAGES))[slot].words;
  ring_message_words message;
  for (uint i = 0; i < RING_WORDS(ring_message, ring_message_word); i++) message.words[i] = words[i];

  ring_outbox outbox;
  outbox.slots = (global ring_reply_words*)(mailbox + RING_REPLIES) + slot * RING_MAX_REPLIES;
  outbox.count = 0;
  ring_handler(message.value, &outbox, (global uint*)(mailbox + RING_FAULT) RING_HANDLER_ARGUMENTS);
  ring_flush(&outbox);
  if (RING_MAX_REPLIES > 0) ((volatile global uint*)(mailbox + RING_COUNTS))[slot] = outbox.count;
}

// Tiles that a group handles between two reports to the host.
#define RING_BURST 16
// Polls between two looks at the stop signal, each of which would delay a message by a trip over the bus.
#define RING_STOP_PERIOD 16

// One slice: a launch that gives the device back soon. A group leaves once it has handled `tiles` tiles, has polled an
// empty queue `polls` times in all or `idle_polls` times in a row, or has run for `nanoseconds`. It also leaves at the stop
// signal, but handles one burst first, so that a group that starts late still makes progress.
kernel void ring_serve(
    global uchar* mailbox, uint slice, uint tiles, uint polls, uint idle_polls, ulong nanoseconds RING_STATE_PARAMETERS) {
  local uint seen_head, is_last_burst;
  global uint* controls = (global uint*)mailbox;
  global uint* control = controls + get_group_id(0) * RING_ROW_WORDS;
  global uint* row = control + RING_GRID * RING_ROW_WORDS;
  const uint lane = get_local_id(0);
  const ulong began = ring_clock();
  uint next = ring_load(row + RING_NEXT);
  uint tile_end = ring_load(row + RING_TILE_END);
  if (lane == 0 && idle_polls > 0) ring_store(row + RING_STARTED, slice);

  for (bool leaves = false; !leaves;) {
    if (lane == 0) {
      uint head = next;
      bool stops = false;
      for (uint quiet = 0;; quiet++, polls--) {
        const uint before = head;
        head = ring_load(control + RING_HEAD);
        if (quiet % RING_STOP_PERIOD == 0) stops = ring_load(control + RING_STOP) == slice;
        if (head != before) quiet = 0;
        if (ring_clock() - began > nanoseconds) {
          stops = true;
          polls = 0;
        }
        if (stops || ring_is_past(head, next) || polls == 0 || quiet == idle_polls) break;
      }
      ring_fence();
      seen_head = head;
      is_last_burst = stops || !ring_is_past(head, next);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    const uint head = seen_head;
    for (uint tile = 0; tile < RING_BURST && tiles > 0 && ring_is_past(head, next); tile++, tiles--) {
      const uint end = ring_is_past(tile_end, head) ? head : tile_end;
      if (lane < end - next) ring_handle(mailbox, next + lane RING_STATE_ARGUMENTS);
      next = end;
      if (end == tile_end) {
        tile_end += RING_GRID * RING_BLOCK;
        next = tile_end - RING_BLOCK;
      }
    }
    leaves = is_last_burst || tiles == 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (lane == 0) {
      ring_fence();
      ring_store(row + RING_NEXT, next);
    }
    // Without a barrier just before the loop's exit, PoCL 3.1 aborts while it compiles the kernel.
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (lane == 0) {
    row[RING_TILE_END] = tile_end;
    row[RING_TILES_LEFT] = tiles;
    row[RING_POLLS_LEFT] = polls;
    // This group's messages wait for the next slice, so the others must not go on polling.
    if (idle_polls > 0 && ring_load(control + RING_STOP) != slice) {
      for (uint group = 0; group < RING_GRID; group++) ring_store(controls + group * RING_ROW_WORDS + RING_STOP, slice);
    }
  }
}

// An assignment and no call: the commas of a compound literal would split the argument of a macro.
#define emit *ring_next_reply(ring_replies) =
