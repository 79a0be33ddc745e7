// Blurs a picture and finds its edges, through images and a sampler. Writes the two side by side to edges.png.
//   bun examples/edges/main.ts [INPUT.png]
import { open } from "bun-opencl/compute";
import { decode, encode } from "fast-png";
import { largestDifference } from "../shared/difference.ts";
import { createEdgeFinder, type Picture } from "./filters.ts";
import { plainEdges } from "./plain.ts";
import { paintScene } from "./scene.ts";

async function load(path: string): Promise<Picture> {
  // Bun rewrites a gray, indexed or 16-bit PNG as 8-bit RGBA, but does not give out the pixels.
  const { width, height, data } = decode(await Bun.file(path).image().png().bytes());
  return { width, height, data: new Uint8Array(data) };
}

function sideBySide(left: Picture, right: Picture): Picture {
  const { width, height } = left;
  const row = ({ data }: Picture, y: number) => data.subarray(4 * width * y, 4 * width * (y + 1));
  const rows = Array.from({ length: height }, (_, y) => [row(left, y), row(right, y)]);
  return { width: 2 * width, height, data: Buffer.concat(rows.flat()) };
}

using gpu = open();
const findEdges = createEdgeFinder(gpu);

const path = process.argv[2];
const picture = path ? await load(path) : await paintScene(gpu, 640, 400);
const edges = await findEdges(picture);

const difference = largestDifference(edges.data, plainEdges(picture).data);
console.log(`${picture.width}×${picture.height} on ${gpu.info.name}, within ${difference}/255 of the CPU`);
if (!(difference <= 1)) throw new Error("The device and the CPU disagree.");

await Bun.write("edges.png", encode(sideBySide(picture, edges)));
console.log("Wrote edges.png.");
