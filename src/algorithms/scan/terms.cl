// What a scan adds up. A term, of type T, is a VALUE. If the scan has segments, a term also says whether a segment starts
// within it, which cuts it off from all earlier terms; combine() stays associative, so the same kernels serve.

INLINE VALUE converted(Place place PARAMETERS) { return element(place ARGUMENTS); }
#define value_at(place) converted(place ARGUMENTS)

#if BY_PERIOD || BY_KEYS || BY_HEADS

typedef struct {
  VALUE value;
#if GROUP == 1
  ulong is_cut; // x86 would keep a float and a narrower flag together in one integer register
#else
  uint is_cut;
#endif
} T;

INLINE T term(VALUE value, bool is_cut) { return (T){value, is_cut}; }
INLINE VALUE value_of(T term) { return term.value; }
INLINE bool is_cut(T term) { return term.is_cut; }

INLINE T combine_terms(T a, T b PARAMETERS) {
  return (T){b.is_cut ? b.value : combine(a.value, b.value), a.is_cut | b.is_cut};
}
#undef combine
#define combine(a, b) combine_terms(a, b ARGUMENTS)

#else

typedef VALUE T;

INLINE T term(VALUE value, bool is_cut) { return value; }
INLINE VALUE value_of(T term) { return term; }
INLINE bool is_cut(T term) { return false; }

#endif

// Whether the caller's keys or heads start a segment at `place`. The very first place is its own `previous`.
INLINE bool is_head(Place place, Place previous) {
#if BY_KEYS
  const bool are_nan = load_keys(place) != load_keys(place) && load_keys(previous) != load_keys(previous);
  return load_keys(place) != load_keys(previous) && !are_nan;
#elif BY_HEADS
  return load_heads(place) != 0;
#else
  return false;
#endif
}

// Adds `next` to `running`, and gives its result. The carry joins each result last, so that a large one does not swallow
// small floats one at a time.
INLINE VALUE advance(T* running, T next, T carry, VALUE identity, bool exclusive PARAMETERS) {
  const T before = *running;
  *running = combine(before, next);
  return exclusive && is_cut(next) ? identity : value_of(combine(carry, exclusive ? before : *running));
}

// Whether a sum of integers wrapped when advance() added `next`. The first total that is wrong differs by its term from
// one that is right, so each can be checked by itself, in whatever order the terms were added.
INLINE bool has_wrapped(T running, T next, T carry PARAMETERS) {
#if CHECKS_OVERFLOW
  const VALUE total = value_of(combine(carry, running)), added = value_of(next);
  if ((VALUE)-1 > 0) return total < added;
  const VALUE before = (UNSIGNED)total - (UNSIGNED)added;
  return ((total ^ before) & (total ^ added)) < 0;
#else
  return false;
#endif
}

// A kernel that stores results has these parameters. An exclusive scan does not store a segment's last total, so that
// one may wrap.
#if CHECKS_OVERFLOW
#define CHECK_PARAMETERS , global uint* record, uint site
#define REPORT_IF(wrapped) if (wrapped) report_fault(record, site, 0, 0)
#else
#define CHECK_PARAMETERS
#define REPORT_IF(wrapped) (void)(wrapped)
#endif
