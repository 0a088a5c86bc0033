// How quickly a long list is outlined in the background, and what it costs in memory.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { zipSync } from "fflate";
import { launchOptions } from "../support/browser.js";
import { picturesOf, skin } from "../support/data.js";
import { median, repeat, tabMemory, table, withPage } from "./measure.js";

const untilOutlined = (page, count) =>
  page.waitForFunction((wanted) => document.querySelector(".cases progress")?.value >= wanted, count, {
    polling: 100,
    timeout: 0,
  });

export async function outlineThousand(browser, scratch) {
  const jpeg = readFileSync(skin);
  const files = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`${index}.jpg`, jpeg]));
  writeFileSync(join(scratch, "many.zip"), zipSync(files, { level: 0 }));
  const rows = await withPage(browser, async (limn, page) => {
    const started = performance.now();
    await limn.open(join(scratch, "many.zip"));
    return repeat(4, async (quarter) => {
      const count = 250 * (quarter + 1);
      await untilOutlined(page, count);
      return {
        "Cases outlined": count,
        Seconds: (performance.now() - started) / 1000,
        "Tab's memory, MB": await tabMemory(browser),
      };
    });
  });
  table(rows);
}

export async function outlineOnCores(_, scratch) {
  if (process.platform !== "linux") return console.log("\nThe browser is held to one core on Linux only.");
  const [images, options, rows] = [picturesOf("isic2017").slice(0, 200), launchOptions(), []];
  for (const cores of [1, 2]) {
    const executablePath = join(scratch, `browser-${cores}`);
    writeFileSync(executablePath, `#!/bin/sh\nexec taskset -c 0-${cores - 1} "$LIMN_BROWSER" "$@"\n`, { mode: 0o755 });
    const browser = await chromium.launch({ ...options, executablePath });
    const outline = async (limn, page) => {
      await page.evaluate(() =>
        addEventListener("change", () => (window.chosen = performance.now()), { capture: true }),
      );
      await limn.pick(images);
      await untilOutlined(page, images.length);
      return page.evaluate(() => (performance.now() - window.chosen) / 1000);
    };
    const rate = images.length / median(await repeat(3, () => withPage(browser, outline)));
    await browser.close();
    rows.push({
      Cores: String(cores),
      "Images a second": rate,
      "Against one core": (rate / (rows[0]?.["Images a second"] ?? rate)).toFixed(2),
    });
  }
  table(rows);
}
