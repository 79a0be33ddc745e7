// CLBlast's SGEMM, as installed. The library is loaded at run time, so its headers are not needed.
#include <dlfcn.h>
#include "device.h"

#define BYTES (size * size * 4)

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111 };

static int (*sgemm)(int layout, int a_transpose, int b_transpose, size_t m, size_t n, size_t k, float alpha,
                    cl_mem a, size_t a_offset, size_t a_stride, cl_mem b, size_t b_offset, size_t b_stride, float beta,
                    cl_mem c, size_t c_offset, size_t c_stride, cl_command_queue* queue, cl_event* event, cl_mem scratch);
static int (*scratch_size)(int layout, int a_transpose, int b_transpose, size_t m, size_t n, size_t k,
                           size_t a_offset, size_t a_stride, size_t b_offset, size_t b_stride,
                           size_t c_offset, size_t c_stride, cl_command_queue* queue, size_t* bytes);
static cl_mem scratch;

static void open_device(const char* platform_name, const char* device_name) {
  void* library = dlopen("libclblast.so.1", RTLD_NOW);
  if (!library) library = dlopen("libclblast.dylib", RTLD_NOW);
  if (!library) stop("absent libclblast is not installed");
  sgemm = dlsym(library, "CLBlastSgemmWithTempBuffer");
  scratch_size = dlsym(library, "CLBlastSGemmTempBufferSize");
  if (!sgemm || !scratch_size) stop("absent libclblast is older than 1.4");
  open_queue(platform_name, device_name);
  answer("CLBlast");
}

static void clear(void) {
  release_arrays();
  release_buffer(&scratch);
}

static void prepare(void) {
  const cl_uint zero = 0;
  size_t bytes;
  make_arrays(BYTES);
  // BLAS may multiply the old output by beta, which would keep a NaN.
  CHECK(clEnqueueFillBuffer(queue, out, &zero, sizeof zero, 0, BYTES, 0, NULL, NULL));
  // Its scratch is made once, as a pool would do for it.
  CHECK(scratch_size(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, size, size, size, 0, size, 0, size, 0, size, &queue, &bytes));
  if (bytes > 0) scratch = make_buffer(bytes, NULL);
}

static void multiply(int step) {
  CHECK(sgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, size, size, size, 1, x, 0, size, y, 0, size, 0, out, 0, size,
              &queue, NULL, scratch));
}

static size_t result(void) { return export_buffer(out, BYTES); }

const Job jobs[] = {{"matmul", prepare, multiply, finish, result}, {NULL}};
