import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { decode, encode } from "fast-png";
import { findEdges } from "../../examples/edges/filters.ts";
import { plainEdges } from "../../examples/edges/plain.ts";
import { largestDifference } from "../../examples/shared/difference.ts";
import { anyBits, sourcesUsedBy } from "../algorithms/support.ts";
import { info } from "../support/device.ts";
import { openForTests } from "../support/gpu.ts";
import { EXAMPLES, scratch, startService } from "./run.ts";

const MAIN = join(EXAMPLES, "edges/main.ts");
const simulated = info.name.includes("Oclgrind");

// Every test talks to the executable, which is what ships.
const place = scratch();
const outfile = join(place.folder, "edges-service");
await Bun.$`${process.execPath} build --compile ${MAIN} --outfile ${outfile}`.cwd(place.folder).quiet();
const service = await startService([outfile], place);
afterAll(async () => {
  await service[Symbol.asyncDispose]();
  place[Symbol.dispose]();
});

const post = (query, body) => fetch(`${service.url}edges?${query}`, { method: "POST", body });
const edgesOf = async (query, body) => decode(await (await post(query, body)).bytes());
const noise = (width, height) => ({ width, height, data: anyBits("uchar", 4 * width * height) });

test("a gray PNG with one step gives one line, and none at the border", async () => {
  const [width, height] = [23, 7];
  const data = Uint8Array.from({ length: width * height }, (_, i) => (i % width < 11 ? 40 : 90));
  const edges = await edgesOf("size=23&sigma=0", encode({ width, height, data, channels: 1 }));
  expect(edges).toMatchObject({ width, height, channels: 4 });
  // Sobel gives 4 times the rise over two pixels.
  const row = [...Array(10).fill(0), 200, 200, ...Array(11).fill(0)].flatMap((gray) => [gray, gray, gray, 255]);
  expect([...edges.data]).toEqual(Array(height).fill(row).flat());
});

test("requests of differing sizes at once each get their own answer", async () => {
  const requests = Array.from({ length: simulated ? 3 : 24 }, async (_, client) => {
    const [picture, width, sigma] = [noise(9 + 14 * client, 8 + 3 * client), 30 + 5 * client, (client % 4) / 2];
    const edges = await edgesOf(`size=${width}&sigma=${sigma}`, encode(picture));
    const height = Math.round((width * picture.height) / picture.width);
    expect(edges).toMatchObject({ width, height });
    return largestDifference(edges.data, plainEdges(picture, { width, height, sigma }).data);
  });
  expect(Math.max(...(await Promise.all(requests)))).toBeLessThanOrEqual(1);
});

// Oclgrind would trace millions of rays for many minutes.
test.skipIf(simulated)("its scene, as a JPEG, has edges", async () => {
  const scene = await (await fetch(`${service.url}scene`)).bytes();
  const { width, height, data } = await edgesOf("", await new Bun.Image(scene).jpeg().bytes());
  expect([width, height]).toEqual([640, 400]);
  const reds = data.filter((_, i) => i % 4 === 0);
  expect(reds.filter((red) => red > 128).length / reds.length).toBeWithin(0.03, 0.3);
});

test.each([
  ["no picture", "", "hello", "Send a PNG"],
  ["a picture that is cut short", "", encode(noise(9, 9)).subarray(0, 100), "Send a PNG"],
  ["a size past the limit", "size=5000", "", "size must"],
  ["a sigma that is no number", "sigma=much", "", "sigma must"],
])("a request with %s is refused", async (_, query, body, words) => {
  const response = await post(query, body);
  expect(response.status).toBe(400);
  expect((await response.json()).error).toContain(words);
});

test("a new size compiles nothing", async () => {
  using gpu = openForTests();
  const sources = sourcesUsedBy(gpu);
  await findEdges(gpu, noise(40, 30), { width: 24, height: 18, sigma: 1.5 });
  const known = sources.size;
  await findEdges(gpu, noise(7, 33), { width: 13, height: 33, sigma: 1.5 });
  if (!simulated) await findEdges(gpu, noise(301, 200), { width: 1001, height: 664, sigma: 3 });
  expect(sources.size).toBe(known);
});
