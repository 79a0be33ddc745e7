// substitute.cl, on a CPU.

kernel GROUPED void substitute(IN(u), IN(b), OUT(x), uint side, uint chunk, uint chunks, uint all_sides, TEAM_PARAMETERS FAULT_PARAMETERS) {
  WORKSPACE(w);
  const uint n = SIZE(side, SIDE);
  EACH_JOB(job) {
    const ulong index = job / SIZE(chunks, 1);
    const uint first = (job - index * chunks) * chunk, sides = SIZE(min(chunk, all_sides - first), CHUNK);
    Matrix from = MATRIX(b, index), to = MATRIX(x, index);
    from.first += first * from.per_column;
    to.first += first * to.per_column;
    load(w, 0, MATRIX(u, index), PART, n, n);
    load(w, n, from, WHOLE, n, sides);
    if (!substitute_back(w, n, sides, to)) FAULT(index);
  }
}
