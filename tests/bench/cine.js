// How a long DICOM loop opens and plays.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { breast } from "../support/data.js";
import { sliding, ultrasound } from "../support/dicom.js";
import { longestTask, median, repeat, tabMemory, table, watchTasks, withPage } from "./measure.js";

/** Runs in the page. Notes when files are chosen, and each time that a picture is drawn. */
function watch() {
  window.drawn = [];
  addEventListener("change", () => (window.chosen = performance.now()), { capture: true });
  const { drawImage } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.drawImage = function (...parts) {
    drawImage.apply(this, parts);
    window.drawn.push(performance.now());
  };
}

async function open(limn, page, path) {
  await page.evaluate(watch);
  await limn.open(path);
  return page.evaluate(() => window.drawn[0] - window.chosen);
}

export async function playCines(browser, scratch) {
  const [rows, size] = [[], { width: 800, height: 600 }];
  const distinct = await sliding(breast, size, 30, 1);
  for (const count of [300, 3000]) {
    const frames = Array.from({ length: count }, (_, index) => distinct[Math.abs((index % 58) - 29)]);
    const { buffer } = await ultrasound("", frames);
    const path = join(scratch, `${count}.dcm`);
    writeFileSync(path, buffer);
    const firsts = await repeat(5, () => withPage(browser, (limn, page) => open(limn, page, path)));
    const row = await withPage(browser, async (limn, page) => {
      await open(limn, page, path);
      const started = performance.now();
      page.setDefaultTimeout(0);
      await limn.fill("Carry forward");
      const carrying = (performance.now() - started) / 1000;
      await page.waitForTimeout(2000);
      await limn.button("Play").click();
      await page.evaluate(() => (window.drawn.length = 0));
      await page.waitForTimeout(10_000);
      const drawn = await page.evaluate(() => window.drawn);
      const memory = await tabMemory(browser);
      await limn.button("Play").click();
      await limn.settled();
      await watchTasks(page);
      await limn.paint(size, [20, 20]);
      await limn.saved();
      return {
        "Carrying a mask through all, s": carrying,
        "Frames drawn a second": ((drawn.length - 1) / (drawn.at(-1) - drawn[0])) * 1000,
        "Tab's memory, MB": memory,
        "Longest task while saving an edit, ms": (await longestTask(page)) || "under 50",
      };
    });
    rows.push({ Frames: count, "File, MB": buffer.length / 1e6, "Drop to first frame, ms": median(firsts), ...row });
  }
  table(rows);
}
