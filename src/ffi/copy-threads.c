// Copies memory on several threads. `copy` returns only when every byte is there, so between calls no thread touches
// the memory. Threads take small pieces in turn, so one that is slow to wake delays nobody.

typedef unsigned long size_t;

#define PIECE_BYTES (128 * 1024)
// The next chunk of a transfer comes sooner than a sleeping thread wakes, so each first stays awake for this many tries.
#define EAGER_TRIES 1000
// A thread that has had no work for this long ends. So a Worker that is gone leaves none behind.
#define IDLE_SECONDS 2
#define PR_SET_NAME 15

// In the order of IMPORTS in copy-threads.ts.
static struct Imports {
  int (*pthread_create)(void** thread, void* attributes, void* (*run)(void*), void* argument);
  int (*pthread_detach)(void* thread);
  int (*pthread_spin_init)(int* lock, int shared);
  int (*pthread_spin_trylock)(int* lock);
  int (*pthread_spin_unlock)(int* lock);
  int (*sem_init)(void* semaphore, int shared, unsigned value);
  int (*sem_post)(void* semaphore);
  int (*sem_timedwait)(void* semaphore, const long deadline[2]);
  int (*sched_yield)(void);
  int (*prctl)(int option, const char* name);
  long (*time)(long* copy);
  void* (*memcpy)(void* to, const void* from, size_t size);
} libc;

static long alarm[16]; // room for any system's sem_t

// The lock guards all that follows it. The first four stay as they are until every piece is copied.
static int lock;
static char *to, *from;
static size_t size;
static int lanes;
static volatile int untaken, uncopied; // pieces
static int helpers, sleepers;

static void enter(void) {
  while (libc.pthread_spin_trylock(&lock) != 0) libc.sched_yield();
}

static void leave(void) { libc.pthread_spin_unlock(&lock); }

#ifdef __x86_64__
#define LINE_BYTES 64
#define MOVE(offset) "mov " #offset "(%%rsi), %%rax; movnti %%rax, " #offset "(%%rdi);"

// Stores past the caches. A staging block is written by other cores each time, and fetching its lines from the cache
// of the last would halve the speed.
static void copy_piece(char* target, char* source, size_t bytes) {
  const size_t head = -(size_t)target % LINE_BYTES;
  if (bytes >= head + LINE_BYTES) {
    libc.memcpy(target, source, head);
    target += head, source += head, bytes -= head;
    size_t lines = bytes / LINE_BYTES;
    __asm__ volatile("1:" MOVE(0) MOVE(8) MOVE(16) MOVE(24) MOVE(32) MOVE(40) MOVE(48) MOVE(56)
                     "add $64, %%rsi; add $64, %%rdi; dec %%rcx; jnz 1b; sfence"
                     : "+D"(target), "+S"(source), "+c"(lines)
                     :
                     : "rax", "memory");
    bytes %= LINE_BYTES;
  }
  libc.memcpy(target, source, bytes);
}
#else
#define copy_piece libc.memcpy
#endif

static size_t lane_pieces(void) { return (size - 1) / PIECE_BYTES / lanes + 1; }

// The memory is cut into a lane for each thread, and pieces are taken from each lane in turn. New memory gets its pages
// as it is first written, and threads that are near each other would wait for the same page table.
static void copy_pieces(void) {
  enter();
  while (untaken > 0) {
    const int piece = lanes * lane_pieces() - untaken--;
    const size_t start = (piece % lanes * lane_pieces() + piece / lanes) * PIECE_BYTES;
    leave();
    if (start < size) copy_piece(to + start, from + start, size - start < PIECE_BYTES ? size - start : PIECE_BYTES);
    enter();
    uncopied--;
  }
  leave();
}

static void* help(void* unused);

// Wakes or starts one more helper, if there is a lane for it. That takes a system call, so the helpers fetch each other
// and the caller can get on with copying. If the system refuses a thread, the others do its share.
static void recruit(void) {
  enter();
  const int is_wanted = helpers - sleepers + 1 < lanes, wakes = is_wanted && sleepers > 0;
  if (wakes) sleepers--;
  else if (is_wanted) helpers++;
  leave();
  void* thread;
  if (wakes) {
    libc.sem_post(alarm);
  } else if (is_wanted && libc.pthread_create(&thread, 0, help, 0) == 0) {
    libc.pthread_detach(thread);
  } else if (is_wanted) {
    enter();
    helpers--;
    leave();
  }
}

// Gives 0 if nobody woke this thread in time.
static int doze(void) {
  long deadline[2];
  deadline[0] = libc.time(0) + IDLE_SECONDS, deadline[1] = 0;
  enter();
  sleepers++;
  leave();
  while (libc.sem_timedwait(alarm, deadline) != 0) {
    enter();
    // With no sleepers counted, the alarm is just about to ring for this thread.
    const int ends = sleepers > 0;
    if (ends) sleepers--, helpers--;
    leave();
    if (ends) return 0;
  }
  return 1;
}

static void* help(void* unused) {
  libc.prctl(PR_SET_NAME, "opencl-copy");
  do {
    recruit();
    recruit();
    for (int tries = 0; tries < EAGER_TRIES; tries++) {
      if (untaken == 0) libc.sched_yield();
      else copy_pieces(), tries = 0;
    }
  } while (doze());
  return 0;
}

// The caller is one of the `threads`.
static void copy(char* target, char* source, size_t bytes, int threads) {
  enter();
  to = target, from = source, size = bytes, lanes = threads;
  untaken = uncopied = lanes * lane_pieces();
  leave();
  recruit();
  copy_pieces();
  while (uncopied > 0) libc.sched_yield();
  // Taking the lock makes the other threads' stores visible here.
  enter();
  leave();
}

void* start(void** imports) {
  for (int i = 0; i < sizeof libc / sizeof *imports; i++) ((void**)&libc)[i] = imports[i];
  libc.pthread_spin_init(&lock, 0);
  libc.sem_init(alarm, 0, 0);
  return copy;
}
