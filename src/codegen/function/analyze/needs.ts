// The ways in which a value is used, as flags. usage.ts finds them.

/** Its low bits, as in a hash. If that is all, a number takes 32 bits whatever its range, and a bigint 64. */
export const LOW_BITS = 1;
/** Its size, though a float's worth of digits may do. */
export const VALUE = 2;
/** Whether a zero is -0. */
export const SIGN = 4;
/** All of its digits, as in JavaScript's double. */
export const DIGITS = 8;
/** It is compared or rounded, so that its last digit can make a whole step of difference. */
export const STEP = 16;
/** It goes on as a real. */
export const AS_REAL = 32;
/** It meets whole numbers as one of them. */
export const AS_INTEGER = 64;
/** It goes on to an index or the like, where NaN or a huge number would be a fault anyway. */
export const AS_INDEX = 128;
/** It is an operand of arithmetic, so NaN is not the same as the 0 that `| 0` makes of it. */
export const AS_OPERAND = 256;
/** It is rounded to a whole number, perhaps after some sums and products. */
export const ROUNDED = 512;

export const WHOLE_USES: number = LOW_BITS | AS_INTEGER | AS_INDEX;
