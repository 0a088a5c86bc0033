// The service worker: no server needed, and no mixing of releases.
import { createHash } from "node:crypto";
import { Limn } from "./support/limn.js";
import { SAMPLE, expect, test, testWithProfile } from "./support/test.js";

test.use({ serviceWorkers: "allow" });

test("after one visit, the page starts and outlines with the server gone", async ({ limn, site }) => {
  await limn.visit("?model=unext");
  await limn.installed();
  await limn.visit("?model=unext&task=skin");
  await limn.sample();
  await limn.showModels();
  await limn.button("Keep for offline use").click();
  await expect(limn.alert).toContainText("now works offline");
  site.close();

  await limn.visit();
  await limn.shown();
  expect(await limn.result(() => limn.button("Outline again").click())).toMatchObject({ model: "limn" });
  expect((await limn.mask()).at(480, 360)).toBe(255);
  await limn.visit("?model=unext");
  await limn.shown();
  expect(await limn.result(() => limn.button("Breast mass").click())).toMatchObject({ model: "unext" });
});

test("an update waits for the last tab to close, and keeps the work", async ({ limn, page, site, context }) => {
  await limn.visit();
  await limn.sample();
  await limn.installed();
  await limn.paint(SAMPLE, [50, 50]);

  const hashes = [];
  site.rewrite("start.js", (source) => {
    const releases = [source, `${source}window.updated = true;`];
    hashes.push(...releases.map((text) => createHash("sha256").update(text).digest("base64")));
    return releases[1];
  });
  site.rewrite("service-worker.js", (source) => source.replace(...hashes));
  await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  await expect
    .poll(() => page.evaluate(async () => (await navigator.serviceWorker.ready).waiting?.state))
    .toBe("installed");
  await expect(page.getByText("MB used")).toBeVisible();
  await limn.saved();
  await limn.visit();
  expect(await page.evaluate(() => window.updated)).toBeUndefined();
  await page.close();

  await expect(async () => {
    const tab = new Limn(await context.newPage(), site);
    try {
      await tab.visit();
      expect(await tab.page.evaluate(() => window.updated)).toBe(true);
      expect((await tab.mask()).at(50, 50)).toBe(255);
    } finally {
      await tab.page.close();
    }
  }).toPass();
});

testWithProfile("the browser can install the page as an app", async ({ limn, page, context }) => {
  await limn.visit();
  await limn.installed();
  const session = await context.newCDPSession(page);
  expect((await session.send("Page.getAppManifest")).errors).toEqual([]);
  expect((await session.send("Page.getInstallabilityErrors")).installabilityErrors).toEqual([]);
});
