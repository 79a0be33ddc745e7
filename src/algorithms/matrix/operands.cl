// How the kernels of a product reach its matrices. The walk's columns are the batch, and its arrays a, b and c are the
// first elements of each matrix. Sums are of type T, while a matrix may hold halves, or floats beside doubles.

#define T4 VECTOR(T, 4)

// The launch has `slices` times `batches` products. Each slice adds up `slice_k` of k, into a matrix of its own.
#define PRODUCT_PARAMETERS                                                                                       \
  uint m, uint n, uint k, uint slice_k, INDEX batches, long a_per_row, long a_per_k, long b_per_column, long b_per_k, \
      long c_per_row, long c_per_slice PARAMETERS

// A or B, as `sides` lines that run along k. They are the rows of A, and the columns of B.
typedef struct {
  global const uchar* first;
  uint bytes; // of an element
  uint sides;
  long per_side, per_k; // in elements
} Operand;

typedef struct {
  Operand a, b;
  global uchar* c;
  uint first_k, end_k;
} Product;

// A stride that the host knows to be 1 is a constant here.
INLINE Product product_at(ulong index, PRODUCT_PARAMETERS) {
  const uint slice = index / batches;
  const Place place = at_column(at_row(0 ARGUMENTS), index - (ulong)slice * batches ARGUMENTS);
  const Product product = {
      {(global const uchar*)place.a, A_BYTES, m, A_DENSE && !A_ALONG_K ? 1 : a_per_row, A_DENSE && A_ALONG_K ? 1 : a_per_k},
      {(global const uchar*)place.b, B_BYTES, n, B_DENSE && !B_ALONG_K ? 1 : b_per_column, B_DENSE && B_ALONG_K ? 1 : b_per_k},
      (global uchar*)place.c + slice * c_per_slice * C_BYTES,
      slice * slice_k,
      min(k - slice * slice_k, slice_k) + slice * slice_k};
  return product;
}

#define PRODUCT_AT(index) \
  product_at(index, m, n, k, slice_k, batches, a_per_row, a_per_k, b_per_column, b_per_k, c_per_row, c_per_slice ARGUMENTS)

INLINE global const uchar* address_of(Operand from, uint side, uint at_k) {
  return from.first + (side * from.per_side + at_k * from.per_k) * from.bytes;
}

// The element that is `ahead` elements past an address.
INLINE T load_one(Operand from, global const uchar* at, long ahead) {
  if (from.bytes == 2) return vload_half(0, (global const half*)at + ahead);
  return from.bytes == 4 ? ((global const float*)at)[ahead] : ((global const T*)at)[ahead];
}

INLINE void store_one(global uchar* c, long at, T value) {
  if (C_BYTES == 2) vstore_half(rounded_to_odd(value), 0, (global half*)c + at);
  else if (C_BYTES == 4) ((global float*)c)[at] = value;
  else ((global T*)c)[at] = value;
}
