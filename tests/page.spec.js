// What holds for the page as a whole: its names, its layouts and its confinement.
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { chromium } from "@playwright/test";
import { launchOptions } from "./support/browser.js";
import { Limn } from "./support/limn.js";
import { root, serve } from "./support/site.js";
import { SAMPLE, expect, test } from "./support/test.js";

async function expectSound(page) {
  const { violations } = await new AxeBuilder({ page }).options({ preload: false }).analyze();
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  expect(serious.map(({ id, nodes }) => [id, nodes.map(({ html }) => html)])).toEqual([]);
  await expect(page.locator("input[type=file]")).toHaveCount(1);
}

for (const [width, height] of [
  [1440, 900],
  [820, 1180],
  [390, 844],
]) {
  test.describe(`at ${width}×${height}`, () => {
    test.use({ viewport: { width, height }, hasTouch: width < 1000 });

    test("the task picker and export are in sight, and axe finds nothing serious", async ({ limn, page }) => {
      await limn.visit();
      await expect(limn.button("Fetal head")).toBeInViewport({ ratio: 1 });
      await expectSound(page);
      await limn.sample();
      const { bytes } = await limn.download("Export mask");
      await limn.open(["a.png", "b.png"].map((name) => ({ name, mimeType: "image/png", buffer: bytes })));
      for (const name of ["Auto", "Fetal head", "Export mask", "Accept", "Undo"]) {
        await expect(limn.button(name)).toBeInViewport({ ratio: 1 });
      }
      await expectSound(page);
      await page.keyboard.press("?");
      await expect(page.getByRole("dialog")).toContainText("Smart correction");
      await expectSound(page);
      await page.keyboard.press("Escape");
      await limn.button("More exports").click();
      await expect(page.getByRole("dialog")).toContainText("With the patient's details");
      await expectSound(page);
      await page.keyboard.press("Escape");
      await limn.open(join(root, "tests/clips/steps.webm"));
      for (const name of ["Play", "Interpolate"]) await expect(limn.button(name)).toBeInViewport({ ratio: 1 });
      await expectSound(page);
    });
  });
}

test("the security policy stops the page and its workers from reaching another origin", async ({
  limn,
  page,
  site,
}) => {
  const other = await serve();
  await limn.visit();
  await limn.sample();
  const reach = (url) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "reached",
      () => "refused",
    );
  for (const scope of [page, await limn.worker("photos"), await limn.worker("engine-cpu")]) {
    expect(await scope.evaluate(reach, other.url)).toBe("refused");
  }
  other.close();
  expect(other.requests).toEqual([]);
  site.crashes.length = 0;
});

test("served over plain HTTP, the CPU outlines and the brush paints, with no error", async ({ site }) => {
  // Loopback counts as secure, so the server goes by another name, which only this browser resolves.
  const options = launchOptions();
  const browser = await chromium.launch({
    ...options,
    args: [...options.args, "--no-proxy-server", "--host-resolver-rules=MAP clinic.test 127.0.0.1"],
  });
  const limn = new Limn(await browser.newPage({ serviceWorkers: "allow" }), {
    url: site.url.replace("127.0.0.1", "clinic.test"),
  });
  await limn.visit();
  expect(await limn.page.evaluate(() => isSecureContext)).toBe(false);
  expect(await limn.sample()).toMatchObject({ engine: "cpu" });
  await limn.paint(SAMPLE, [50, 50], [150, 50]);
  expect((await limn.mask()).at(100, 50)).toBe(255);
  await expect(limn.alert).toBeHidden();
  await limn.pick(join(root, "tests/clips/steps.webm"));
  await expect(limn.alert).toContainText("a page served over HTTPS");
  await browser.close();
});
