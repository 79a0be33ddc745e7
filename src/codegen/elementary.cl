// The elementary functions, for a CPU whose driver calculates its own one element at a time. These have no loops that
// vary and no calls, so the compiler can vectorize the loop around them.
//
// Each reduces its argument to a short interval, and sums a Taylor series there. They all work in doubles. With
// `is_float` they stop at about 30 bits. Otherwise they carry the leading terms in pairs of doubles, which keeps the
// error near an ulp and makes exact results, such as log10(1000), come out exactly.

#ifndef JS_ELEMENTARY
#define JS_ELEMENTARY
#define JS_INLINE static inline __attribute__((always_inline))

// The number `high + low`, in which `low` is much the smaller.
typedef struct { double high, low; } js_pair;

// The high part of this one is short, so that its product with an exponent is exact.
#define JS_LN2 (js_pair){0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45}
#define JS_LOG2E (js_pair){M_LOG2E, 0x1.777d0ffda0d24p-56}
#define JS_LOG10E (js_pair){M_LOG10E, 0x1.95355baaafad3p-57}
#define JS_HALF_PI (js_pair){M_PI_2, 0x1.1a62633145c07p-54}
#define JS_THIRD (js_pair){1.0 / 3, 0x1.5555555555555p-56}

// `a` is zero, or at least as large as `b`.
JS_INLINE js_pair js_pair_sum(double a, double b) {
  const double high = a + b;
  return (js_pair){high, b - (high - a)};
}

// The same for any `a` and `b`.
JS_INLINE js_pair js_any_sum(double a, double b) {
  const double high = a + b, from_b = high - a;
  return (js_pair){high, (a - (high - from_b)) + (b - from_b)};
}

JS_INLINE js_pair js_pair_product(js_pair a, js_pair b) {
  const double high = a.high * b.high;
  return (js_pair){high, fma(a.high, b.high, -high) + fma(a.high, b.low, a.low * b.high)};
}

JS_INLINE js_pair js_pair_quotient(js_pair a, js_pair b) {
  const double high = a.high / b.high;
  return (js_pair){high, (fma(-high, b.high, a.high) + fma(-high, b.low, a.low)) / b.high};
}

JS_INLINE double js_rounded(js_pair a) { return a.high + a.low; }

// The nearest integer, for up to 2^51. Unlike a cast, it is defined for NaN.
JS_INLINE long js_nearest_long(double x) { return as_ulong(x + 0x1.8p52) - as_ulong(0x1.8p52); }

JS_INLINE double js_power_of_two(long k) { return as_double(((ulong)k + 1023) << 52); }

// A series is summed from its last term, in two halves that take turns. Each step then waits for only half of the others.
// The loops have fixed bounds, so that they are unrolled before a caller's constants choose among their terms.
typedef struct { double even, odd; int terms; } js_series;

JS_INLINE js_series js_prepend(js_series to, double coefficient, double z) {
  return (js_series){to.terms < 2 ? coefficient : fma(to.odd, z * z, coefficient), to.even, to.terms + 1};
}

// 1/first + z/(first + 2) + z²/(first + 4) + …
JS_INLINE double js_odd_series(double z, int first, int last) {
  js_series sum = {0};
#pragma unroll
  for (int n = 43; n > 0; n -= 2) if ((n >= first) & (n <= last)) sum = js_prepend(sum, 1.0 / n, z);
  return fma(sum.odd, z, sum.even);
}

// 1/first! + z/(first + step)! + z²/(first + 2 step)! + …
JS_INLINE double js_factorial_series(double z, int first, int last, int step) {
  js_series sum = {0};
  double factorial = 6402373705728000; // 18!
#pragma unroll
  for (int n = 18; n > 0; factorial /= n--) {
    if ((n >= first) & (n <= last) & ((n - first) % step == 0)) sum = js_prepend(sum, 1 / factorial, z);
  }
  return fma(sum.odd, z, sum.even);
}

// For a positive, finite x = 2^k (1 + f). With s = f / (2 + f), log(1 + f) = 2 (s + s³/3 + s⁵/5 + …).
JS_INLINE js_pair js_log_pair(double x, bool is_float) {
  const bool is_subnormal = !is_float && x < DBL_MIN;
  const long bits = as_long(is_subnormal ? x * 0x1p54 : x);
  const long exponent = (bits - as_long(M_SQRT1_2)) & (-1L << 52);
  const double k = ((int)(exponent >> 32) >> 20) - (is_subnormal ? 54 : 0);
  const double f = as_double(bits - exponent) - 1, near = f / (2 + f), z = near * near;
  if (is_float) return (js_pair){fma(k, M_LN2, 2 * near * js_odd_series(z, 1, 13)), -0.0};

  const js_pair s = {near, fma(-near, f, f - 2 * near) * (1 - near) / 2};
  const js_pair cube = js_pair_product(js_pair_product(s, s), s), second = js_pair_product(cube, JS_THIRD);
  const js_pair head = js_pair_sum(s.high, second.high);
  const double tail = head.low + s.low + fma(cube.high * z, js_odd_series(z, 5, 25), second.low);
  const js_pair total = js_pair_sum(k * JS_LN2.high, 2 * head.high);
  return js_pair_sum(total.high, total.low + fma(k, JS_LN2.low, 2 * tail));
}

// `usual` is the logarithm of `x`, if that is positive and finite.
JS_INLINE double js_any_log(double x, double usual) {
  return (x > 0) & (x < INFINITY) ? usual : x == 0 ? -INFINITY : x < 0 ? NAN : x;
}

JS_INLINE double js_log_to_base(double x, js_pair factor, bool is_float) {
  const js_pair natural = js_log_pair(x, is_float);
  return js_any_log(x, is_float ? natural.high * factor.high : js_rounded(js_pair_product(natural, factor)));
}

JS_INLINE double js_own_log(double x, bool is_float) { return js_any_log(x, js_log_pair(x, is_float).high); }
JS_INLINE double js_own_log2(double x, bool is_float) { return js_log_to_base(x, JS_LOG2E, is_float); }
JS_INLINE double js_own_log10(double x, bool is_float) { return js_log_to_base(x, JS_LOG10E, is_float); }

JS_INLINE double js_own_log1p(double x, bool is_float) {
  const double sum = 1 + x, lost = x - (sum - 1);
  const js_pair near = js_log_pair(sum, is_float);
  // What a float loses in the sum matters only where that is about 1.
  const double correction = is_float ? (sum < 2 ? lost : 0) : near.low + lost / sum;
  return x == 0 ? x : js_any_log(sum, near.high + correction);
}

// Past this, 1 is nothing beside x², and x² may overflow.
#define JS_LARGE 0x1p54

JS_INLINE double js_own_asinh(double x, bool is_float) {
  const double a = fabs(x), rest = a + a * a / (1 + sqrt(fma(a, a, 1.0)));
  return copysign(js_own_log1p(a > JS_LARGE ? a : rest, is_float) + (a > JS_LARGE ? M_LN2 : 0), x);
}

JS_INLINE double js_own_acosh(double x, bool is_float) {
  const double rest = x < 1 ? NAN : (x - 1) + sqrt(fma(x, x, -1.0));
  return js_own_log1p(x > JS_LARGE ? x : rest, is_float) + (x > JS_LARGE ? M_LN2 : 0);
}

JS_INLINE double js_own_atanh(double x, bool is_float) {
  const double a = fabs(x);
  return copysign(js_own_log1p(2 * a / (1 - a), is_float) / 2, x);
}

// (e^x - less) 2^shift, where `less` is 0 or 1. With x = k log(2) + r, e^x = 2^k (1 + r + r²/2! + …).
JS_INLINE double js_exp_less(js_pair x, int less, int shift, bool is_float) {
  const double most = is_float ? 200 : 750, least = less ? -40 : -most;
  const double above = x.high < least ? least : x.high, high = above > most ? most : above;
  const double whole = js_rint_double(high * M_LOG2E);
  const long k = js_nearest_long(high * M_LOG2E), halfway = (k + shift) >> 1;
  if (is_float) {
    const double r = fma(-whole, M_LN2, high), power = js_power_of_two(k + shift);
    return fma(js_factorial_series(r, 1, 8, 1), r * power, less ? power - js_power_of_two(shift) : power);
  }

  const js_pair r = {fma(-whole, JS_LN2.high, high), fma(-whole, JS_LN2.low, high == x.high ? x.low : 0)};
  const double near = js_rounded(r), tail = fma(near * near, js_factorial_series(near, 2, 14, 1), r.low);
  const js_pair head = js_pair_sum(less ? 1 - js_power_of_two(k < 60 ? -k : -60) : 1, r.high);
  // The power may be too large or too small for one double.
  return (head.high + (head.low + tail)) * js_power_of_two(halfway) * js_power_of_two(k + shift - halfway);
}

JS_INLINE double js_own_expm1(double x, bool is_float) {
  return x == 0 ? x : js_exp_less((js_pair){x, 0}, 1, 0, is_float);
}

JS_INLINE double js_own_sinh(double x, bool is_float) {
  const double a = fabs(x), halved = js_exp_less((js_pair){a, 0}, 1, -1, is_float);
  return a < 0x1p-28 ? x : copysign(a > 40 ? halved : halved + halved / (2 * halved + 1), x);
}

JS_INLINE double js_own_cosh(double x, bool is_float) {
  const double halved = js_exp_less((js_pair){fabs(x), 0}, 0, -1, is_float);
  return halved + 0.25 / halved;
}

JS_INLINE double js_own_tanh(double x, bool is_float) {
  const double a = fabs(x), grown = js_exp_less((js_pair){a > 20 ? 40 : 2 * a, 0}, 1, 0, is_float);
  return copysign(grown / (grown + 2), x);
}

JS_INLINE double js_own_pow(double base, double exponent, bool is_float) {
  const double size = fabs(base), times = fabs(exponent);
  const js_pair logarithm = js_log_pair(size, is_float);
  const js_pair any = {js_any_log(size, logarithm.high), logarithm.low};
  const js_pair product = is_float ? (js_pair){any.high * exponent, 0} : js_pair_product(any, (js_pair){exponent, 0});
  const double power = js_exp_less(product, 0, 0, is_float);
  const bool is_whole = js_rint_double(times) == times, is_odd = is_whole & (js_rint_double(times / 2) != times / 2);
  const bool has_no_root = (base < 0) & (size < INFINITY) & !is_whole;
  return exponent == 0 ? 1 : has_no_root ? NAN : is_odd ? copysign(power, base) : power;
}

// Dividing the bits by -3 gives 1 / cbrt(a) to 4%. Each step takes that error e to about e⁴, by the series of (1 - e)^(-1/3).
JS_INLINE double js_own_cbrt(double x, bool is_float) {
  const double size = fabs(x), a = size * (size < 1 ? 0x1p180 : 0x1p-180);
  double inverse = as_double((ulong)(0x553ef0ffu - (uint)(as_ulong(a) >> 32) / 3) << 32);
#pragma unroll
  for (int step = 0; step < 2; step++) {
    const double e = fma(-a * inverse, inverse * inverse, 1.0);
    inverse = fma(inverse * e, fma(fma(14.0 / 81, e, 2.0 / 9), e, 1.0 / 3), inverse);
  }
  const js_pair near = {a * (inverse * inverse), 0}, cube = js_pair_product(js_pair_product(near, near), near);
  const double root = is_float ? near.high : fma((a - cube.high) - cube.low, inverse * inverse * (1.0 / 3), near.high);
  return (size > 0) & (size < INFINITY) ? copysign(root * (size < 1 ? 0x1p-60 : 0x1p60), x) : x;
}

JS_INLINE double js_own_hypot(double x, double y, bool is_float) {
  const double a = fabs(x), b = fabs(y), large = a > b ? a : b, small = a > b ? b : a;
  const double scale = is_float ? 1 : large > 0x1p500 ? 0x1p-600 : large < 0x1p-400 ? 0x1p600 : 1;
  const double length = sqrt(fma(large * scale, large * scale, (small * scale) * (small * scale)));
  return (a == INFINITY) | (b == INFINITY) ? INFINITY : length / scale;
}

// The angle is a number of eighths of a turn, plus or minus atan(t) = t - t³/3 + t⁵/5 - …, with t up to tan(π/8).
JS_INLINE double js_own_atan2(double y, double x, bool is_float) {
  const double a = fabs(x), b = fabs(y);
  const bool is_steep = b > a, is_back = as_long(x) < 0;
  double small = is_steep ? a : b, large = is_steep ? b : a;
  // Infinities and zeros have no quotient, and the sum of two large numbers could overflow.
  const double scale = is_float ? 1 : small > 1 ? 0.25 : large < 0x1p-900 ? 0x1p100 : 1;
  small = large < INFINITY ? small * scale : small == INFINITY;
  large = (large < INFINITY) & (large > 0) ? large * scale : 1;

  const bool is_wide = small > large * (M_SQRT2 - 1);
  const js_pair rise = js_pair_sum(is_wide ? -large : 0, small), run = js_pair_sum(large, is_wide ? small : 0);
  const js_pair t = js_pair_quotient(rise, run);
  const double z = t.high * t.high, series = js_odd_series(-z, 3, is_float ? 23 : 43);
  const double tail = fma(-t.high * z, series, is_float ? 0 : t.low * (1 - z));

  const double folded = is_wide ? 1 : 0, ahead = is_steep ? 2 - folded : folded, eighths = is_back ? 4 - ahead : ahead;
  const double sign = is_steep == is_back ? 1 : -1;
  const js_pair head = js_pair_sum(eighths * M_PI_4, sign * t.high);
  const double angle = head.high + fma(sign, tail, is_float ? 0 : fma(eighths, JS_HALF_PI.low / 2, head.low));
  return (x == x) & (y == y) ? copysign(angle, y) : NAN;
}

JS_INLINE double js_own_atan(double x, bool is_float) { return js_own_atan2(x, 1, is_float); }
JS_INLINE double js_own_asin(double x, bool is_float) { return js_own_atan2(x, sqrt(fma(-x, x, 1.0)), is_float); }
JS_INLINE double js_own_acos(double x, bool is_float) { return js_own_atan2(sqrt(fma(-x, x, 1.0)), x, is_float); }

// An angle as whole quarters of a turn, and the rest.
typedef struct { long quarters; js_pair rest; } js_angle;

// A large float is a multiple of a power of two, so the leading digits of 2/π give it only whole turns. These leave them out.
JS_INLINE js_angle js_reduce_float(double size) {
  js_pair digits = {M_2_PI, -0x1.6b01ec5417056p-55};
  if (size >= 0x1p46) digits = (js_pair){0x1.b727220a94fe1p-23, 0x1.d5f47d4d37703p-78};
  if (size >= 0x1p67) digits = (js_pair){0x1.054a7f09d5f48p-46, -0x1.596447e493ad5p-101};
  if (size >= 0x1p88) digits = (js_pair){0x1.fc2757d1f534ep-64, -0x1.1f924eb53361ep-119};
  if (size >= 0x1p109) digits = (js_pair){0x1.f47d4d377036ep-86, -0x1.d6a66c3bc6fbep-140};
  const double rest = fma(size, digits.low, fma(size, digits.high, -js_rint_double(size * digits.high)));
  return (js_angle){js_nearest_long(size * digits.high), {rest * M_PI_2, 0}};
}

// The digits of 2/π, 53 bits at a time.
constant double JS_TWO_OVER_PI[] = {
  0x145f306dc9c882, 0x14a7f09d5f47d4, 0x1a6ee06db14acc, 0x13c439041fe516, 0x0757bd778ac36e, 0x091b8e909374b8,
  0x00324977504e8c, 0x121cfe1deb1cb1, 0x0534e7dd1046be, 0x14baed1213a671, 0x18135a2fbf209c, 0x191d639835339f,
  0x093908bf177bf2, 0x0a0ec7fe25fff7, 0x102cc07f79788c, 0x0b5a0a6d1f6d36, 0x0fd9e4f96136e9, 0x1d18fd9a797fa8,
  0x16ba93dd63f5f2, 0x1f17b3d0739f78, 0x14a525d4d7f6bf, 0x0c47e357421580, 0x198237e3db5d5f,
};

// Payne and Hanek's method. The pieces before `first` give only whole turns. Five more leave enough digits even for the
// double that is nearest to a whole quarter. Their products are exact as pairs, and all but the last of those ten
// terms count, in turns. The coarse parts of the five large ones add up exactly, and what is left of each is below 2^-50.
JS_INLINE js_angle js_reduce_large(double size) {
  const int last_bit = (int)(as_long(size) >> 52) - 1075, first = max(last_bit - 2, 0) / 53;
  const double scaled = size * js_power_of_two(-53 * first - 2);
  double coarse = -0.0;
  js_pair fine = {-0.0, -0.0};
#pragma unroll
  for (int at = 0; at < 9; at++) {
    const double piece = JS_TWO_OVER_PI[first + at / 2] * js_power_of_two(-53 * (at / 2 + 1)), high = scaled * piece;
    double term = at % 2 ? fma(scaled, piece, -high) : high;
    if (at < 3) term -= js_rint_double(term);
    if (at < 5) {
      const double rounded = (term + 6) - 6;
      coarse += rounded, term -= rounded;
    }
    const js_pair sum = at < 7 ? js_any_sum(fine.high, term) : (js_pair){fine.high, term};
    fine = (js_pair){sum.high, fine.low + sum.low};
  }
  const js_pair rest = js_any_sum(fma(js_rint_double(4 * coarse), -0.25, coarse), fine.high);
  const js_pair radians = js_pair_product(js_pair_sum(4 * rest.high, 4 * (rest.low + fine.low)), JS_HALF_PI);
  return (js_angle){js_nearest_long(4 * coarse), radians};
}

// Up to 2^30, three doubles of π are enough. A vectorized loop takes both ways, and any other is spared the long one.
JS_INLINE js_angle js_reduce_double(double size) {
  if (__builtin_expect(!(size < 0x1p30), 0)) return js_reduce_large(size);
  const double quarters = js_rint_double(size * M_2_PI), near = fma(-quarters, JS_HALF_PI.high, size);
  const js_pair more = js_pair_product((js_pair){quarters, 0}, (js_pair){JS_HALF_PI.low, -0x1.f1976b7ed8fbcp-110});
  const js_pair rest = js_pair_sum(near, -more.high);
  return (js_angle){js_nearest_long(size * M_2_PI), {rest.high, rest.low - more.low}};
}

// The sine of an angle that is `ahead` quarters further on.
JS_INLINE js_pair js_sine(js_angle angle, int ahead, bool is_float) {
  const double r = angle.rest.high, low = angle.rest.low, z = r * r;
  const long quarters = angle.quarters + ahead;
  const double sign = quarters & 2 ? -1 : 1;
  if (is_float) {
    const double sine = r * js_factorial_series(-z, 1, 11, 2), cosine = fma(-z, js_factorial_series(-z, 2, 10, 2), 1.0);
    return (js_pair){sign * (quarters & 1 ? cosine : sine), 0};
  }

  const js_pair head = js_pair_sum(1, -z / 2);
  const double sine_tail = fma(-r * z, js_factorial_series(-z, 3, 17, 2), low * head.high);
  const double cosine_tail = fma(z * z, js_factorial_series(-z, 4, 18, 2), head.low - r * low);
  return js_pair_sum(sign * (quarters & 1 ? head.high : r), sign * (quarters & 1 ? cosine_tail : sine_tail));
}

JS_INLINE js_angle js_reduce(double x, bool is_float) { return is_float ? js_reduce_float(fabs(x)) : js_reduce_double(fabs(x)); }

JS_INLINE double js_own_sin(double x, bool is_float) { return copysign(1.0, x) * js_sine(js_reduce(x, is_float), 0, is_float).high; }
JS_INLINE double js_own_cos(double x, bool is_float) { return js_sine(js_reduce(x, is_float), 1, is_float).high; }

JS_INLINE double js_own_tan(double x, bool is_float) {
  const js_angle angle = js_reduce(x, is_float);
  const js_pair quotient = js_pair_quotient(js_sine(angle, 0, is_float), js_sine(angle, 1, is_float));
  return copysign(1.0, x) * (is_float ? quotient.high : js_rounded(quotient));
}

#endif
