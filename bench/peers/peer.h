// The protocol of the compiled peers; harness/peer.ts describes it. A peer defines `jobs`, `open_device` and `clear`.
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  const char* name;
  void (*prepare)(void);
  void (*step)(int index);
  // Blocks until the steps are done and any value that the host needs has arrived.
  void (*wait)(void);
  // Copies the output to `exchange.out`, and returns its size in bytes.
  size_t (*result)(void);
} Job;

// Ends with a job that has no name.
extern const Job jobs[];
// Calls `answer` with the peer's description, or `stop`.
static void open_device(const char* platform_name, const char* device_name);
// Frees what the last job made.
static void clear(void);

static struct { char *x, *y, *out; } exchange;
static const char* kernels_path;
// The job's size: elements, or the side of a matrix.
static size_t size;
static int repeats;

static char reply[4096];
static jmp_buf on_stop;

#define answer(...) snprintf(reply, sizeof reply, "ok " __VA_ARGS__)

// Abandons the request. The format starts with "error" or "absent".
static void stop(const char* format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(reply, sizeof reply, format, values);
  va_end(values);
  longjmp(on_stop, 1);
}

// OpenCL, CLBlast, CUDA and cuBLAS all return 0 for success.
#define CHECK(call)                                                 \
  do {                                                              \
    int code = (int)(call);                                         \
    if (code != 0) stop("error %s returned %d", #call, code);       \
  } while (0)

static void open_files(const char* exchange_path, const char* kernels) {
  int file = open(exchange_path, O_RDWR);
  size_t bytes = lseek(file, 0, SEEK_END);
  char* memory = (char*)mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) stop("error cannot map %s", exchange_path);
  close(file);
  exchange.x = memory;
  exchange.y = memory + bytes / 3;
  exchange.out = memory + bytes / 3 * 2;
  kernels_path = strdup(kernels);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

const char* peer_request(const char* line) {
  static const Job* job;
  char name[64];
  int wait_each;
  if (setjmp(on_stop)) return reply;
  if (sscanf(line, "prepare %63s %zu", name, &size) == 2) {
    clear();
    for (job = jobs; job->name && strcmp(job->name, name) != 0;) job++;
    if (!job->name) stop("error there is no job %s", name);
    job->prepare();
    answer("0");
  } else if (sscanf(line, "run %d %d", &repeats, &wait_each) == 2) {
    double start = now();
    for (int i = 0; i < repeats; i++) {
      job->step(i);
      if (wait_each) job->wait();
    }
    if (!wait_each) job->wait();
    answer("%.9f", now() - start);
  } else {
    answer("%zu", job->result());
  }
  return reply;
}

int main(int argc, char** argv) {
  char line[256];
  if (argc != 5) return 2;
  if (!setjmp(on_stop)) {
    open_files(argv[1], argv[2]);
    open_device(argv[3], argv[4]);
  }
  do {
    printf("@%s\n", reply);
    fflush(stdout);
  } while (fgets(line, sizeof line, stdin) && peer_request(line));
  return 0;
}
