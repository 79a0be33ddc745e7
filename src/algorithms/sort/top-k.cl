// Narrows rows of n keys down to the candidates for their first k. See top-k.ts. A row has `chunks` whole chunks of
// `chunk_length` keys, and then a tail of fewer.

#if FINDS_BEST

// The lowest rank among every `team`th pack of a chunk.
INLINE KEY best_of(uint chunk, uint member, uint team, uint chunk_length, Place row PARAMETERS) {
  const Place start = further(row, chunk * chunk_length ARGUMENTS);
  KEY best[PACK];
#pragma unroll
  for (uint lane = 0; lane < PACK; lane++) best[lane] = (KEY)-1;
#pragma unroll 4
  for (uint i = member * PACK; i < chunk_length; i += team * PACK) {
    KEY pack[PACK];
    load_pack_keys(pack, further(start, i ARGUMENTS));
#pragma unroll
    for (uint lane = 0; lane < PACK; lane++) best[lane] = min(best[lane], rank_of(pack[lane]));
  }
#pragma unroll
  for (uint lane = 1; lane < PACK; lane++) best[0] = min(best[0], best[lane]);
  return best[0];
}

// Stores the lowest rank of each chunk. A `team` of neighbouring work-items shares a chunk.
kernel GROUPED void find_best(uint rows, uint chunks, uint chunk_length, uint team, int is_across, global KEY* best PARAMETERS) {
  local KEY found[GROUP];
  const uint member = local_id() % team;
  const uint first = (get_group_id(0) * (GROUP / team) + local_id() / team) * ITEMS;
  for (uint task = first; task < first + ITEMS; task++) {
    const uint row = is_across ? task % rows : task / chunks, chunk = is_across ? task / rows : task % chunks;
    const bool exists = task < rows * chunks;
    KEY rank = exists ? best_of(chunk, member, team, chunk_length, at_row(row ARGUMENTS) ARGUMENTS) : 0;
#if GROUP > 1
    found[local_id()] = rank;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint other = 1; member == 0 && other < team; other++) rank = min(rank, found[local_id() + other]);
#endif
    if (exists && member == 0) best[row * chunks + chunk] = rank;
  }
}

#else

// Copies the k `chosen` chunks of each row, and its tail, to a row of `kept` candidates. Their values are their
// indices in the caller's row.
kernel GROUPED void gather(uint rows, uint chunks, uint chunk_length, uint k, uint kept, int makes_indices,
                           global const uint* chosen, global KEY* kept_keys, global uint* kept_values PARAMETERS) {
  for (uint item = 0; item < ITEMS; item++) {
    const uint candidate = (get_group_id(0) * ITEMS + item) * GROUP + local_id();
    if (candidate >= rows * kept) return;
    const uint row = candidate / kept, place = candidate % kept, nth = place / chunk_length;
    const uint column = (nth < k ? chosen[row * k + nth] : chunks) * chunk_length + place % chunk_length;
    const Place source = further(at_row(row ARGUMENTS), column ARGUMENTS);
    kept_keys[candidate] = load_keys(source);
    kept_values[candidate] = makes_indices ? column : load_values(source);
  }
}

#endif
