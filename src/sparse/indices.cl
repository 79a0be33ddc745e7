// Turns a caller's indices, of any integer type, into uints. One that is wrong is reported, and replaced by one in range.

#define CHECK_PARAMETERS uint count, uint limit, global uint* checked, global uint* record, uint site PARAMETERS
#define GIVEN(at) ((long)load_given(at_column(at_row(0 ARGUMENTS), at ARGUMENTS)))
#define FOR_OWN(at)                                                           \
  const uint first = get_group_id(0) * RUN, end = min(first + RUN, count); \
  for (uint at = first + local_id(); at < end; at += GROUP)

// Each is less than `limit`.
kernel GROUPED void check_indices(CHECK_PARAMETERS) {
  FOR_OWN(at) {
    const long index = GIVEN(at);
    const bool is_right = index >= 0 && index < limit;
    if (!is_right) report_fault(record, site, at, index);
    checked[at] = is_right ? index : 0;
  }
}

// They start at 0, never fall, and end at `limit`.
kernel GROUPED void check_offsets(CHECK_PARAMETERS) {
  FOR_OWN(at) {
    const long offset = GIVEN(at);
    if (at == 0 && offset != 0) report_fault(record, site, at, offset);
    else if (offset > limit || (at == count - 1 && offset != limit)) report_fault(record, site + 1, at, offset);
    else if (at > 0 && offset < GIVEN(at - 1) && GIVEN(at - 1) <= limit) report_fault(record, site + 2, at, offset);
    checked[at] = clamp(offset, 0L, (long)limit);
  }
}
