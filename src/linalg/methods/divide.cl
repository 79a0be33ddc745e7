// The eigenvectors of tridiagonal matrices, by Cuppen's divide and conquer. A matrix is torn into blocks of one row, and
// neighbours are merged until one is left. In the eigenvectors of its halves, a block is D + z zᵀ with a diagonal D,
// whose eigenvalues are the roots of 1 + Σ z²/(d - λ). Gu and Eisenstat's weights make its eigenvectors orthogonal.
//
// Each array has n elements for each matrix, and a block has the same stretch of each. divide.ts describes them.

#define ARRAYS                                                                                                          \
  global T *values, global T *beside, global T *sorted, global T *z, global T *cosines, global T *sines, global T *poles, \
      global T *weights, global T *origins, global T *offsets, global uint *sources, global int *roles, global uint *pole_counts
#define MERGE_PARAMETERS ARRAYS, ulong jobs, uint run, uint n, uint half_size
#define EACH_JOB(job) EACH_JOB_OF(get_global_id(0), job)

// The greatest element of the matrix is scaled to about 1, so a change of this much is within its rounding.
#define TOLERANCE (2 * EPSILON)

// The role of an element is its index among the poles, or one of the two ways in which it was deflated.
#define NEGLIGIBLE (-1)
#define ROTATED (-2)

typedef struct {
  ulong start; // in the arrays
  uint size, own;
} Block;

INLINE Block block_of(ulong element, uint n, uint half_size) {
  const uint row = element % n, own = row & (2 * half_size - 1);
  return (Block){element - own, min(2 * half_size, n - (row - own)), own};
}

// The element that was torn out between a block's halves.
INLINE T coupling_of(Block block, global const T* beside, uint half_size) {
  return block.size > half_size ? beside[block.start + min(half_size, block.size) - 1] : 0;
}

// A job is a matrix. One that is not finite becomes zeros.
kernel GROUPED void tear(MERGE_PARAMETERS, global T* scales, global T* vectors FAULT_PARAMETERS) {
  EACH_JOB(job) {
    global T *d = values + job * n, *e = beside + job * n;
    T largest = 0, above = 0;
    bool is_finite = true;
    for (uint i = 0; i < n; i++) {
      largest = fmax(largest, fmax(fabs(d[i]), fabs(e[i])));
      is_finite &= isfinite(d[i]) && isfinite(e[i]);
    }
    if (!is_finite) FAULT(job);
    const T scale = scales[job] = scale_for(largest);
    for (uint i = 0; i < n; i++) {
      const T below = e[i] = is_finite ? e[i] * scale : 0;
      d[i] = is_finite ? d[i] * scale - fabs(above) - fabs(below) : 0;
      above = below;
      vectors[job * n + i] = 1;
    }
  }
}

INLINE uint rank_in(Block block, global const T* keys) {
  const T own = keys[block.start + block.own];
  uint rank = 0;
  for (uint i = 0; i < block.size; i++) rank += precedes(keys[block.start + i], i, own, block.own);
  return rank;
}

// Sorts D, along with z. That is the last row of the first half's eigenvectors, and the first row of the second's.
kernel GROUPED void order(MERGE_PARAMETERS, global const T* vectors) {
  EACH_JOB(job) {
    const Block block = block_of(job, n, half_size);
    const ulong to = block.start + rank_in(block, values);
    const T coupling = coupling_of(block, beside, half_size), root = sqrt(fabs(coupling));
    const ulong corner = (block.start + min(half_size, block.size)) * half_size + block.own - half_size;
    sorted[to] = values[job];
    z[to] = coupling == 0 ? 0 : vectors[corner] * (block.own < half_size ? root : copysign(root, coupling));
    sources[to] = block.own;
  }
}

// Sets aside the elements that are eigenvalues already: those with a negligible z, and of two that are nearly equal, the
// one whose z a rotation clears. The rest are the poles. A job is a block.
kernel GROUPED void deflate(MERGE_PARAMETERS) {
  const uint blocks = (n + 2 * half_size - 1) / (2 * half_size);
  EACH_JOB(job) {
    const Block block = block_of(job / blocks * n + job % blocks * 2 * half_size, n, half_size);
    const T root = sqrt(fabs(coupling_of(block, beside, half_size)));
    uint count = 0;
    ulong last = 0;
    T last_d = 0, last_z = 0;
    for (ulong i = block.start; i < block.start + block.size; i++) {
      T own_d = sorted[i], own_z = z[i];
      if (root * fabs(own_z) <= TOLERANCE) {
        roles[i] = NEGLIGIBLE;
        continue;
      }
      const T length = sqrt(own_z * own_z + last_z * last_z), cosine = own_z / length, sine = -last_z / length;
      const T gap = own_d - last_d;
      if (count > 0 && fabs(gap * cosine * sine) <= TOLERANCE) {
        roles[last] = ROTATED, cosines[last] = cosine, sines[last] = sine;
        sorted[last] = last_d + gap * sine * sine;
        own_d -= gap * sine * sine, own_z = length;
      } else count++;
      roles[i] = count - 1;
      poles[block.start + count - 1] = last_d = own_d;
      weights[block.start + count - 1] = last_z = own_z;
      last = i;
    }
    pole_counts[block.start] = count;
  }
}

// The sum of z²/(d - λ) over some poles, and its slope, at λ = origin + offset. It starts from the farthest.
INLINE VECTOR(T, 2) secular_sum(global const T* d, global const T* z, int first, int step, uint count, T origin, T offset) {
  VECTOR(T, 2) sum = 0;
  uint at = 0;
#if GROUP == 1
  // A compiler may not reorder a sum, and so would divide one element at a time.
  VECTOR(T, 8) terms = 0, slopes = 0;
  for (; at + 8 <= count; at += 8) {
    const int i = step > 0 ? first + (int)at : first - (int)at - 7;
    const VECTOR(T, 8) weights = vload8(0, z + i), ratios = weights / (vload8(0, d + i) - origin - offset);
    terms += weights * ratios, slopes += ratios * ratios;
  }
  const VECTOR(T, 8) fours = (VECTOR(T, 8))(terms.lo + terms.hi, slopes.lo + slopes.hi);
  const VECTOR(T, 4) twos = fours.even + fours.odd;
  sum = twos.even + twos.odd;
#endif
  for (; at < count; at++) {
    const int i = first + step * (int)at;
    const T ratio = z[i] / (d[i] - origin - offset);
    sum += (VECTOR(T, 2))(z[i] * ratio, ratio * ratio);
  }
  return sum;
}

// After these steps, every second one halves the floats that are left, so the search always ends at the root.
#define FREE_STEPS 12
#define MOST_STEPS (FREE_STEPS + 2 * 8 * sizeof(T))

// Finds the root after pole k, as an offset from the nearer of the poles around it, so that its distance from every pole
// has full precision. Each step fits one pole to the sum on either side, and solves for that.
INLINE VECTOR(T, 2) secular_root(global const T* d, global const T* z, uint count, uint k) {
  T gap = k + 1 < count ? d[k + 1] - d[k] : 0;
  if (k + 1 == count) for (uint i = 0; i < count; i++) gap += 4 * z[i] * z[i];
  T origin = d[k], direction = 1, low = 0, high = gap / 2, distance = high;
  for (uint step = 0; step < MOST_STEPS; step++) {
    const VECTOR(T, 2) left = fabs(secular_sum(d, z, 0, 1, k + 1, origin, direction * distance));
    const VECTOR(T, 2) right = secular_sum(d, z, count - 1, -1, count - k - 1, origin, direction * distance);
    if (step == 0 && k + 1 < count && 1 - left.x + right.x < 0) origin = d[k + 1], direction = -1;
    const VECTOR(T, 2) near = direction > 0 ? left : right, far = direction > 0 ? right : left;
    if (step == 0) {
      const T weight = z[direction > 0 ? k : k + 1];
      low = fmin(weight * weight / (2 * (1 + far.x)), high / 2);
    }

    // This rises with the distance.
    const T excess = direction - near.x + far.x;
    if (fabs(excess) <= EPSILON * (1 + near.x + far.x)) break;
    if (excess < 0) low = distance;
    else high = distance;
    const T rest = gap - distance, base = excess + near.y * distance - far.y * rest;
    const T a = near.y * distance * (distance / gap), b = far.y * rest * (rest / gap);
    const T linear = base + a + b, root = sqrt((base - a + b) * (base - a + b) + 4 * a * b);
    const T next = gap * (linear > 0 ? 2 * a / (linear + root) : (linear - root) / (2 * base));
    if (fabs(next - distance) <= 2 * EPSILON * distance || AS_BITS(high) - AS_BITS(low) <= 1) break;
    const bool is_trusted = next > low && next < high && (step < FREE_STEPS || step % 2 == 1);
    distance = is_trusted ? next : AS_T((AS_BITS(low) + AS_BITS(high)) / 2);
  }
  return (VECTOR(T, 2))(origin, direction * distance);
}

// Leaves the block's eigenvalues in `sorted`, though they no longer need be.
kernel GROUPED void find_roots(MERGE_PARAMETERS) {
  EACH_JOB(job) {
    const ulong start = block_of(job, n, half_size).start;
    const int k = roles[job];
    if (k < 0) continue;
    const VECTOR(T, 2) root = secular_root(poles + start, weights + start, pole_counts[start], k);
    origins[start + k] = root.x, offsets[start + k] = root.y;
    sorted[job] = root.x + root.y;
  }
}

// Changes the weights to those for which the roots that were found are exact.
kernel GROUPED void reweigh(MERGE_PARAMETERS) {
  EACH_JOB(job) {
    const Block block = block_of(job, n, half_size);
    const uint count = pole_counts[block.start];
    if (block.own >= count) continue;
    const T pole = poles[job];
    T square = 1;
    for (ulong k = block.start; k < block.start + count; k++)
      square *= (pole - origins[k] - offsets[k]) / (k == job ? 1 : pole - poles[k]);
    weights[job] = copysign(sqrt(fabs(square)), weights[job]);
  }
}

// A job makes one eigenvector of D + z zᵀ, undoes the rotations and the sorting, and stores it as a column of `merged`.
kernel GROUPED void find_vectors(MERGE_PARAMETERS, global T* merged, uint pitch, global const T* scales, OUT(results), uint first_result FAULT_PARAMETERS) {
  EACH_JOB(job) {
    const Block block = block_of(job, n, half_size);
    const ulong start = block.start;
    const uint rank = rank_in(block, sorted);
    values[start + rank] = sorted[job];
    if (block.size == n && rank >= first_result) {
      const T value = ELEMENT(MATRIX(results, job / n), 0, rank - first_result) = sorted[job] / scales[job / n];
      if (isinf(value)) FAULT(job / n);
    }

    const int k = roles[job];
    const T origin = k < 0 ? 0 : origins[start + max(k, 0)], offset = k < 0 ? 0 : offsets[start + max(k, 0)];
    const T scale = k < 0 ? 0 : 1 / sqrt(secular_sum(poles + start, weights + start, 0, 1, pole_counts[start], origin, offset).y);
    global T* column = merged + start * pitch + rank;
    // A rotation is of an element and the next that is not negligible, so that one is held back.
    global T* held_at = 0;
    T held = 0;
    for (uint left = block.size; left > 0; left--) {
      const uint i = max(left, 1u) - 1;
      const int role = roles[start + i];
      const ulong pole = start + max(role, 0);
      const T x = k < 0 || role < 0 ? i == block.own : scale * weights[pole] / (poles[pole] - origin - offset);
      global T* to = column + (size_t)sources[start + i] * pitch;
      if (role == NEGLIGIBLE) {
        *to = x;
        continue;
      }
      const T cosine = role == ROTATED ? cosines[start + i] : 1, sine = role == ROTATED ? sines[start + i] : 0;
      if (held_at) *held_at = sine * x + cosine * held;
      held = cosine * x - sine * held, held_at = to;
    }
    if (held_at) *held_at = held;
  }
}
