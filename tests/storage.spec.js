// Work is never lost, and can always be erased.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { dice } from "./support/masks.js";
import { root } from "./support/site.js";
import { SAMPLE, expect, test } from "./support/test.js";

/** The status of each stored case, and how many files are stored. */
function stored(page) {
  return page.evaluate(async () => {
    const result = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    if ((await indexedDB.databases()).length === 0) return { cases: [], files: 0 };
    const database = await result(indexedDB.open("limn"));
    const all = (store) => result(database.transaction(store).objectStore(store).getAll());
    const [cases, files] = [await all("cases"), await all("files")];
    database.close();
    return { cases: cases.map((record) => JSON.parse(record).status), files: files.length };
  });
}

const expectStored = (page, ...cases) => expect.poll(() => stored(page)).toEqual({ cases, files: cases.length });
const asksBeforeLeaving = (page) =>
  page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));

test("a stroke is saved unasked, and reopening returns to its case", async ({ limn, page }) => {
  await limn.visit();
  await limn.sample("Synthetic breast scan");
  await limn.open({ name: "second.png", mimeType: "image/png", buffer: (await limn.download("Export mask")).bytes });
  await limn.paint(SAMPLE, [50, 50], [150, 50]);
  await expectStored(page, "Suggested", "Corrected");
  expect(await asksBeforeLeaving(page)).toBe(false);
  const mask = await limn.mask();
  await page.close();

  const tab = await limn.anotherTab();
  await expect(tab.status).toHaveText("Corrected");
  expect((await tab.download("Export mask")).name).toBe("second_mask.png");
  expect(dice(await tab.mask(), mask)).toBe(1);
  await tab.result(() => tab.drag(SAMPLE, [[800, 600]]));
  const clicked = await tab.mask();
  expect([clicked.at(800, 600), clicked.at(100, 50)]).toEqual([255, 255]);
});

test("a case that the first release stored opens", async ({ limn, page, site }) => {
  const document = readFileSync(join(root, "editor/tests/gestures/document-version-1.json"), "utf8");
  const [status, { source }] = ["Accepted", JSON.parse(document)];
  // Never change this record: every later release must open it.
  const record = {
    key: "k",
    name: "old.png",
    order: [1, 0],
    stamp: "s",
    task: null,
    thumbnail: "data:,",
    document,
    status,
    source,
  };
  const png = await sharp({ create: { width: 4, height: 2, channels: 3, background: "tan" } })
    .png()
    .toBuffer();
  await page.goto(`${site.url}models/index.json`);
  await page.evaluate(
    ([text, bytes]) =>
      new Promise((resolve) => {
        const opening = indexedDB.open("limn", 1);
        opening.addEventListener("upgradeneeded", () => {
          opening.result.createObjectStore("cases").put(text, "k");
          opening.result.createObjectStore("files").put(new Blob([new Uint8Array(bytes)]), "k");
        });
        opening.addEventListener("success", () => resolve(opening.result.close()));
      }),
    [JSON.stringify(record), [...png]],
  );

  await limn.visit();
  await expect(limn.status).toHaveText("Accepted");
  expect([...(await limn.mask()).data]).toEqual([0, 1, 1, 0, 3, 0, 1, 1]);
});

test("two tabs that edit one case both keep their work", async ({ limn, page }) => {
  await limn.visit();
  await limn.sample();
  await expectStored(page, "Suggested");
  const second = await limn.anotherTab();
  await expect(second.status).toContainText("Skin lesion");
  await limn.paint(SAMPLE, [50, 50]);
  await expectStored(page, "Corrected");
  await second.paint(SAMPLE, [900, 50]);
  await expect(second.alert).toContainText("also changed in another tab");
  await expectStored(page, "Corrected", "Corrected");

  const [third, found] = [await limn.anotherTab(), []];
  for (const row of [0, 1]) {
    await third.cases.getByRole("listitem").nth(row).click();
    const mask = await third.mask();
    found.push([mask.at(50, 50), mask.at(900, 50)]);
  }
  expect(found).toEqual([
    [255, 0],
    [0, 255],
  ]);
});

for (const [fault, cause] of [
  [
    "denied",
    () =>
      Object.defineProperties(
        window,
        Object.fromEntries(
          ["indexedDB", "localStorage"].map((name) => [
            name,
            {
              get() {
                throw new DOMException("denied", "SecurityError");
              },
            },
          ]),
        ),
      ),
  ],
  [
    "full",
    () => {
      const { put } = IDBObjectStore.prototype;
      // As with a real quota, the request succeeds and the transaction then fails.
      IDBObjectStore.prototype.put = function (...item) {
        const request = put.apply(this, item);
        if (this.name === "cases") request.addEventListener("success", () => this.transaction.abort());
        return request;
      };
    },
  ],
]) {
  test(`with storage ${fault}, the page says so, still edits and exports, and asks before leaving`, async ({
    limn,
    page,
  }) => {
    await page.addInitScript(cause);
    await limn.visit();
    await limn.sample();
    await limn.paint(SAMPLE, [50, 50]);
    await expect(limn.alert).toContainText("Work cannot be saved on this device");
    expect(await asksBeforeLeaving(page)).toBe(true);
    expect((await limn.mask()).at(50, 50)).toBe(255);
    expect(await asksBeforeLeaving(page)).toBe(false);
  });
}

test("“Erase everything” asks, then empties the device and every tab", async ({ limn, page }) => {
  await limn.visit();
  await limn.sample();
  await limn.paint(SAMPLE, [50, 50]);
  await expectStored(page, "Corrected");
  const second = await limn.anotherTab();
  await expect(second.status).toHaveText("Corrected");

  page.once("dialog", (dialog) => dialog.dismiss());
  await limn.button("Erase everything").click();
  await expectStored(page, "Corrected");
  page.once("dialog", (dialog) => dialog.accept());
  await limn.button("Erase everything").click();
  for (const tab of [limn, second]) await expect(tab.button("Choose files")).toBeVisible();
  await expectStored(page);
});

test("the mode that keeps nothing erases what was kept, lasts, and asks before leaving", async ({ limn, page }) => {
  await limn.visit();
  await limn.sample();
  await expectStored(page, "Suggested");
  const keep = page.getByRole("checkbox", { name: "Keep work on this device" });
  page.once("dialog", (dialog) => dialog.accept());
  await keep.uncheck();
  await expectStored(page);

  await limn.visit();
  await expect(keep).not.toBeChecked();
  await limn.sample();
  await limn.paint(SAMPLE, [50, 50]);
  expect(await asksBeforeLeaving(page)).toBe(true);
  await limn.mask();
  expect(await stored(page)).toEqual({ cases: [], files: 0 });
  await keep.check();
  await expectStored(page, "Corrected");
});

test("the browser is asked to keep the storage once there is work, and the page shows its size", async ({
  limn,
  page,
}) => {
  await page.addInitScript(() => (navigator.storage.persist = async () => (window.persistenceAsked = true)));
  await limn.visit();
  await limn.sample();
  await expect(page.getByText(/\d MB used/)).toBeVisible();
  expect(await page.evaluate(() => window.persistenceAsked)).toBeUndefined();
  await limn.paint(SAMPLE, [50, 50]);
  await expect.poll(() => page.evaluate(() => window.persistenceAsked)).toBe(true);
});
