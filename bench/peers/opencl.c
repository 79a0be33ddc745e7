// Plain OpenCL in C: the limit for any binding. Built as a program, and as a library for the benchmark's own process.
#include "device.h"

#define BYTES (size * 4)

static cl_kernel link_kernel, saxpy_kernel;
static cl_mem pinned;
static void *host, *owned, *lent;

static void build_kernels(void) {
  static char text[1 << 16];
  const char* source = text;
  FILE* file = fopen(kernels_path, "r");
  if (!file) stop("error cannot read %s", kernels_path);
  size_t length = fread(text, 1, sizeof text, file);
  fclose(file);
  cl_program program = clCreateProgramWithSource(context, 1, &source, &length, &status);
  CHECK(status);
  CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
  link_kernel = clCreateKernel(program, "link", &status);
  CHECK(status);
  saxpy_kernel = clCreateKernel(program, "saxpy", &status);
  CHECK(status);
}

static void open_device(const char* platform_name, const char* device_name) {
  open_queue(platform_name, device_name);
  build_kernels();
  answer("C");
}

// The library's entry: it works on its caller's queue, with kernels and buffers of its own.
const char* peer_attach(const char* exchange_path, const char* kernels, cl_command_queue shared) {
  if (setjmp(on_stop)) return reply;
  open_files(exchange_path, kernels);
  queue = shared;
  CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
  CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL));
  build_kernels();
  answer("C");
  return reply;
}

// The next transfer uses the caller's memory, if not NULL.
void peer_lend(void* memory) { lent = memory; }

static void clear(void) {
  if (pinned) clEnqueueUnmapMemObject(queue, pinned, host, 0, NULL, NULL);
  free(owned);
  host = owned = NULL;
  finish();
  release_buffer(&pinned);
  release_arrays();
}

static void prepare_arrays(void) { make_arrays(BYTES); }
static size_t export_out(void) { return export_buffer(out, BYTES); }

static void launch(int step) {
  const float weight = step % 7;
  CHECK(clSetKernelArg(link_kernel, 0, sizeof step, &step));
  CHECK(clSetKernelArg(link_kernel, 1, sizeof weight, &weight));
  CHECK(clSetKernelArg(link_kernel, 2, sizeof x, step & 1 ? &y : &x));
  CHECK(clSetKernelArg(link_kernel, 3, sizeof x, step & 1 ? &x : &y));
  CHECK(clEnqueueNDRangeKernel(queue, link_kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
}

static size_t export_chain(void) { return export_buffer(repeats & 1 ? y : x, BYTES); }

static void prepare_saxpy(void) {
  const float a = 2;
  prepare_arrays();
  CHECK(clSetKernelArg(saxpy_kernel, 0, sizeof a, &a));
  CHECK(clSetKernelArg(saxpy_kernel, 1, sizeof x, &x));
  CHECK(clSetKernelArg(saxpy_kernel, 2, sizeof y, &y));
  CHECK(clSetKernelArg(saxpy_kernel, 3, sizeof out, &out));
}

static void saxpy(int step) { CHECK(clEnqueueNDRangeKernel(queue, saxpy_kernel, 1, NULL, &size, NULL, 0, NULL, NULL)); }

static void copy(int step) { CHECK(clEnqueueCopyBuffer(queue, x, out, 0, 0, BYTES, 0, NULL, NULL)); }

static void allocate_ordinary(void) {
  host = lent ? lent : (owned = malloc(BYTES));
  if (!host) stop("error there is no room for %zu bytes", BYTES);
}

static void allocate_pinned(void) {
  pinned = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, &status);
  CHECK(status);
  host = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, &status);
  CHECK(status);
}

static void prepare_upload(void (*allocate)(void)) {
  allocate();
  memcpy(host, exchange.x, BYTES);
  out = make_buffer(BYTES, NULL);
}

static void prepare_download(void (*allocate)(void)) {
  allocate();
  x = make_buffer(BYTES, exchange.x);
}

static void prepare_write(void) { prepare_upload(allocate_ordinary); }
static void prepare_read(void) { prepare_download(allocate_ordinary); }
static void prepare_pinned_write(void) { prepare_upload(allocate_pinned); }
static void prepare_pinned_read(void) { prepare_download(allocate_pinned); }

static void upload(int step) { CHECK(clEnqueueWriteBuffer(queue, out, CL_TRUE, 0, BYTES, host, 0, NULL, NULL)); }
static void download(int step) { CHECK(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, BYTES, host, 0, NULL, NULL)); }

// Frees the memory before, as a program that keeps reading new arrays must.
static void download_anew(int step) {
  free(owned);
  host = owned = malloc(BYTES);
  if (!host) stop("error there is no room for %zu bytes", BYTES);
  download(step);
}

// Lent memory may hold what its owner read, so the read that is checked starts from nothing.
static size_t export_host(void) {
  memset(host, 0xff, BYTES);
  download(0);
  memcpy(exchange.out, host, BYTES);
  return BYTES;
}

const Job jobs[] = {
  {"launch", prepare_arrays, launch, finish, export_chain},
  {"saxpy", prepare_saxpy, saxpy, finish, export_out},
  {"copy", prepare_arrays, copy, finish, export_out},
  {"write", prepare_write, upload, finish, export_out},
  {"read", prepare_read, download, finish, export_host},
  {"read-new", prepare_read, download_anew, finish, export_host},
  {"pinned-write", prepare_pinned_write, upload, finish, export_out},
  {"pinned-read", prepare_pinned_read, download, finish, export_host},
  {NULL},
};
