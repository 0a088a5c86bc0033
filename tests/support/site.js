import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const dist = join(root, "dist");

/** Every test runs under a sub-path, with no special headers. */
const BASE = "/clinic/limn/";

/** A static server on loopback, whose files a test can hold back or replace. */
export async function serve(folder = dist) {
  const files = sirv(folder, { dev: true, etag: true });
  const [holds, replacements, requests] = [new Map(), new Map(), []];
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    if (!pathname.startsWith(BASE)) return response.writeHead(404).end();
    const path = pathname.slice(BASE.length);
    requests.push({ method: request.method, path });
    await holds.get(path);
    if (replacements.has(path)) return replacements.get(path)(response);
    request.url = `/${path}`;
    return files(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}${BASE}`,
    requests,
    /** Returns the function that lets the file go. */
    hold(path) {
      let release;
      holds.set(path, new Promise((resolve) => (release = resolve)));
      return release;
    },
    /** Returns the function that mends the file. */
    break(path) {
      replacements.set(path, (response) => response.writeHead(503).end());
      return () => replacements.delete(path);
    },
    rewrite(path, change) {
      const headers = { "content-type": path.endsWith(".css") ? "text/css" : "text/javascript" };
      const text = change(readFileSync(join(folder, path), "utf8"));
      replacements.set(path, (response) => response.writeHead(200, headers).end(text));
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
