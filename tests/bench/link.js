import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const TYPES = { ".html": "text/html", ".css": "text/css", ".svg": "image/svg+xml", ".wasm": "application/wasm" };
const PACKET = 16_384;
const compressed = new Map();

export function gzipped(path) {
  if (!compressed.has(path)) compressed.set(path, gzipSync(readFileSync(path)));
  return compressed.get(path);
}

/** Serves a folder gzipped, on loopback, with all responses sharing one rate. A browser's own throttle misses workers. */
export async function serveSlowly(folder, bitsPerSecond) {
  let free = 0;
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://127.0.0.1").pathname.slice(1) || "index.html";
    if (!existsSync(join(folder, path))) return void response.writeHead(404).end();
    const body = gzipped(join(folder, path));
    const type = /\.m?js$/.test(path) ? "text/javascript" : (TYPES[extname(path)] ?? "application/octet-stream");
    response.writeHead(200, { "content-type": type, "content-encoding": "gzip", "content-length": body.length });
    for (let start = 0; start < body.length && !response.destroyed; start += PACKET) {
      const packet = body.subarray(start, start + PACKET);
      // A timer that fires late must not cost the link its time.
      free = Math.max(free, performance.now() - 20) + (8000 * packet.length) / bitsPerSecond;
      await sleep(Math.max(0, free - performance.now()));
      response.write(packet);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
