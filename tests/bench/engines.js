// Limn's engines beside ONNX Runtime Web, on one image.
import { cpSync, mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { shared, skin } from "../support/data.js";
import { Limn } from "../support/limn.js";
import { command } from "../support/masks.js";
import { dist, root, serve } from "../support/site.js";
import { median, repeat, table } from "./measure.js";

/** The built site, with the checkpoint that the peer's graph was made from as its `unext`. */
function ownSite(folder) {
  cpSync(dist, folder, { recursive: true });
  const [checkpoint, out] = [join(shared, "checkpoints/unext_skin.pth"), join(folder, "models/unext-skin.safetensors")];
  rmSync(out);
  command("import", checkpoint, "--task", "skin", "--bits", "8", "--out", out);
  return folder;
}

function peerSite(folder) {
  mkdirSync(folder);
  const runtime = join(root, "node_modules/onnxruntime-web/dist");
  for (const name of readdirSync(runtime)) symlinkSync(join(runtime, name), join(folder, name));
  symlinkSync(join(shared, "checkpoints/unext.onnx"), join(folder, "unext.onnx"));
  symlinkSync(join(root, "tests/bench/peer.html"), join(folder, "index.html"));
  symlinkSync(join(root, "tests/bench/peer.js"), join(folder, "peer.js"));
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

/** One visit with an empty cache. */
async function visit(browser, { runtime, folder, engine, model }, passes) {
  const [site, page] = [
    await serve(folder),
    await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" }),
  ];
  const limn = new Limn(page, site);
  await page.addInitScript(supply, readFileSync(skin, "base64"));
  await page.goto(`${site.url}?engine=${engine}&model=${model}&task=skin`, { waitUntil: "commit" });
  const first = await page.evaluate(
    () =>
      new Promise((resolve) => {
        new PerformanceObserver((marks) => resolve(marks.getEntries()[0].startTime)).observe({
          type: "mark",
          buffered: true,
        });
      }),
  );
  const paths = new Set(site.requests.map(({ path }) => path || "index.html"));
  const again = () =>
    runtime === "Limn" ? limn.button("Outline again").click() : page.evaluate(() => window.outline());
  const marks = await repeat(passes, () => limn.result(again));
  if (marks.some((mark) => mark.engine !== engine)) throw new Error(`${engine} did not run ${model}`);
  await page.close();
  site.close();
  return { first, paths, forward: marks.map(({ ms }) => ms) };
}

export async function compareEngines(browser, scratch) {
  const [own, peer, rows] = [ownSite(join(scratch, "own")), peerSite(join(scratch, "peer")), []];
  for (const [engine, visits, passes] of [
    ["cpu", 7, 10],
    ["webgpu", 1, 3],
  ]) {
    const entrants = [
      { runtime: "Limn", folder: own, engine, model: "limn", runs: [] },
      { runtime: "Limn", folder: own, engine, model: "unext", runs: [] },
      { runtime: "ONNX Runtime Web", folder: peer, engine, model: "unext", runs: [] },
    ];
    // They take turns, so that a busy moment on the machine falls on all alike.
    await repeat(visits, async () => {
      for (const entrant of entrants) entrant.runs.push(await visit(browser, entrant, passes));
    });
    for (const { runtime, folder, model, runs } of entrants) {
      const sizes = [...runs[0].paths].map((path) => gzipSync(readFileSync(join(folder, path))).length);
      rows.push({
        Runtime: runtime,
        Engine: engine,
        Model: model,
        "Load to first mask, ms": median(runs.map(({ first }) => first)),
        "Forward pass, ms": median(runs.flatMap(({ forward }) => forward)),
        "Downloaded, MB gzipped": sizes.reduce((sum, size) => sum + size) / 1e6,
      });
    }
  }
  table(rows);
}
