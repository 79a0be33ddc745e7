import type { ComputeDevice } from "bun-opencl/compute";
import { decode, encode } from "fast-png";
import { findEdges, type Picture } from "./filters.ts";
import { paintScene } from "./scene.ts";

const MOST_SIZE = 4096;
const MOST_SIGMA = 50;

const refuse = (error: string) => Response.json({ error }, { status: 400 });

async function decoded(bytes: ArrayBuffer): Promise<Picture> {
  // Bun rewrites any picture that it can read as a PNG of 8-bit RGBA, but does not give out the pixels.
  const image = new Bun.Image(bytes, { maxPixels: MOST_SIZE ** 2 });
  return decode(await image.png({ compressionLevel: 0 }).bytes()) as Picture;
}

function respond(picture: Picture): Response {
  return new Response(encode(picture, { zlib: { level: 1 } }), { headers: { "Content-Type": "image/png" } });
}

/** Serves `POST /edges`, which takes a picture, and `GET /scene`, which gives one, to this machine only. */
export function serve(gpu: ComputeDevice, port: number) {
  return Bun.serve({
    hostname: "127.0.0.1",
    port,
    maxRequestBodySize: 2 ** 26,
    routes: {
      "/scene": async () => respond(await paintScene(gpu, 1280, 800)),
      "/edges": {
        async POST(request) {
          const query = new URL(request.url).searchParams;
          const [size, sigma] = [Number(query.get("size") ?? 640), Number(query.get("sigma") ?? 1.5)];
          if (!(Number.isInteger(size) && size >= 1 && size <= MOST_SIZE))
            return refuse(`size must be a whole number from 1 to ${MOST_SIZE}.`);
          if (!(sigma >= 0 && sigma <= MOST_SIGMA)) return refuse(`sigma must be from 0 to ${MOST_SIGMA}.`);
          const picture = await decoded(await request.arrayBuffer()).catch((error: Error) => error);
          if (picture instanceof Error)
            return refuse(`Send a PNG, JPEG or WebP of up to ${MOST_SIZE ** 2} pixels. ${picture.message}`);

          const scaled = (side: number) =>
            Math.max(1, Math.round((side * size) / Math.max(picture.width, picture.height)));
          return respond(
            await findEdges(gpu, picture, { width: scaled(picture.width), height: scaled(picture.height), sigma }),
          );
        },
      },
    },
  });
}
