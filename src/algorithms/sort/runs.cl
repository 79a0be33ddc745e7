// How a pass of the radix sort shares rows of n keys among work-groups: each takes one run of one row.

#define RADIX 256
#define TILE (GROUP * ITEMS)

// The first pass reads the walk's arrays, and the last writes them. In between, the keys and values are in plain arrays
// of whole rows, which are null where the walk's are meant.
#define PASS_PARAMETERS                                                                                          \
  uint n, uint rows, uint runs, uint run_length, uint pass, int makes_indices, int drops_keys, global uint* table, \
      global const KEY* keys_in, global const VALUE* values_in, global KEY* keys_out, global VALUE* values_out PARAMETERS
#define PASS_ARGUMENTS \
  n, rows, runs, run_length, pass, makes_indices, drops_keys, table, keys_in, values_in, keys_out, values_out ARGUMENTS

// Where a row starts in an array, and how far apart its elements are. If the walk knows that to be 1, so does the compiler.
#define LINE(type)      \
  struct {              \
    global type* start; \
    long step;          \
  }
#define AT(line, column) (line).start[(column) * (line).step]

typedef struct {
  uint row, index; // which run of which row
  uint start, length;
  LINE(const KEY) keys;
  LINE(KEY) sorted_keys;
  LINE(const VALUE) values;
  LINE(VALUE) sorted_values;
} Run;

// This many rows take turns at consecutive groups. Rows that lie side by side in memory, as the columns of a matrix do,
// then use a cache line while it is still there.
#define BAND 16

// The earlier runs of a row go to earlier groups.
INLINE Run own_run(PASS_PARAMETERS) {
  const uint group = get_group_id(0), first_row = group / (BAND * runs) * BAND;
  const uint in_band = group - first_row * runs, band = min(rows - first_row, (uint)BAND);
  Run run;
  run.row = first_row + in_band % band;
  run.index = in_band / band;
  run.start = run.index * run_length;
  run.length = min(run_length, n - run.start);

  const Place first = at_row(run.row ARGUMENTS), second = further(first, 1 ARGUMENTS);
#define FIND(array, plain)                                     \
  run.array.start = plain ? plain + run.row * n : first.array; \
  run.array.step = plain ? 1 : second.array - first.array
  FIND(keys, keys_in);
  FIND(sorted_keys, keys_out);
#if WITH_VALUES
  FIND(values, values_in);
  FIND(sorted_values, values_out);
#endif
  return run;
}

INLINE size_t table_index(const Run* run, uint runs, uint digit) {
  return ((size_t)run->row * RADIX + digit) * runs + run->index;
}

INLINE uint digit_of(KEY key, uint pass) { return (uint)(rank_of(key) >> 8 * pass) % RADIX; }
