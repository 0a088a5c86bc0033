// Serves one release, whole, from the cache. A newer release installs beside it and takes over only once every tab
// has closed, so no page ever sees a mixture or is interrupted.

// The build replaces this line with each file's path, its hash, and whether the page needs it in order to start.
const files = {};

const { scope } = self.registration;
const opening = caches.open(`limn ${scope}`);
const keyOf = (path) => new URL(`${path}?${encodeURIComponent(files[path].hash)}`, scope).href;

async function obtain(path) {
  const cache = await opening;
  const kept = await cache.match(keyOf(path));
  if (kept) return kept;
  // The hash turns away a file of another release.
  const response = await fetch(path, { integrity: files[path].hash, cache: "no-cache" });
  // A redirected response may not answer a navigation, and some hosts redirect index.html.
  const plain = new Response(response.body, response);
  // With the disk full, the file is still served.
  await cache.put(keyOf(path), plain.clone()).catch(console.warn);
  return plain;
}

self.addEventListener("install", (event) => {
  event.waitUntil(
    Promise.all(
      Object.keys(files)
        .filter((path) => files[path].essential)
        .map(obtain),
    ),
  );
});

async function takeOver() {
  const cache = await opening;
  const wanted = new Set(Object.keys(files).map(keyOf));
  await Promise.all((await cache.keys()).filter(({ url }) => !wanted.has(url)).map((key) => cache.delete(key)));
  await self.clients.claim();
}

self.addEventListener("activate", (event) => event.waitUntil(takeOver()));

self.addEventListener("fetch", (event) => {
  const [address] = event.request.url.split(/[?#]/);
  const path = address.slice(scope.length) || "index.html";
  if (address.startsWith(scope) && Object.hasOwn(files, path)) event.respondWith(obtain(path));
});
