// A stack is a batch of matrices in global memory, with any strides. T is float or double, and Bits has its size.

#define STACK_PARAMETERS(name) long name##_start, long name##_per_matrix, long name##_per_row, long name##_per_column
#define IN(name) global const T* name, STACK_PARAMETERS(name)
#define OUT(name) global T* name, STACK_PARAMETERS(name)

typedef struct {
  global T* first;
  long per_row, per_column;
} Matrix;

#define MATRIX(name, index) ((Matrix){(global T*)name + name##_start + (long)(index) * name##_per_matrix, name##_per_row, name##_per_column})
#define ELEMENT(matrix, i, j) (matrix).first[(i) * (matrix).per_row + (j) * (matrix).per_column]

// stack.ts describes the parts.
INLINE T element_of(Matrix from, uint part, uint i, uint j) {
  if (part == SYMMETRIC) return ELEMENT(from, max(i, j), min(i, j));
  if (part == SIGNS) return i != j ? 0 : ELEMENT(from, i, j) < 0 ? -1 : 1;
  if (part == NOT_NEGATIVE) return ELEMENT(from, i, j) <= 0 ? 0 : ELEMENT(from, i, j);
  if (part == IDENTITY || (part == UNIT_UPPER && j <= i)) return i == j;
  if ((part == LOWER && j > i) || (part == UPPER && j < i)) return 0;
  return ELEMENT(from, i, j);
}

// The `run` jobs of a work-item or a team, out of `jobs`. Rusticl may make the loads of one more round of a loop, or of a
// branch that is not taken. So here and elsewhere, even an index that is not used is kept in range.
#define EACH_JOB_OF(id, job) \
  for (ulong next_ = (ulong)(id) * run, job; job = min(next_, jobs - 1), next_ < min(((ulong)(id) + 1) * run, jobs); next_++)

#if CHECKED
#define FAULT_PARAMETERS , global uint* record, uint site
#define FAULT(index) report_fault(record, site, index, 0)
#else
#define FAULT_PARAMETERS
#define FAULT(index) (void)0
#endif

#define AS_T(bits) VECTOR(as_, T)((BITS)(bits))
#define AS_BITS(x) VECTOR(as_, BITS)((T)(x))

// The power of two that brings a magnitude near 1. Scaling by it is exact, and keeps squares within range.
INLINE T scale_for(T magnitude) {
  const BITS least = AS_BITS(SMALLEST), twice_one = 2 * AS_BITS(1);
  return AS_T(twice_one - clamp(AS_BITS(magnitude) & AS_BITS(INFINITY), least, twice_one - least));
}

// Whether the ith value comes before the jth. It compares bits, so ranks are all different even with NaN.
INLINE bool precedes(T a, uint i, T b, uint j) {
  const BITS sign = AS_BITS(-0.0f);
  const BITS left = AS_BITS(a) & sign ? ~AS_BITS(a) : AS_BITS(a) | sign;
  const BITS right = AS_BITS(b) & sign ? ~AS_BITS(b) : AS_BITS(b) | sign;
  return left < right || (left == right && i < j);
}
