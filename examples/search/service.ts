import { DIMENSIONS, type VectorIndex } from "./vector-index.ts";

/** Keeps every score finite as a float. */
const isComponent = (value: unknown) => typeof value === "number" && Math.abs(value) <= 1e9;

const refuse = (error: string) => Response.json({ error }, { status: 400 });

/** Serves `POST /search`, which takes `{ vector, k }`, and `GET /health`, to this machine only. */
export function serve(index: VectorIndex, port: number) {
  const mostHits = Math.min(100, index.count);
  return Bun.serve({
    hostname: "127.0.0.1",
    port,
    maxRequestBodySize: 2 ** 16,
    routes: {
      "/health": () => Response.json({ device: index.gpu.info.name, embeddings: index.count }),
      "/search": {
        async POST(request) {
          const body = await request.json().catch(() => null);
          const { vector, k = Math.min(10, mostHits) } = Object(body);
          if (!Array.isArray(vector) || vector.length !== DIMENSIONS || !vector.every(isComponent)) {
            return refuse(`Send JSON whose vector is ${DIMENSIONS} numbers from -1e9 to 1e9.`);
          }
          if (!Number.isInteger(k) || k < 1 || k > mostHits) return refuse(`k must be from 1 to ${mostHits}.`);
          return Response.json(await index.search(vector, k));
        },
      },
    },
  });
}
