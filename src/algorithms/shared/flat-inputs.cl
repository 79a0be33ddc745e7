// Feeds the caller's arrays and scalars to expression(), which gives a T. The host lists them as
//   #define INPUTS(ARRAY, SCALAR) ARRAY(float, in0) SCALAR(int, in1)
// Each list made from that starts with a comma, so it goes last.

#define DECLARE_ARRAY(type, name) , global const type* name
#define DECLARE_SCALAR(type, name) , type name
#define BY_NAME(type, name) , name
#define PARAMETERS INPUTS(DECLARE_ARRAY, DECLARE_SCALAR)
#define ARGUMENTS INPUTS(BY_NAME, BY_NAME)

#define AT_INDEX(type, name) , name[i]

INLINE T element(ulong i PARAMETERS) { return expression(i INPUTS(AT_INDEX, BY_NAME)); }

// A pack is PACK neighbours that move in one vector load or store. Every array starts on a pack boundary.
#define PACK_OF(type) union { VECTOR(type, PACK) whole; type lanes[PACK]; }
#define LOAD_PACK(type, name) const PACK_OF(type) name##_pack = {((global const VECTOR(type, PACK)*)name)[pack]};
#define NOTHING(type, name)
#define AT_LANE(type, name) , name##_pack.lanes[lane]

INLINE void elements(T* values, ulong pack PARAMETERS) {
  INPUTS(LOAD_PACK, NOTHING)
#pragma unroll
  for (uint lane = 0; lane < PACK; lane++) values[lane] = expression(pack * PACK + lane INPUTS(AT_LANE, BY_NAME));
}
