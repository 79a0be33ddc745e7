// The products of Bluestein's algorithm, for rows that are too long for a pass to do them itself. A group takes RUN
// points of one line.

// exp(-πi j² / points), where `order` is twice `points`.
INLINE complex chirp(uint j, uint order, real angle) { return root_of_unity((ulong)j * j % order, order, angle); }

kernel GROUPED void fft_product(STEP_PARAMETERS, uint factor) {
  const uint runs = (outputs + RUN - 1) / RUN;
  const Line line = line_at(get_group_id(0) / runs, axes, rank);
  const Source from = SOURCE(line);
  const Sink to = SINK(line);
  const uint begin = get_group_id(0) % runs * RUN, end = min(outputs, begin + RUN);
  for (uint j = begin + local_id(); j < end; j += GROUP) {
    complex z = 0;
    if (factor == BY_FILTER) {
      z = times(load(from, j), table[j]);
    } else if (factor == BY_CHIRP) {
      if (j < points) z = product(load(from, j), chirp(j, order, angle));
    } else {
      const uint distance = min(j, outputs - j);
      if (distance < points) z = conjugate(chirp(distance, order, angle));
    }
    store(to, j, z);
  }
}
