// CUDA's own primitives: CUB, and cuBLAS without TF32. cuBLAS is loaded at run time, so CUB runs without it.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <dlfcn.h>
#include "peer.h"

static void *x, *y, *out, *scratch;
static size_t scratch_bytes;
// A sum or a count, on the device and in pinned host memory.
static void *value, *host_value;

static void open_device(const char*, const char* device_name) {
  int count = 0, chosen = -1;
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceCount(&count));
  for (int i = count - 1; i >= 0; i--) {
    CHECK(cudaGetDeviceProperties(&properties, i));
    if (strcmp(properties.name, device_name) == 0) chosen = i;
  }
  if (chosen < 0) stop("error CUDA does not see the device %s", device_name);
  CHECK(cudaSetDevice(chosen));
  CHECK(cudaMalloc(&value, 4));
  CHECK(cudaMallocHost(&host_value, 4));
  answer("CUDA %d.%d, CUB %d.%d", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, CUB_MAJOR_VERSION, CUB_MINOR_VERSION);
}

static void clear() {
  for (void** block : {&x, &y, &out, &scratch}) {
    CHECK(cudaFree(*block));
    *block = nullptr;
  }
}

static void make_arrays(size_t bytes) {
  for (void** block : {&x, &y, &out}) CHECK(cudaMalloc(block, bytes));
  CHECK(cudaMemcpy(x, exchange.x, bytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(y, exchange.y, bytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemset(out, 0xff, bytes));
}

// Called without scratch memory, a CUB function only says how much it needs.
template <void (*step)(int)>
static void prepare() {
  make_arrays(size * 4);
  step(0);
  CHECK(cudaMalloc(&scratch, scratch_bytes));
}

struct OverHalf {
  __device__ bool operator()(float v) const { return v > 0.5f; }
};

static void sum(int) { CHECK(cub::DeviceReduce::Sum(scratch, scratch_bytes, (const float*)x, (float*)value, (int)size)); }

static void scan(int) {
  CHECK(cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, (const unsigned*)x, (unsigned*)out, (int)size));
}

static void filter(int) {
  CHECK(cub::DeviceSelect::If(scratch, scratch_bytes, (const float*)x, (float*)out, (int*)value, (int)size, OverHalf()));
}

static void sort(int) {
  CHECK(cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, (const unsigned*)x, (unsigned*)out, (int)size));
}

static void* cublas;
static int (*sgemm)(void* handle, int a_operation, int b_operation, int m, int n, int k, const float* alpha,
                    const void* a, int a_stride, const void* b, int b_stride, const float* beta, void* c, int c_stride);

static void prepare_matmul() {
  char name[32];
  snprintf(name, sizeof name, "libcublas.so.%d", CUDART_VERSION / 1000);
  void* library = dlopen(name, RTLD_NOW);
  if (!library) stop("absent %s is not on the library path", name);
  sgemm = (decltype(sgemm))dlsym(library, "cublasSgemm_v2");
  // A new handle is in the default math mode, which keeps to float and so leaves TF32 out.
  if (!cublas) CHECK(((int (*)(void**))dlsym(library, "cublasCreate_v2"))(&cublas));
  make_arrays(size * size * 4);
}

// cuBLAS is column-major, where row-major x y is y x.
static void matmul(int) {
  const float one = 1, zero = 0;
  CHECK(sgemm(cublas, 0, 0, size, size, size, &one, y, size, x, size, &zero, out, size));
}

static void finish() { CHECK(cudaDeviceSynchronize()); }
static void fetch_value() { CHECK(cudaMemcpy(host_value, value, 4, cudaMemcpyDeviceToHost)); }

static size_t export_from(const void* block, size_t bytes) {
  CHECK(cudaMemcpy(exchange.out, block, bytes, cudaMemcpyDeviceToHost));
  return bytes;
}

static size_t export_out() { return export_from(out, size * 4); }

const Job jobs[] = {
  {"sum", prepare<sum>, sum, fetch_value, [] { return export_from(value, 4); }},
  {"scan", prepare<scan>, scan, finish, export_out},
  {"filter", prepare<filter>, filter, fetch_value, [] { return export_from(out, *(int*)host_value * sizeof(float)); }},
  {"sort", prepare<sort>, sort, finish, export_out},
  {"matmul", prepare_matmul, matmul, finish, [] { return export_from(out, size * size * 4); }},
  {},
};
