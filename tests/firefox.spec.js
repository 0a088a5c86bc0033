// The main flow in Firefox. Playwright drives only builds of its own, so Puppeteer drives the one that is installed.
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { launch } from "puppeteer-core";
import { breast, sample, skin } from "./support/data.js";
import { onScreen } from "./support/limn.js";
import { commandMask, dice, readMask } from "./support/masks.js";
import { root, serve } from "./support/site.js";
import { expect, needsData, test as base } from "./support/test.js";

needsData();

class Firefox {
  constructor(page, downloads) {
    Object.assign(this, { page, downloads });
  }

  text(selector) {
    return this.page.$eval(selector, (element) => element.textContent);
  }

  async settled() {
    return (await this.page.waitForSelector(".viewport[aria-busy=false]")).boundingBox();
  }

  async result(action) {
    const before = await this.page.evaluate(() => performance.getEntriesByName("limn:mask").length);
    await action();
    await this.page.waitForFunction((index) => performance.getEntriesByName("limn:mask")[index], {}, before);
  }

  open(path) {
    return this.result(async () => (await this.page.waitForSelector("input[type=file]")).uploadFile(path));
  }

  async drag(size, ...pixels) {
    const box = await this.settled();
    const [first, ...rest] = pixels.map(([x, y]) => onScreen(box, size, x, y));
    await this.page.mouse.move(...first);
    await this.page.mouse.down();
    for (const place of rest) await this.page.mouse.move(...place, { steps: 4 });
    await this.page.mouse.up();
  }

  async mask(name) {
    const path = join(this.downloads, name);
    rmSync(path, { force: true });
    await this.settled();
    await this.page.click(".export button");
    let mask;
    await expect(async () => (mask = await readMask(readFileSync(path)))).toPass({ intervals: [100] });
    return mask;
  }
}

const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  firefox: async ({}, use, info) => {
    const [site, downloads] = [await serve(), info.outputPath("downloads")];
    mkdirSync(downloads);
    const browser = await launch({
      browser: "firefox",
      executablePath: process.env.LIMN_FIREFOX,
      defaultViewport: { width: 1440, height: 900 },
      extraPrefsFirefox: { "browser.download.folderList": 2, "browser.download.dir": downloads },
    });
    const [page] = await browser.pages();
    page.setDefaultTimeout(120_000);
    await page.goto(site.url);
    await use(Object.assign(new Firefox(page, downloads), { site }));
    await browser.close();
    site.close();
  },
});

test("Firefox outlines as the command does, takes corrections, keeps the work, and opens loops", async ({
  firefox,
}) => {
  const [{ page, site }, name] = [firefox, "ISIC_0000000_mask.png"];
  await firefox.open(skin);
  const size = await firefox.mask(name);
  expect(dice(size, await commandMask(skin))).toBeGreaterThanOrEqual(0.995);
  await firefox.result(() => firefox.drag(size, [20, 150]));
  expect(dice(await firefox.mask(name), await commandMask(skin, "--click", "20,150,+"))).toBeGreaterThanOrEqual(0.995);
  await page.keyboard.press("b");
  await firefox.drag(size, [10, 10], [60, 10]);
  await firefox.drag(size, [200, 10]);
  await page.click("[aria-label=Undo]");
  const corrected = await firefox.mask(name);
  expect([corrected.at(35, 10), corrected.at(200, 10)]).toEqual([255, 0]);

  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 2000)));
  site.close();
  await page.reload();
  expect(dice(await firefox.mask(name), corrected)).toBe(1);
  await firefox.open(breast);
  expect(await firefox.text("[role=status]")).toContain("Breast mass");
  for (const [loop, mask] of [
    [sample("dicom/us_cine_ybr422_jpeg_30frames.dcm"), "us_cine_ybr422_jpeg_30frames_frame0002_mask.png"],
    [join(root, "tests/clips/steps.webm"), "steps_frame0002_mask.png"],
  ]) {
    await firefox.open(loop);
    await page.keyboard.press("ArrowRight");
    await firefox.mask(mask);
  }
  expect(await firefox.text("[role=alert]")).toBe("");
});
