// How the kernels of a product reach its matrices. The walk's batch leads to the first elements of matrix_a and
// matrix_b. Sums are of type T, while a matrix may hold halves, or the 32-bit type WORD beside sums of 64. C is never
// stored as such: each sum goes through the epilogue, which is the walk's assignment.

#define T4 VECTOR(T, 4)

// The launch has `slices` times `batches` products. Each slice adds up `slice_k` of k, into a matrix of its own.
#define PRODUCT_PARAMETERS \
  uint m, uint n, uint k, uint slice_k, INDEX batches, long a_per_row, long a_per_k, long b_per_column, long b_per_k PARAMETERS

// A or B, as `sides` lines that run along k. They are the rows of A, and the columns of B.
typedef struct {
  global const uchar* first;
  uint bytes; // of an element
  uint sides;
  long per_side, per_k; // in elements
} Operand;

typedef struct {
  Operand a, b;
  Place c;
  uint first_k, end_k;
} Product;

// A stride that the host knows to be 1 is a constant here.
INLINE Product product_at(ulong index, PRODUCT_PARAMETERS) {
  const uint slice = index / batches;
  const Place place = at_batch(index ARGUMENTS);
  const Product product = {
      {(global const uchar*)place.matrix_a, A_BYTES, m, A_DENSE && !A_ALONG_K ? 1 : a_per_row, A_DENSE && A_ALONG_K ? 1 : a_per_k},
      {(global const uchar*)place.matrix_b, B_BYTES, n, B_DENSE && !B_ALONG_K ? 1 : b_per_column, B_DENSE && B_ALONG_K ? 1 : b_per_k},
      place,
      slice * slice_k,
      min(k - slice * slice_k, slice_k) + slice * slice_k};
  return product;
}

#define PRODUCT_AT(index) product_at(index, m, n, k, slice_k, batches, a_per_row, a_per_k, b_per_column, b_per_k ARGUMENTS)
#define PLACE_IN(product, row, column) further(at_row_of(product.c, row ARGUMENTS), column ARGUMENTS)

INLINE global const uchar* address_of(Operand from, uint side, uint at_k) {
  return from.first + (side * from.per_side + at_k * from.per_k) * from.bytes;
}

// The element that is `ahead` elements past an address.
INLINE T load_one(Operand from, global const uchar* at, long ahead) {
  if (from.bytes == 2) return vload_half(0, (global const half*)at + ahead);
  return from.bytes == 4 ? ((global const WORD*)at)[ahead] : ((global const T*)at)[ahead];
}

INLINE void store_one(Place place, T sum PARAMETERS) { put(place, results_at(place, sum ARGUMENTS)); }

INLINE void store_pack(Place place, const T* sums PARAMETERS) {
  Results results[PACK];
  results_of_pack(results, place, sums ARGUMENTS);
  put_pack(place, results);
}
