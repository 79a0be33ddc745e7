// Connected components, by union-find. Each row of the mask is packed into words of 32 bits, and a node of the forest is
// a run of ones within a word. A node's parent always comes before it, so a component's root is its first run, and
// counting the roots numbers the components in row-major order.
//
// Two runs cannot start side by side, so a run's node is half its first bit, among the 2^shift nodes of its word.

#define BITS 32
#define MOST_RUNS (BITS / 2)

#if GROUP == 1
#define EACH_WORD(word) \
  for (uint word = get_group_id(0) * ITEMS, end = min(word + ITEMS, words); word < end; word++)
#else
#define EACH_WORD(word) for (uint word = get_global_id(0), end = min(word + 1, words); word < end; word++)
#endif

#define EACH_BIT(bit, of) for (uint rest = of, bit; bit = lowest(rest), rest != 0; rest &= rest - 1)

INLINE uint lowest(uint bits) { return popcount(~bits & (bits - 1)); }
INLINE uint up_to(uint bit) { return ~0u >> (BITS - 1 - bit); }
INLINE uint starts_of(uint bits) { return bits & ~(bits << 1); }

// The run that a set bit is in.
INLINE uint node_of(uint word, uint bits, uint bit, uint shift) {
  return (word << shift) + (BITS - 1 - clz(starts_of(bits) & up_to(bit))) / 2;
}

// It shortens the path as it goes. A parent that another work-item has since replaced is still an ancestor.
INLINE uint root_of(global uint* parents, uint node) {
  uint parent = PEEK(uint, parents + node);
  for (uint above; parent < node && (above = PEEK(uint, parents + parent)) < parent; node = parent, parent = above)
    POKE(uint, parents + node, above);
  return parent;
}

// If the later root has just been given a parent, that takes its place. So each round has a smaller one.
INLINE void join(global uint* parents, uint a, uint b) {
  for (a = root_of(parents, a), b = root_of(parents, b); a != b;) {
    const uint later = max(a, b);
    b = min(a, b);
    const uint found = atomic_cmpxchg(parents + later, later, b);
    a = found == later ? b : root_of(parents, found);
  }
}

#define PLACE(word) further(at_row(word / across ARGUMENTS), word % across * BITS ARGUMENTS)
#define LENGTH(word) min((uint)BITS, width - word % across * BITS)

kernel GROUPED void pack(uint words, uint across, uint width, uint shift, global uint* mask, global uint* parents PARAMETERS) {
  EACH_WORD(word) {
    const Place place = PLACE(word);
    const uint length = LENGTH(word);
    uint bits = 0;
#define ADD_BIT bits |= (uint)((load_x(further(place, bit ARGUMENTS)) & SIGNIFICANT) != 0) << bit
    if (length == BITS) for (uint bit = 0; bit < BITS; bit++) ADD_BIT;
    else for (uint bit = 0; bit < length; bit++) ADD_BIT;
    mask[word] = bits;
    EACH_BIT(bit, starts_of(bits)) parents[(word << shift) + bit / 2] = (word << shift) + bit / 2;
  }
}

// A word, and what each of its bits has to its left and to its right.
typedef struct { uint bits, left, right; } Neighbours;

// Rusticl may load what a condition skips, and Oclgrind lacks the instruction that two shifts and an OR become.
INLINE Neighbours neighbours_of(global const uint* mask, uint word, uint column, uint across) {
  const uint bits = mask[word], has_left = column > 0, has_right = column + 1 < across;
  const uint before = mask[word - has_left] * has_left, after = mask[word + has_right] * has_right;
  return (Neighbours){bits, upsample(bits, before) >> (BITS - 1), upsample(after, bits) >> 1};
}

// Joins each run to those that it touches in the rows before it: one in its own plane, and three in the plane before.
kernel GROUPED void link(uint words, uint across, uint height, uint depth, uint connectivity, uint shift,
                         global const uint* mask, global uint* parents) {
  EACH_WORD(word) {
    const uint column = word % across, row = word / across, y = row % height, z = row / height % depth;
    const Neighbours mine = neighbours_of(mask, word, column, across);
    if (mine.bits == 0) continue;
    if (mine.bits & mine.left & 1) join(parents, word << shift, node_of(word - 1, mask[word - 1], BITS - 1, shift));

#pragma unroll 1
    for (uint other = 0; other < (z > 0 ? 4 : 1); other++) {
      const int dz = -(other > 0), dy = other == 0 ? -1 : (int)other - 2;
      const uint steps = (dz != 0) + (dy != 0);
      if (steps > connectivity || y + dy >= height) continue;
      const uint there = word + (dz * height + dy) * across;
      const Neighbours its = neighbours_of(mask, there, column, across);

      // Two runs need joining only where they first meet, and at a corner only if they meet nowhere else.
      const uint corners = steps < connectivity ? mine.bits & ~its.bits : 0;
      const uint straight = mine.bits & its.bits & ~(mine.left & its.left);
      const uint leftward = corners & its.left & ~mine.left, rightward = corners & its.right & ~mine.right;
#pragma unroll 1
      for (int dx = -1; dx <= 1; dx++) {
        EACH_BIT(bit, dx < 0 ? leftward : dx > 0 ? rightward : straight) {
          const uint at = BITS + bit + dx, met = there + at / BITS - 1;
          join(parents, node_of(word, mine.bits, bit, shift), node_of(met, mask[met], at % BITS, shift));
        }
      }
    }
  }
}

// `roots` gets a bit for each node.
kernel GROUPED void count_roots(uint words, uint shift, global const uint* mask, global const uint* parents,
                                global ushort* roots, global uint* counts) {
  EACH_WORD(word) {
    uint found = 0;
    EACH_BIT(bit, starts_of(mask[word])) {
      const uint node = (word << shift) + bit / 2;
      found |= (uint)(parents[node] == node) << bit / 2;
    }
    roots[word] = found;
    counts[word] = popcount(found);
  }
}

// A word's labels are a 0, and then one for each of its runs.
INLINE int label_at(local const int* labels, uint bits, uint bit) {
  return labels[popcount(starts_of(bits) & up_to(bit)) * (bits >> bit & 1)];
}

// `ends` has the running sums of `counts`.
kernel GROUPED void paint(uint words, uint across, uint width, uint shift, global const uint* mask, global uint* parents,
                          global const ushort* roots, global const uint* ends, global uint* count PARAMETERS) {
  local int labels[GROUP][1 + MOST_RUNS];
  local uint packed[GROUP], lengths[GROUP];
  local long offsets[GROUP];
  const Place origin = at_row(0 ARGUMENTS);
  const uint me = local_id();
  if (get_global_id(0) == 0) *count = ends[words - 1];

  lengths[me] = labels[me][0] = 0;
  EACH_WORD(word) {
    const uint bits = mask[word];
    uint run = 0;
    EACH_BIT(bit, starts_of(bits)) {
      const uint root = root_of(parents, (word << shift) + bit / 2), home = root >> shift;
      labels[me][++run] = ends[home] + 1 - popcount((uint)roots[home] >> (root - (home << shift)));
    }
    const Place place = PLACE(word);
    const uint length = LENGTH(word);
#if GROUP == 1
    if (length == BITS && run <= 1) {
      const int only = labels[me][run];
      for (uint bit = 0; bit < BITS; bit++) store_out(further(place, bit ARGUMENTS), bits >> bit & 1 ? only : 0);
    } else for (uint bit = 0; bit < length; bit++) store_out(further(place, bit ARGUMENTS), label_at(labels[me], bits, bit));
#else
    packed[me] = bits, lengths[me] = length, offsets[me] = place.out - origin.out;
#endif
  }

#if GROUP > 1
  // A warp stores one word at a time.
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint owner = warp_id(); owner < GROUP; owner += WARPS) {
    if (lane_id() >= lengths[owner]) continue;
    Place place = further(origin, lane_id() ARGUMENTS);
    place.out += offsets[owner];
    store_out(place, label_at(labels[owner], packed[owner], lane_id()));
  }
#endif
}
