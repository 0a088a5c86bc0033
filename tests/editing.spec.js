// Tools, keys and the view, with a mouse. The editor's own tests cover each tool in depth.
import sharp from "sharp";
import { dice } from "./support/masks.js";
import { SAMPLE, expect, test } from "./support/test.js";

test.beforeEach(async ({ limn }) => {
  await limn.visit();
  await limn.sample();
});

test("brush, eraser, undo and redo", async ({ limn, page }) => {
  const automatic = await limn.mask();
  await limn.paint(SAMPLE, [50, 50], [200, 120]);
  const painted = await limn.mask();
  expect([painted.at(125, 85), painted.values]).toEqual([255, [0, 255]]);
  await page.keyboard.press("e");
  await limn.drag(SAMPLE, [[480, 360]]);
  expect((await limn.mask()).at(480, 360)).toBe(0);

  await page.keyboard.press("Control+z");
  await limn.button("Undo").click();
  expect(dice(await limn.mask(), automatic)).toBe(1);
  await expect(limn.button("Undo")).toBeDisabled();
  await page.keyboard.press("Control+Shift+z");
  expect(dice(await limn.mask(), painted)).toBe(1);
  await page.keyboard.press("Control+y");
  expect((await limn.mask()).at(480, 360)).toBe(0);
});

test("the wheel zooms about the pointer, Space pans, and paint follows both", async ({ limn, page }) => {
  const [x, y] = await limn.place(SAMPLE, 100, 100);
  const zoom = page.locator(".zoom");
  const fitted = await zoom.textContent();
  await page.mouse.move(x, y);
  await page.mouse.wheel(0, -600);
  await expect(zoom).not.toHaveText(fitted);
  await page.keyboard.down("Space");
  await page.mouse.down();
  await page.mouse.move(x + 300, y + 200);
  await page.mouse.up();
  await page.keyboard.up("Space");
  await page.keyboard.press("b");
  await page.mouse.click(x + 300, y + 200);
  const mask = await limn.mask();
  expect([mask.at(100, 100), mask.at(120, 100)]).toEqual([255, 0]);
  await page.keyboard.press("0");
  await expect(zoom).toHaveText(fitted);
});

test("the tint has the chosen opacity, and H hides the mask", async ({ limn, page }) => {
  await page.getByLabel("Tint opacity").fill("0.6");
  expect((await limn.colourAt(1, await limn.place(SAMPLE, 480, 360)))[3]).toBe(153);
  expect((await limn.colourAt(1, await limn.place(SAMPLE, 50, 50)))[3]).toBe(0);
  await page.keyboard.press("h");
  await expect(limn.viewport.locator("canvas").nth(1)).toBeHidden();
});

test("uncertainty glows on the border only", async ({ limn, page }) => {
  const mask = await limn.mask();
  const border = mask.data.indexOf(255, 360 * mask.width) - 360 * mask.width;
  const places = [await limn.place(SAMPLE, border, 360), await limn.place(SAMPLE, 30, 360)];
  const blues = () => Promise.all(places.map(async (place) => (await limn.colourAt(0, place))[2]));
  const plain = await blues();
  await page.keyboard.press("u");
  const glowing = await blues();
  expect(plain[0] - glowing[0]).toBeGreaterThan(20);
  expect(plain[1] - glowing[1]).toBeLessThan(8);
});

test("Enter closes a polygon, Escape drops one, and a second label exports as its number", async ({ limn, page }) => {
  await limn.button("Add label").click();
  await page.getByLabel("Name of label 2").fill("<b>bed</b>");
  await page.keyboard.press("Enter");
  await limn.button("Polygon").click();
  for (const [left, key] of [
    [700, "Escape"],
    [40, "Enter"],
  ]) {
    for (const corner of [
      [left, 40],
      [left + 150, 40],
      [left, 190],
    ])
      await limn.drag(SAMPLE, [corner]);
    await page.keyboard.press(key);
  }
  const mask = await limn.mask();
  expect([mask.at(70, 70), mask.at(730, 70), mask.at(480, 360)]).toEqual([2, 0, 1]);
  await expect(page.getByLabel("Name of label 2")).toHaveValue("<b>bed</b>");
  await expect(limn.status).toHaveText("Corrected");
});

test("the threshold and the whole-mask buttons change the mask", async ({ limn, page }) => {
  const { area } = await limn.mask();
  await page.getByLabel("Threshold").fill("0.9");
  const tight = await limn.mask();
  expect(tight.area).toBeLessThan(area);
  await limn.button("Grow").click();
  expect((await limn.mask()).area).toBeGreaterThan(tight.area);
  await limn.button("Clear").click();
  expect((await limn.mask()).area).toBe(0);
});

test("brightness and contrast change the picture on screen, and not the mask", async ({ limn, page }) => {
  const [mask, [x, y]] = [await limn.mask(), await limn.place(SAMPLE, 480, 360)];
  const lightness = async () => {
    const { channels } = await sharp(await page.screenshot({ clip: { x, y, width: 8, height: 8 } })).stats();
    return channels[0].mean;
  };
  const plain = await lightness();
  await page.getByLabel("Brightness").fill("1.5");
  expect(await lightness()).toBeGreaterThan(plain * 1.3);
  await limn.button("Reset").click();
  await page.getByLabel("Contrast").fill("2");
  expect(await lightness(), "the mole is darker than mid-grey").toBeLessThan(plain - 10);
  expect(dice(await limn.mask(), mask)).toBe(1);
});

test("a hidden label is not drawn and cannot be painted, and is still exported", async ({ limn }) => {
  const mask = await limn.mask();
  await limn.button("Hide label 1").click();
  expect((await limn.colourAt(1, await limn.place(SAMPLE, 480, 360)))[3]).toBe(0);
  await limn.paint(SAMPLE, [50, 50]);
  expect(dice(await limn.mask(), mask)).toBe(1);
});
