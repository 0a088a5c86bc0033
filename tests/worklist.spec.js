// Many images at once: folders, zips and projects.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { breast, named, otherSkin, skin } from "./support/data.js";
import { commandMask, dice, readMask } from "./support/masks.js";
import { expect, needsData, test } from "./support/test.js";

needsData();

test("a dropped folder is outlined in the background, and files of one name get a mask each", async ({
  limn,
  page,
  context,
}, info) => {
  const images = { "a/scan": skin, "b/scan": breast };
  for (const [name, image] of Object.entries(images)) {
    mkdirSync(dirname(info.outputPath("visit", name)), { recursive: true });
    copyFileSync(image, info.outputPath("visit", `${name}.jpg`));
  }
  writeFileSync(info.outputPath("visit", ".DS_Store"), "clutter");
  await limn.visit();
  const [input, data] = [
    await context.newCDPSession(page),
    { items: [], files: [info.outputPath("visit")], dragOperationsMask: 1 },
  ];
  await limn.result(async () => {
    for (const type of ["dragEnter", "dragOver", "drop"])
      await input.send("Input.dispatchDragEvent", { type, x: 400, y: 400, data });
  });
  await limn.allOutlined();
  await expect(limn.cases.locator("img")).toHaveCount(2);
  await expect(limn.alert).toBeHidden();

  await limn.result(() => page.keyboard.press("Enter"));
  await page.keyboard.press("Enter");
  await expect(limn.status).toContainText("Every case is accepted");
  const masks = unzipSync((await limn.download("Export them all")).bytes);
  expect(unzipSync((await limn.export("Masks")).bytes)).toEqual(masks);
  for (const [name, image] of Object.entries(images)) {
    expect(dice(await readMask(masks[`visit/${name}_mask.png`]), await commandMask(image))).toBeGreaterThanOrEqual(
      0.995,
    );
  }
});

test("Enter accepts and moves on, and a project brings everything back on another device", async ({ limn, page }) => {
  await limn.visit();
  await limn.open(
    named(
      "cases.zip",
      zipSync({ "1.jpg": readFileSync(skin), "2.jpg": readFileSync(otherSkin), "3.jpg": readFileSync(breast) }),
    ),
  );
  await limn.result(() => page.keyboard.press("Enter"));
  await expect(limn.cases).toContainText("1 of 3 accepted");
  await expect(page.getByText("2 / 3")).toBeVisible();
  await limn.paint(await limn.mask(), [10, 10]);
  const corrected = await limn.mask();
  await limn.allOutlined();
  const project = await limn.export("Project");

  await limn.erase();
  await limn.pick(named(project.name, project.bytes));
  await expect(limn.cases.getByRole("listitem")).toHaveText([
    /1.jpg\s*Accepted/,
    /2.jpg\s*Corrected/,
    /3.jpg\s*(Suggested|Doubtful)/,
  ]);
  await page.keyboard.press("PageDown");
  expect(dice(await limn.mask(), corrected)).toBe(1);
});

test("doubtful masks are marked, and can be put first", async ({ limn, page }) => {
  await limn.visit();
  await limn.open(breast);
  await limn.dictateConfidences([0.9, 0.4, 0.2, 0.2]);
  await limn.open(
    ["sure", "unsure", "lost"].map((name) => ({ name, mimeType: "image/jpeg", buffer: readFileSync(skin) })),
  );
  await limn.allOutlined();
  await limn.button("Doubtful first").click();
  const rows = limn.cases.getByRole("listitem");
  await expect(rows).toContainText([/lost\s*Doubtful/, /unsure\s*Doubtful/, /^sure\s*Suggested/]);
  await limn.result(() => rows.first().click());
  await expect(limn.status).toContainText("doubtful, so check the outline");
  await page.keyboard.press("Enter");
  await expect(rows.first()).toContainText("Accepted");
});

test("a thousand cases list only the rows in sight, and the background can be paused", async ({ limn, page }) => {
  const jpeg = readFileSync(skin);
  const files = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`${1000 + index}.jpg`, jpeg]));
  await limn.visit();
  await limn.open(named("many.zip", zipSync(files, { level: 0 })));
  await limn.button("Pause").click();
  await expect(limn.button("Resume")).toBeVisible();
  expect(await limn.cases.getByRole("listitem").count()).toBeLessThan(50);
  await page.locator(".scroller").evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await limn.result(() => limn.cases.getByText("1999.jpg").click());
  await expect(limn.cases.getByRole("listitem").filter({ hasText: "1998.jpg" })).toContainText("New");
  await limn.button("Resume").click();
  const outlined = () => limn.cases.getByRole("progressbar").evaluate((bar) => bar.value);
  await expect.poll(outlined).toBeGreaterThan((await outlined()) + 3);
});
