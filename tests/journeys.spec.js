// Four users' work, each from the first screen to what they take away.
import { readFileSync } from "node:fs";
import sharp from "sharp";
import { breast, named, picturesOf, skin, truthOf } from "./support/data.js";
import { sliding, ultrasound } from "./support/dicom.js";
import { command, commandMask, dice, readMask, unpack } from "./support/masks.js";
import { expect, needsData, test } from "./support/test.js";

needsData();

test.describe("on a tablet", () => {
  test.use({ viewport: { width: 820, height: 1180 }, hasTouch: true, isMobile: true, deviceScaleFactor: 2 });

  test("a dermatologist photographs a mole, corrects it, sets the scale by a ruler and prints a report", async ({
    limn,
    page,
    context,
  }) => {
    const [size, pixelsPerMillimetre] = [{ width: 1600, height: 1200 }, 80];
    const tick = (_, millimetre) => `M${200 + millimetre * pixelsPerMillimetre} 1130v50`;
    const ruler = `<svg width="1600" height="1200">
      <path d="${Array.from({ length: 11 }, tick).join("")}" stroke="black" stroke-width="5" /></svg>`;
    const photograph = sharp(skin).resize(size.width, size.height, { fit: "fill" });
    await limn.visit();
    const [camera] = await Promise.all([page.waitForEvent("filechooser"), limn.button("Take a photograph").tap()]);
    const jpeg = await photograph.composite([{ input: Buffer.from(ruler) }]).toBuffer();
    await limn.result(() => camera.setFiles(named("image.jpg", jpeg)));
    await expect(limn.status).toContainText("Skin lesion");

    const edge = (await limn.mask()).data.indexOf(255, 600 * size.width) % size.width;
    const missed = [edge - 40, 600];
    await limn.result(async () => page.touchscreen.tap(...(await limn.place(size, ...missed))));
    const mask = await limn.mask();
    expect(mask.at(...missed)).toBe(255);

    await limn.button("Labels and settings").tap();
    await limn.button("Set scale").tap();
    const input = await context.newCDPSession(page);
    for (const [type, across] of [
      ["touchStart", 200],
      ["touchMove", 600],
      ["touchMove", 200 + 10 * pixelsPerMillimetre],
    ]) {
      const [x, y] = await limn.place(size, across, 1150);
      await input.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x, y }] });
    }
    await input.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await page.getByLabel("True length").fill("10");
    await page.keyboard.press("Enter");
    await limn.button("Accept").tap();

    const report = await context.newPage();
    await report.setContent(String((await limn.export("Report")).bytes));
    const area = await report.getByRole("row", { name: "Area" }).getByRole("cell").last().textContent();
    expect(area).toContain("mm²");
    expect(parseFloat(area) / (mask.area / pixelsPerMillimetre ** 2)).toBeCloseTo(1, 1);
    await expect(report.locator("dl")).toContainText("a line of known length");
    await expect(report.locator("dl")).toContainText("By the model, then edited; accepted");
    for (const format of ["A4", "Letter"]) {
      expect(String(await report.pdf({ format })).match(/\/Type \/Page\b/g), format).toHaveLength(1);
    }
  });
});

test("a sonographer outlines a cine, corrects a frame, carries it on, measures and exports DICOM SEG", async ({
  limn,
  page,
}) => {
  const [size, frames, step] = [{ width: 400, height: 320 }, 12, 3];
  const regions = [{ box: [0, 0, 399, 319], mmPerPixel: [0.1, 0.1] }];
  const cine = await ultrasound("loop.dcm", await sliding(breast, size, frames, step), { regions });
  await limn.visit();
  await limn.open(cine);
  await expect(limn.status).toContainText("Breast mass");
  await limn.fill("Outline all");

  await limn.turnTo(4);
  const top = (await limn.mask()).data.indexOf(255);
  const [x, y] = [top % size.width, Math.floor(top / size.width) - 15];
  await limn.paint(size, [x, y + 15], [x, y]);
  await limn.fill("Carry forward");
  await limn.turnTo(frames);
  const last = await limn.mask();
  expect(last.at(x - (frames - 4) * step, y)).toBe(255);

  await expect.poll(async () => (await limn.figure("Area")) / (last.area / 100)).toBeCloseTo(1, 1);
  await page.keyboard.press("m");
  await limn.drag(size, [
    [50, 50],
    [170, 140],
  ]);
  await expect(limn.fact("Ruler")).toHaveText("15.0 mm");

  const { name, bytes } = await limn.export("DICOM SEG");
  await limn.erase();
  await limn.pick([cine, named(name, bytes)]);
  await expect(limn.status).toContainText("Mask from a file");
  await limn.turnTo(frames);
  expect(dice(await limn.mask(), last)).toBe(1);
});

test("an annotator reviews 200 images doubtful first, exports them, fine-tunes, and loads the result", async ({
  limn,
  page,
}, info) => {
  const images = picturesOf("isic2017").slice(0, 200);
  const files = images.flatMap((image, index) => [
    named(`${index}.jpg`, readFileSync(image)),
    ...(index % 5 === 4 ? [named(`${index}_mask.png`, readFileSync(truthOf(image)))] : []),
  ]);
  await limn.visit("?task=skin");
  await limn.open(files);
  await limn.allOutlined();
  const rows = limn.cases.getByRole("listitem");
  await expect(rows.nth(4)).toContainText("Imported");
  await limn.button("Doubtful first").click();
  await page.locator(".scroller").evaluate((list) => list.scrollTo(0, 0));
  await expect(rows.first()).toContainText("Doubtful");

  await limn.result(() => rows.first().click());
  const name = await rows.first().locator(".name").textContent();
  await limn.paint(await limn.mask(), [10, 10]);
  const corrected = await limn.mask();
  for (let accepted = 1; accepted <= 3; accepted++) {
    await limn.settled();
    await page.keyboard.press("Enter");
    await expect(limn.cases).toContainText(`${accepted} of 200 accepted`);
  }

  const exported = unpack((await limn.export("Data set")).bytes, info.outputPath());
  expect(exported.filter((path) => path.includes("/masks/"))).toHaveLength(200);
  const maskOf = (stem) => readMask(info.outputPath("data-set/masks", `${stem}.png`));
  expect(dice(await maskOf(parseInt(name)), corrected)).toBe(1);
  expect(dice(await maskOf(4), await readMask(truthOf(images[4])))).toBe(1);

  const model = info.outputPath("mine.safetensors");
  command("train", info.outputPath("data-set"), "--task", "skin", "--steps", "1", "--batch", "4", "--out", model);
  await limn.erase();
  await limn.pick(model);
  await expect(limn.alert).toContainText("is now in use");
  expect((await limn.open(skin)).model).not.toBe("limn");
  expect(dice(await limn.mask(), await commandMask(skin, "--model", model))).toBeGreaterThanOrEqual(0.995);
});

test.describe("after one visit", () => {
  test.use({ serviceWorkers: "allow" });

  test("a lecturer with no network compares every model on one image", async ({ limn, page, site }) => {
    await limn.visit();
    await limn.sample();
    await limn.installed();
    await limn.showModels();
    await limn.button("Keep all").click();
    await expect(limn.alert).toContainText("Every model now works offline");
    await limn.erase();
    site.close();

    await limn.visit();
    await limn.open(skin);
    await limn.showModels();
    await limn.button("Compare models").click();
    await expect(limn.button("Use this mask")).toHaveCount(5);
    const agreements = await limn.fact("Agreement").allTextContents();
    expect(agreements.map((agreement) => agreement > 0.8)).toEqual(Array(5).fill(true));
    await page.keyboard.press("Escape");
    await expect(limn.alert).toBeHidden();
  });
});
