import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { randomFloats } from "../../bench/harness/data.ts";
import { plainSearch, sameHits } from "../../examples/search/plain.ts";
import { DIMENSIONS } from "../../examples/search/vector-index.ts";
import { info } from "../support/device.ts";
import { EXAMPLES, scratch, startService } from "./run.ts";

const MAIN = join(EXAMPLES, "search/main.ts");
const CLIENTS = 200;
// Three blocks, the last of them partial, except where every multiplication is interpreted.
const [COUNT, ROUNDS, MOST_HITS] = info.name.includes("Oclgrind") ? [9, 1, 2] : [9001, 5, 20];

/** Small integers, so that every score is exact in any order of adding. */
const vectors = (count, seed) => randomFloats(count * DIMENSIONS, seed).map((value) => Math.round(200 * value - 100));
const embeddings = vectors(COUNT, 1);

function expectBest(hits, vector, k) {
  expect(hits).toEqual(plainSearch(embeddings, vector, k));
}

const place = scratch();

async function start(command) {
  const service = await startService(command, place);
  const { url } = service;
  const post = (body) => fetch(`${url}search`, { method: "POST", body });
  return {
    ...service,
    post,
    search: async (vector, k) => (await post(JSON.stringify({ vector: [...vector], k }))).json(),
    health: async () => (await fetch(`${url}health`)).json(),
  };
}

await place.file("embeddings.f32").write(embeddings);
const service = await start([process.execPath, MAIN, "--file", "embeddings.f32"]);
afterAll(async () => {
  await service[Symbol.asyncDispose]();
  place[Symbol.dispose]();
});

test("the plain search ranks by dot product, and sameHits tells a wrong answer", () => {
  const rows = new Float32Array(4 * DIMENSIONS);
  for (const [id, value] of [2, -1, 5, 3].entries()) rows[(id + 1) * DIMENSIONS - 1] = value;
  const hits = plainSearch(rows, new Float32Array(DIMENSIONS).fill(2), 2);
  expect(hits).toEqual([
    { id: 2, score: 10 },
    { id: 3, score: 6 },
  ]);
  const answers = [hits, hits.toReversed(), hits.slice(1), [hits[0], { id: 3, score: 6.1 }]];
  expect(answers.map((answer) => sameHits(answer, hits))).toEqual([true, false, false, false]);
});

test("200 clients at once each get their own answers, and health answers among them", async () => {
  const answers = [];
  const underWay = Promise.withResolvers();
  const clients = Array.from({ length: CLIENTS }, async (_, client) => {
    for (let round = 0; round < ROUNDS; round++) {
      const [vector, k] = [vectors(1, 2 + client * ROUNDS + round), 1 + ((client + round) % MOST_HITS)];
      answers.push([await service.search(vector, k), vector, k]);
      underWay.resolve();
    }
  });
  await underWay.promise;
  expect(await service.health()).toEqual({ device: info.name, embeddings: COUNT });
  const answeredBeforeHealth = answers.length;
  await Promise.all(clients);

  expect(answers).toHaveLength(CLIENTS * ROUNDS);
  for (const answer of answers) expectBest(...answer);
  // Oclgrind runs kernels on the calling thread, so there nothing overtakes them.
  if (ROUNDS > 1) expect(answeredBeforeHealth).toBeLessThan(answers.length);
});

test("the first and the last row can win, and a zero vector ties them all", async () => {
  for (const id of [0, COUNT - 1]) {
    const row = embeddings.subarray(id * DIMENSIONS, (id + 1) * DIMENSIONS);
    expect(await service.search(row, 1)).toMatchObject([{ id }]);
  }
  const [zero, k] = [new Float32Array(DIMENSIONS), Math.min(100, COUNT)];
  expect(await service.search(zero, k)).toEqual(Array.from({ length: k }, (_, id) => ({ id, score: 0 })));
});

const good = Array(DIMENSIONS).fill(1);
test.each([
  ["no JSON", "{", "vector"],
  ["null", "null", "vector"],
  ["a short vector", JSON.stringify({ vector: [1] }), "vector"],
  ["text in the vector", JSON.stringify({ vector: good.with(5, "1") }), "vector"],
  ["a number past a float", JSON.stringify({ vector: good.with(5, 1e39) }), "vector"],
  ["k of 0", JSON.stringify({ vector: good, k: 0 }), "k must"],
  ["k past the limit", JSON.stringify({ vector: good, k: Math.min(100, COUNT) + 1 }), "k must"],
])("a request with %s is refused", async (_, body, words) => {
  const response = await service.post(body);
  expect(response.status).toBe(400);
  expect((await response.json()).error).toContain(words);
});

test("it serves as a single-file executable", async () => {
  const outfile = join(place.folder, "search-service");
  await Bun.$`${process.execPath} build --compile ${MAIN} --outfile ${outfile}`.cwd(place.folder).quiet();
  await using compiled = await start([outfile, "--file", "embeddings.f32"]);
  const vector = vectors(1, 0);
  expectBest(await compiled.search(vector, MOST_HITS), vector, MOST_HITS);
});
