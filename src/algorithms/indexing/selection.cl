// From a caller's index to an element. The walk has the arrays `indices` and `origins`; see selection.ts.

#if INDEXED_AXES == 1
#define SELECTION_PARAMETERS , global uint* record, uint site, long length, long strides
#define SELECTION_ARGUMENTS , record, site, length, strides
#else
#define SELECTION_PARAMETERS , global uint* record, uint site, long length, long8 sizes, long8 strides
#define SELECTION_ARGUMENTS , record, site, length, sizes, strides
#endif

// A negative index counts from the end. One that is out of range gives `length` or more.
INLINE ulong position_of(INDEX_TYPE index, long length) { return index < 0 ? index + length : index; }

// How far the element at a position is from its origin.
INLINE long offset_of(ulong position SELECTION_PARAMETERS) {
#if INDEXED_AXES == 1
  return (long)position * (IS_DENSE ? 1 : strides);
#else
  const union { long8 whole; long lanes[8]; } size = {sizes}, stride = {strides};
  long offset = 0;
#pragma unroll
  for (uint axis = INDEXED_AXES - 1; axis > 0; axis--) {
    offset += (long)(position % size.lanes[axis]) * stride.lanes[axis];
    position /= size.lanes[axis];
  }
  return offset + (long)position * stride.lanes[0];
#endif
}

// Moves `place->origins` on to the element that an index selects. A stray index is reported, and gives false.
INLINE bool locate(Place* place, INDEX_TYPE index SELECTION_PARAMETERS) {
  ulong position = (long)index;
  // Most indices need only the first test.
  if (position >= (ulong)length && (position = position_of(index, length)) >= (ulong)length) {
    report_fault(record, site, index, length);
    return false;
  }
  place->origins += offset_of(position SELECTION_ARGUMENTS);
  return true;
}
