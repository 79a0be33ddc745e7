// Copies a part of each matrix. `spread` work-items share each `run` of rows.

kernel GROUPED void arrange(IN(from), OUT(to), ulong all_rows, uint rows, uint columns, uint part, uint run, uint spread) {
  const ulong first = get_global_id(0) / spread * run, end = min(first + run, all_rows);
  ulong index = first / rows;
  uint i = first - index * rows;
  for (ulong row = first; row < end; row++) {
    const Matrix source = MATRIX(from, index), target = MATRIX(to, index);
    for (uint j = GROUP == 1 ? 0 : get_global_id(0) % spread; j < columns; j += GROUP == 1 ? 1 : spread)
      ELEMENT(target, i, j) = element_of(source, part, i, j);
    if (++i == rows) i = 0, index++;
  }
}
