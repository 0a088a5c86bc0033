// How quickly the page answers on photographs of several sizes, and what it costs in memory.
import { join } from "node:path";
import sharp from "sharp";
import { twelveMegapixels } from "../support/data.js";
import { longestTask, median, quantile, repeat, tabMemory, table, watchTasks, withPage } from "./measure.js";

const OPERATIONS = ["Shift+S", "g", "Shift+G", "Shift+F", "k", "Shift+K", "Delete"];

/** Runs in the page. Times each event from its dispatch until its pixels can be read from the mask's canvas. */
function watch() {
  window.handled = [];
  for (const type of ["pointermove", "pointerup", "keydown", "change"]) {
    addEventListener(type, () => (window.dispatched = performance.now()), { capture: true });
    addEventListener(type, () => {
      if (type === "change") return;
      document.querySelectorAll("canvas")[1].getContext("2d").getImageData(0, 0, 1, 1);
      window.handled.push({ type, ms: performance.now() - window.dispatched });
    });
  }
}

async function open(limn, page, path) {
  await page.evaluate(watch);
  await watchTasks(page);
  await limn.open(path);
  const ms = await sinceDispatch(page);
  // Long enough for the first save too.
  await page.waitForTimeout(1000);
  return ms;
}

const sinceDispatch = (page) =>
  page.evaluate(() => performance.getEntriesByName("limn:mask").at(-1).startTime - window.dispatched);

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
  const heldClicks = await repeat(7, async (round) => {
    const place = await limn.place(size, ...at(0.3 + 0.05 * round, 0.7));
    await limn.result(() => page.mouse.click(...place, { delay: 80 }));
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
    "If held for 80 ms, ms": median(heldClicks),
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
