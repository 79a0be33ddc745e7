// Running totals down the walk's rows, for an axis along which elements lie far apart. A work-item takes WIDTH
// neighbouring columns and one band of `run` rows. With several bands, each column has a carry for each of them.

INLINE Place cell(INDEX row, INDEX column PARAMETERS) { return at_column(at_row(row ARGUMENTS), column ARGUMENTS); }

typedef struct {
  INDEX column, end_column, row, end_row, rows;
  uint band, bands;
} Part;

INLINE Part my_part(INDEX rows, INDEX columns, INDEX run) {
  const INDEX across = (columns + WIDTH - 1) / WIDTH, id = get_global_id(0);
  const INDEX band = id / across, column = id % across * WIDTH;
  const INDEX end_row = min((band + 1) * run, rows);
  return (Part){column, min(column + WIDTH, columns), band * run, end_row, rows, band, (rows + run - 1) / run};
}

INLINE bool ends_segment(INDEX row, INDEX column, INDEX rows PARAMETERS) {
  return row + 1 == rows || is_head(cell(row + 1, column ARGUMENTS), cell(row, column ARGUMENTS));
}

// Adds the part's terms to `running`, which has one for each column. If `is_stored`, their results go to `out`, and
// it gives whether one has wrapped.
INLINE bool sweep(Part part, T* running, const T* carry, VALUE identity, bool exclusive, bool is_stored PARAMETERS) {
  uint wrapped = 0;
#if GROUP == 1
  for (INDEX row = part.row; row < part.end_row; row++) {
    for (INDEX column = part.column; column < part.end_column;) {
      const Place line = cell(row, column ARGUMENTS), above = cell(row - (row > 0), column ARGUMENTS);
      const size_t first = column - part.column, length = left_in_line(column, part.end_column ARGUMENTS);
      for (uint step = 0; step < length; step++) {
        const Place place = further(line, step ARGUMENTS);
        const T next = term(value_at(place), is_head(place, further(above, step ARGUMENTS)));
        T* const mine = running + first + step;
        if (!is_stored) *mine = combine(*mine, next);
        else {
          const T before = carry[first + step];
          store_out(place, advance(mine, next, before, identity, exclusive ARGUMENTS));
          wrapped |= has_wrapped(*mine, next, before ARGUMENTS) &&
                     !(exclusive && ends_segment(row, column + step, part.rows ARGUMENTS));
        }
      }
      column += length;
    }
  }
#else
  // `out` may be an input, so the compiler cannot move a load ahead of a store. Here ITEMS of them come first.
  for (INDEX first = part.row; first < part.end_row; first += ITEMS) {
    T terms[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      const INDEX row = min(first + item, part.end_row - 1);
      const Place place = cell(row, part.column ARGUMENTS);
      terms[item] = term(value_at(place), is_head(place, cell(row - (row > 0), part.column ARGUMENTS)));
    }
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
      if (first + item >= part.end_row) continue;
      if (!is_stored) *running = combine(*running, terms[item]);
      else {
        const VALUE result = advance(running, terms[item], *carry, identity, exclusive ARGUMENTS);
        store_out(cell(first + item, part.column ARGUMENTS), result);
        wrapped |= has_wrapped(*running, terms[item], *carry ARGUMENTS) &&
                   !(exclusive && ends_segment(first + item, part.column, part.rows ARGUMENTS));
      }
    }
  }
#endif
  return wrapped;
}

kernel GROUPED void total_bands(INDEX rows, INDEX columns, INDEX run, VALUE identity, global ulong* carries PARAMETERS) {
  const Part part = my_part(rows, columns, run);
  if (part.band >= part.bands) return;
  T totals[WIDTH];
  for (uint k = 0; k < WIDTH; k++) totals[k] = term(identity, false);
  sweep(part, totals, 0, identity, false, false ARGUMENTS);
  for (uint k = 0; k < WIDTH && part.column + k < columns; k++) {
    ((global T*)carries)[(part.column + k) * part.bands + part.band] = totals[k];
  }
}

kernel GROUPED void scan(INDEX rows, INDEX columns, INDEX run, VALUE identity, int exclusive,
                         global ulong* carries CHECK_PARAMETERS PARAMETERS) {
  const Part part = my_part(rows, columns, run);
  if (part.band >= part.bands) return;
  T running[WIDTH], carry[WIDTH];
  for (uint k = 0; k < WIDTH && part.column + k < columns; k++) {
    running[k] = term(identity, false);
    carry[k] = part.band == 0 ? running[k] : ((global T*)carries)[(part.column + k) * part.bands + part.band - 1];
  }
  REPORT_IF(sweep(part, running, carry, identity, exclusive, true ARGUMENTS));
}
