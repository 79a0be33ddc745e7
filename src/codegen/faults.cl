// A kernel cannot throw, so it notes a fault for the host to throw. Only a launch's first is kept. Its record is three
// longs: one more than the site, and for a stray index, that index and the length.
static void report_fault(global uint* record, uint site, long index, long length) {
  if (atomic_cmpxchg(record, 0, site + 1) != 0) return;
  ((global long*)record)[1] = index;
  ((global long*)record)[2] = length;
}

// The checks of one call of a translated function. Those of numbers only note that they failed, since a branch to
// report_fault() would keep a CPU from using its vector instructions.
typedef struct {
  global uint* record;
  uint first_site;
  uint failed; // one more than the first site that failed, or 0
} js_checks;

static inline void js_report(js_checks checks) {
  if (__builtin_expect(checks.failed, 0)) report_fault(checks.record, checks.first_site + checks.failed - 1, 0, 0);
}

// Gives `ok`. Without `checks`, the host has proved it.
static inline bool js_check(bool ok, js_checks* checks, uint site) {
  if (!checks) return true;
  checks->failed = ok || checks->failed ? checks->failed : site + 1;
  return ok;
}
