// What the two OpenCL peers share: finding the device, and buffers that last for one job.
#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif
#include "peer.h"

#define MOST_CHOICES 64

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;
static cl_mem x, y, out;

static void find_device(const char* platform_name, const char* device_name) {
  cl_platform_id platforms[MOST_CHOICES];
  cl_device_id devices[MOST_CHOICES];
  cl_uint platform_count, device_count;
  char name[1024];
  CHECK(clGetPlatformIDs(MOST_CHOICES, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count; p++) {
    CHECK(clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof name, name, NULL));
    if (!strstr(name, platform_name)) continue;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_CHOICES, devices, &device_count) != CL_SUCCESS) continue;
    for (cl_uint d = 0; d < device_count; d++) {
      device = devices[d];
      CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
      if (strstr(name, device_name)) return;
    }
  }
  stop("error it does not see the device %s", device_name);
}

static void open_queue(const char* platform_name, const char* device_name) {
  find_device(platform_name, device_name);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  CHECK(status);
  queue = clCreateCommandQueue(context, device, 0, &status);
  CHECK(status);
}

static void finish(void) { CHECK(clFinish(queue)); }

// A buffer that holds `data`. Without data it holds NaNs, so that an output nobody wrote fails its check.
static cl_mem make_buffer(size_t bytes, const void* data) {
  const cl_uint poison = ~0u;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
  CHECK(status);
  if (data) CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
  else CHECK(clEnqueueFillBuffer(queue, buffer, &poison, sizeof poison, 0, bytes, 0, NULL, NULL));
  finish();
  return buffer;
}

static void make_arrays(size_t bytes) {
  x = make_buffer(bytes, exchange.x);
  y = make_buffer(bytes, exchange.y);
  out = make_buffer(bytes, NULL);
}

static size_t export_buffer(cl_mem buffer, size_t bytes) {
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, exchange.out, 0, NULL, NULL));
  return bytes;
}

static void release_buffer(cl_mem* buffer) {
  if (*buffer) clReleaseMemObject(*buffer);
  *buffer = NULL;
}

static void release_arrays(void) {
  release_buffer(&x);
  release_buffer(&y);
  release_buffer(&out);
}
