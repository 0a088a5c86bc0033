// How quickly the page answers on photographs of several sizes, and what it costs in memory.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import sharp from "sharp";
import { skin, twelveMegapixels } from "../support/data.js";
import { Limn } from "../support/limn.js";
import { serve } from "../support/site.js";
import { median, quantile, repeat, tabMemory, table } from "./measure.js";

const OPERATIONS = ["Shift+S", "g", "Shift+G", "Shift+F", "k", "Shift+K", "Delete"];

/** Runs in the page. Times each event from its dispatch until its pixels can be read from the mask's canvas. */
function watch() {
  Object.assign(window, { handled: [], longTasks: [] });
  new PerformanceObserver((tasks) =>
    window.longTasks.push(...tasks.getEntries().map(({ duration }) => duration)),
  ).observe({ type: "longtask" });
  for (const type of ["pointermove", "pointerup", "keydown", "change"]) {
    addEventListener(type, () => (window.dispatched = performance.now()), { capture: true });
    addEventListener(type, () => {
      if (type === "change") return;
      document.querySelectorAll("canvas")[1].getContext("2d").getImageData(0, 0, 1, 1);
      window.handled.push({ type, ms: performance.now() - window.dispatched });
    });
  }
}

/** A page whose model has loaded, and which has run nothing. */
async function withPage(browser, work) {
  const [site, page] = [
    await serve(),
    await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" }),
  ];
  const limn = new Limn(page, site);
  await limn.visit("?engine=cpu");
  await page.waitForLoadState("networkidle");
  const result = await work(limn, page);
  await page.close();
  site.close();
  return result;
}

async function open(limn, page, path) {
  await page.evaluate(watch);
  await limn.open(path);
  const ms = await sinceDispatch(page);
  // Long enough for the first save too.
  await page.waitForTimeout(1000);
  return ms;
}

const sinceDispatch = (page) =>
  page.evaluate(() => performance.getEntriesByName("limn:mask").at(-1).startTime - window.dispatched);

/** Browsers report only tasks of 50 ms or more, so 0 means that there was none. */
const longestTask = (page) => page.evaluate(() => Math.max(0, ...window.longTasks));

async function timed(page, type, action) {
  await page.evaluate(() => (window.handled.length = 0));
  await action();
  return page.evaluate((wanted) => window.handled.filter((event) => event.type === wanted).map(({ ms }) => ms), type);
}

async function edit(limn, page, size) {
  const at = (across, down) => [across * size.width, down * size.height];
  const clicks = await repeat(7, async (round) => {
    await limn.result(() => limn.drag(size, [at(0.3 + 0.05 * round, 0.3)]));
    return sinceDispatch(page);
  });
  const operations = [];
  for (const key of OPERATIONS) {
    operations.push(...(await timed(page, "keydown", () => page.keyboard.press(key))));
    await page.keyboard.press("Control+z");
  }
  await page.keyboard.press("b");
  const wave = (stroke) =>
    Array.from({ length: 20 }, (_, step) => at(0.1 + step * 0.04, 0.15 + 0.07 * stroke + 0.05 * Math.sin(step)));
  const strokes = () => repeat(10, (stroke) => limn.drag(size, wave(stroke), stroke % 2 ? "right" : "left"));
  const brush = await timed(page, "pointermove", strokes);
  const undo = await timed(page, "keydown", () => repeat(10, () => page.keyboard.press("Control+z")));
  await page.getByLabel("Size").fill("180");
  await repeat(29, async (label) => {
    await page.keyboard.press("n");
    await limn.drag(size, [at(0.05 + 0.03 * label, 0.1), at(0.05 + 0.03 * label, 0.9)]);
  });
  const wide = await timed(page, "pointermove", strokes);
  await page.waitForTimeout(1000);
  return {
    "Click to mask, ms": median(clicks),
    "Brush, 99th percentile, ms": quantile(brush, 0.99),
    "With a 180 px brush and 30 labels, ms": quantile(wide, 0.99),
    "Slowest undo, ms": Math.max(...undo),
    "Slowest whole-mask step, ms": Math.max(...operations),
    "Longest task while editing and saving, ms": (await longestTask(page)) || "under 50",
  };
}

export async function editPhotographs(browser, scratch) {
  const rows = [];
  for (const width of [1228, 4288, 6012]) {
    const path = width === 4288 ? twelveMegapixels : join(scratch, `${width}.jpg`);
    if (path !== twelveMegapixels) await sharp(twelveMegapixels).resize(width).jpeg({ quality: 92 }).toFile(path);
    const size = await sharp(path).metadata();
    const drops = await repeat(5, () =>
      withPage(browser, async (limn, page) => ({
        ms: await open(limn, page, path),
        longest: await longestTask(page),
      })),
    );
    const editing = await withPage(browser, async (limn, page) => {
      await open(limn, page, path);
      return { ...(await edit(limn, page, size)), "Tab's memory, MB": await tabMemory(browser) };
    });
    rows.push({
      Megapixels: String(Math.round((size.width * size.height) / 1e6)),
      "Drop to mask, ms": median(drops.map(({ ms }) => ms)),
      "Longest task meanwhile, ms": Math.max(...drops.map(({ longest }) => longest)) || "under 50",
      ...editing,
    });
  }
  table(rows);
}

export async function outlineThousand(browser, scratch) {
  const jpeg = readFileSync(skin);
  const files = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`${index}.jpg`, jpeg]));
  writeFileSync(join(scratch, "many.zip"), zipSync(files, { level: 0 }));
  const rows = await withPage(browser, async (limn, page) => {
    const started = performance.now();
    await limn.open(join(scratch, "many.zip"));
    return repeat(4, async (quarter) => {
      const count = 250 * (quarter + 1);
      await page.waitForFunction((wanted) => document.querySelector(".cases progress").value >= wanted, count, {
        polling: 200,
        timeout: 0,
      });
      return {
        "Cases outlined": count,
        Seconds: (performance.now() - started) / 1000,
        "Tab's memory, MB": await tabMemory(browser),
      };
    });
  });
  table(rows);
}
