// A template and the formula in it may each bring this.
#ifndef JS_FAULTS
#define JS_FAULTS

// A kernel cannot throw, so it notes a fault for the host to throw. The high bits of `site` choose a slot, which keeps
// its first fault in three longs: one more than the rest of `site`, and for a stray index, that index and the length.
static void report_fault(global uint* slots, uint site, long index, long length) {
  global uint* record = slots + (site >> 17) * 6;
  if (atomic_cmpxchg(record, 0, (site & 0x1ffff) + 1) != 0) return;
  ((global long*)record)[1] = index;
  ((global long*)record)[2] = length;
}

// The checks of one call of a translated function. Those of numbers only note that they failed, since a branch to
// report_fault() would keep a CPU from using its vector instructions.
typedef struct {
  global uint* record;
  uint first_site;
  uint failed; // one more than the first site that failed, or 0
  ulong position, length; // see js_check_position()
  long2 stray;            // the index and the length of what failed, if nothing has reported them yet
} js_checks;

static inline void js_report(js_checks checks) {
  if (__builtin_expect(checks.failed, 0)) report_fault(checks.record, checks.first_site + checks.failed - 1, checks.stray.x, checks.stray.y);
  if (__builtin_expect(checks.length > 0 && checks.position >= checks.length, 0)) {
    const long index = (long)checks.position < 0 ? checks.position - checks.length : checks.position;
    report_fault(checks.record, checks.first_site, index, checks.length);
  }
}

// Adds the checks of one call to those of others, which have the same sites.
static inline void js_merge(js_checks* all, js_checks one) {
  all->failed = max(all->failed, one.failed);
  all->position = one.position > all->position ? one.position : all->position;
  all->length = one.length;
}

// Gives whether a position is in range, for a function with no other check. A position is an index, with `length` added
// if it was negative. The greatest of several tells whether any is a stray, and which.
static inline bool js_check_position(ulong position, ulong length, js_checks* checks) {
  checks->position = position;
  checks->length = length;
  return position < length;
}

// Gives `ok`. Without `checks`, the host has proved it.
static inline bool js_check(bool ok, js_checks* checks, uint site) {
  if (!checks) return true;
  checks->failed = ok || checks->failed ? checks->failed : site + 1;
  return ok;
}

#endif
