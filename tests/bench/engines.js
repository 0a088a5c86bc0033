// Limn's engines beside ONNX Runtime Web, on one image.
import { cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { skin } from "../support/data.js";
import { Limn } from "../support/limn.js";
import { dist, root, serve } from "../support/site.js";
import { prepareModels } from "./entrants.js";
import { countNodes } from "./export.js";
import { gzipped, serveSlowly } from "./link.js";
import { median, repeat, table } from "./measure.js";

const PEER = "ONNX Runtime Web";

function ownSite(folder, models) {
  cpSync(dist, folder, { recursive: true });
  for (const { file } of models) cpSync(file, join(folder, "models", basename(file)));
  return folder;
}

function peerSite(folder, models) {
  mkdirSync(folder);
  const runtime = join(root, "node_modules/onnxruntime-web/dist");
  const scripts = ["peer.js", "peer-input.js"].map((name) => join(root, "tests/bench", name));
  const files = [...readdirSync(runtime).map((name) => join(runtime, name)), ...models.map(({ graph }) => graph)];
  for (const file of [...files, ...scripts]) symlinkSync(file, join(folder, basename(file)));
  symlinkSync(join(root, "tests/bench/peer.html"), join(folder, "index.html"));
  return folder;
}

/** Runs in the page before anything else, and drops the image as soon as there is somewhere to drop it. */
function supply(base64) {
  window.image = new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], "lesion.jpg");
  new MutationObserver((_, observer) => {
    if (!document.querySelector("input[type=file]")) return;
    observer.disconnect();
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(window.image);
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }).observe(document, { childList: true, subtree: true });
}

/** Runs beside the engine. A pass's host time is from its first dispatch to its last. */
function watchGpu() {
  self.watched = { dispatches: 0, reads: 0 };
  const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = function (...counts) {
    self.watched.dispatches++;
    self.watched.first ??= performance.now();
    self.watched.host = performance.now() - self.watched.first;
    return dispatchWorkgroups.apply(this, counts);
  };
  const { mapAsync } = GPUBuffer.prototype;
  GPUBuffer.prototype.mapAsync = function (mode, ...range) {
    if (mode === GPUMapMode.READ) self.watched.reads++;
    return mapAsync.call(this, mode, ...range);
  };
}

/** Opens a site with an empty cache and waits for its first mask. `measure(page, first mark's time)` gives the result. */
async function visit(browser, site, { engine, model }, measure) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" });
  // The browser is busy for a while with its new window and profile, which is no part of either page's load.
  await page.waitForTimeout(1000);
  await page.addInitScript(supply, readFileSync(skin, "base64"));
  await page.goto(`${site.url}?engine=${engine}&model=${model}&task=skin`, { waitUntil: "commit" });
  const first = await page.evaluate(
    () =>
      new Promise((resolve) => {
        const found = () => performance.getEntriesByName("limn:mask").forEach(({ startTime }) => resolve(startTime));
        new PerformanceObserver(found).observe({ type: "mark", buffered: true });
      }),
  );
  const result = await measure(page, first);
  await page.close();
  site.close();
  return result;
}

async function passes(limn, { runtime, engine, model }, count) {
  const again = () =>
    runtime === PEER ? limn.page.evaluate(() => window.outline()) : limn.button("Outline again").click();
  const marks = await repeat(count, () => limn.result(again));
  if (marks.some((mark) => mark.engine !== engine)) throw new Error(`${engine} did not run ${model}`);
  return marks.map(({ ms }) => ms);
}

/** The engine's share of each of a few clicks. */
async function clicks(limn) {
  const size = await limn.mask();
  const marks = await repeat(3, (round) => limn.result(() => limn.drag(size, [[20, 30 + 60 * round]])));
  return marks.map(({ ms }) => ms);
}

function entrantsFor(engine, folder) {
  mkdirSync(folder);
  const models = prepareModels(join(folder, "models"));
  const sites = { Limn: ownSite(join(folder, "own"), models), [PEER]: peerSite(join(folder, "peer"), models) };
  return models.flatMap((model) =>
    Object.entries(sites).map(([runtime, site]) => ({ ...model, runtime, engine, folder: site, runs: [] })),
  );
}

const requested = (site) => new Set(site.requests.map(({ path }) => path || "index.html"));
const megabytes = (folder, paths) =>
  [...paths].reduce((sum, path) => sum + gzipped(join(folder, path)).length, 0) / 1e6;

export async function compareEngines(browser, scratch) {
  const entrants = entrantsFor("cpu", join(scratch, "cpu"));
  // They take turns, so that a busy moment on the machine falls on all alike.
  await repeat(15, async () => {
    for (const entrant of entrants) {
      const site = await serve(entrant.folder);
      await visit(browser, site, entrant, async (page, first) => {
        entrant.size ??= megabytes(entrant.folder, requested(site));
        const [limn, takesClicks] = [new Limn(page, site), entrant.runtime !== PEER && entrant.model === "limn"];
        const forward = await passes(limn, entrant, 10);
        entrant.runs.push({ first, forward, decoder: takesClicks ? await clicks(limn) : [] });
      });
    }
  });
  for (const entrant of entrants)
    entrant.slow = await visit(browser, await serveSlowly(entrant.folder, 1e7), entrant, (_, first) => first);
  table(
    entrants.map(({ model, runtime, runs, slow, size }) => ({
      Model: model,
      "Runtime, on the CPU": runtime,
      "Forward pass, ms": median(runs.flatMap(({ forward }) => forward)),
      "Decoder, per click, ms": median(runs.flatMap(({ decoder }) => decoder)) ?? "",
      "Load to first mask, ms": median(runs.map(({ first }) => first)),
      "At 10 Mbit/s, ms": slow,
      "Downloaded, MB gzipped": size.toFixed(2),
    })),
  );
}

export async function compareWebGpu(browser, scratch) {
  const rows = [];
  for (const entrant of entrantsFor("webgpu", join(scratch, "webgpu"))) {
    const site = await serve(entrant.folder);
    await visit(browser, site, entrant, async (page, first) => {
      const [limn, paths] = [new Limn(page, site), requested(site)];
      const engine = entrant.runtime === PEER ? page : await limn.worker("engine-webgpu");
      const forward = await passes(limn, entrant, 2);
      await engine.evaluate(watchGpu);
      forward.push(...(await passes(limn, entrant, 1)));
      const { dispatches, reads, host } = await engine.evaluate(() => self.watched);
      rows.push({
        Model: entrant.model,
        "Runtime, on WebGPU": entrant.runtime,
        "Forward pass, ms": median(forward),
        "Host time, ms": host,
        Dispatches: String(dispatches),
        "Nodes in the graph": entrant.runtime === PEER ? String(countNodes(readFileSync(entrant.graph))) : "",
        "Read-backs": String(reads),
        "Load to first mask, ms": first,
        "Downloaded, MB gzipped": megabytes(entrant.folder, paths).toFixed(2),
      });
    });
  }
  table(rows);
}
