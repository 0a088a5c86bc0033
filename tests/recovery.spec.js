// A worker that crashes, or a disk that fills, costs a message and no work.
import { randomBytes } from "node:crypto";
import sharp from "sharp";
import { named } from "./support/data.js";
import { ultrasound } from "./support/dicom.js";
import { dice } from "./support/masks.js";
import { SAMPLE, expect, test, testWithProfile } from "./support/test.js";

const noise = (side) => sharp(randomBytes(side * side * 3), { raw: { width: side, height: side, channels: 3 } });

async function crashOnNextRequest(limn, name) {
  const worker = await limn.worker(name);
  await worker.evaluate(() => {
    self.postMessage = () => {
      throw new WebAssembly.RuntimeError("unreachable");
    };
  });
}

test("when the engine or the photo worker crashes, the page says so, and the next try works", async ({ limn }) => {
  await limn.visit();
  await limn.sample();
  const automatic = await limn.mask();
  await crashOnNextRequest(limn, "engine-cpu");
  await limn.drag(SAMPLE, [[100, 100]]);
  await expect(limn.alert).toContainText("was not applied: a part of the page stopped");
  expect(dice(await limn.mask(), automatic)).toBe(1);
  await limn.result(() => limn.drag(SAMPLE, [[100, 100]]));

  await crashOnNextRequest(limn, "photos");
  await limn.button("Export mask").click();
  await expect(limn.alert).toContainText("The export failed: a part of the page stopped");
  expect((await limn.mask()).at(100, 100)).toBe(255);
});

test("when the files worker crashes, the page stays on its frame, and the next try works", async ({ limn, page }) => {
  const [size, frame] = [{ width: 200, height: 200 }, await noise(200).jpeg().toBuffer()];
  await limn.visit();
  await limn.open(await ultrasound("loop.dcm", [frame, frame]));
  await limn.paint(size, [20, 20]);
  await crashOnNextRequest(limn, "files");
  await page.keyboard.press("ArrowRight");
  await expect(limn.alert).toContainText("Frame 2 of loop.dcm did not open: a part of the page stopped");
  expect((await limn.mask()).at(20, 20)).toBe(255);
  await limn.turnTo(2);
  await expect(page.getByText("2 / 2")).toBeVisible();
});

testWithProfile(
  "past the quota, earlier work is safe, and the rest is saved once a case makes room",
  async ({ limn, page, context, site }) => {
    const session = await context.newCDPSession(page);
    await session.send("Storage.overrideQuotaForOrigin", { origin: new URL(site.url).origin, quotaSize: 5e6 });
    const [size, picture] = [{ width: 1000, height: 1000 }, await noise(1000).png().toBuffer()];
    await limn.visit();
    await limn.open(named("first.png", picture));
    await limn.paint(size, [50, 50]);
    await limn.saved();
    await limn.open(named("second.png", picture));
    await limn.paint(size, [900, 50]);
    await expect(limn.alert).toContainText("Work cannot be saved on this device");

    const other = await limn.anotherTab();
    await expect(other.status).toHaveText("Corrected");
    expect((await other.mask()).at(50, 50)).toBe(255);
    await other.page.close();

    await page.keyboard.press("PageUp");
    await limn.removeCase();
    await limn.saved();
    await limn.visit();
    await expect(limn.status).toHaveText("Corrected");
    expect((await limn.mask()).at(900, 50)).toBe(255);
  },
);

test("when the browser closes the database under the page, the next edit is saved all the same", async ({
  limn,
  page,
  context,
  site,
}) => {
  await limn.visit();
  await limn.sample();
  await limn.saved();
  const session = await context.newCDPSession(page);
  await session.send("Storage.clearDataForOrigin", { origin: new URL(site.url).origin, storageTypes: "indexeddb" });
  await limn.paint(SAMPLE, [50, 50]);
  await limn.saved();
  await limn.visit();
  await expect(limn.status).toHaveText("Corrected");
  expect((await limn.mask()).at(50, 50)).toBe(255);
});
