// What the kernels of a product y = a x take. The matrix has values of type VALUE, and the sums are of type T.

#define PRODUCT_PARAMETERS                                                                                    \
  PATH_PARAMETERS, uint last_column, global const uint* restrict columns, global const VALUE* restrict values, \
      global const PACK* restrict x, global PACK* restrict y, global PACK* restrict carries
