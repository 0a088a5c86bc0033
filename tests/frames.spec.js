// Loops: DICOM cines and video clips.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { breast, named } from "./support/data.js";
import { sliding, ultrasound } from "./support/dicom.js";
import { dice, readMask } from "./support/masks.js";
import { root } from "./support/site.js";
import { expect, needsData, test } from "./support/test.js";

// Each clip has twelve frames at ten a second, with a key frame every five and a white top left corner. Frame n, from
// 0, has the luma 30 + 15n. The MP4 has frames out of order, and is marked to be turned a quarter clockwise.
for (const [name, size, corner] of [
  ["steps.mp4", { width: 64, height: 96 }, [58, 5]],
  ["steps.webm", { width: 96, height: 64 }, [5, 5]],
]) {
  const path = join(root, "tests/clips", name);

  test(`${name} opens upright, gives any frame in any order, and plays`, async ({ limn, page }) => {
    await limn.visit();
    await limn.open(path);
    expect((await limn.colourAt(0, await limn.place(size, ...corner)))[0]).toBeGreaterThan(240);
    for (const frame of [2, 3, 12, 7, 6, 1, 9]) {
      await limn.turnTo(frame);
      const [shade] = await limn.colourAt(0, await limn.place(size, 32, 40));
      expect(Math.abs(shade - ((14 + 15 * (frame - 1)) * 255) / 219), `frame ${frame}`).toBeLessThan(5);
    }
    await expect(page.getByText("0.80 s")).toBeVisible();
    await limn.paint(size, [30, 30]);
    const { name: exported } = await limn.download("Export mask");
    expect(exported).toBe("steps_frame0009_mask.png");
    expect((await limn.export("Overlay picture")).bytes.length).toBeGreaterThan(100);

    await limn.button("Play").click();
    await expect(page.getByLabel("Frame", { exact: true })).not.toHaveValue("9");
    await limn.button("Play").click();
    await expect(limn.alert).toBeHidden();
  });

  test(`${name} cut short is refused`, async ({ limn }) => {
    await limn.visit();
    await limn.pick(named(name, readFileSync(path).subarray(0, 600)));
    await expect(limn.alert).toContainText(`${name} did not open: the clip is damaged or incomplete`);
  });
}

test.describe("a cine", () => {
  needsData();
  const [SIZE, FRAMES, STEP] = [{ width: 400, height: 320 }, 8, 4];
  const regions = [{ box: [0, 0, 399, 319], mmPerPixel: [0.1, 0.1] }];

  async function masks(limn) {
    const files = Object.entries(unzipSync((await limn.export("Masks")).bytes));
    return Object.fromEntries(
      await Promise.all(files.map(async ([name, png]) => [Number(name.match(/\d+/)), await readMask(png)])),
    );
  }

  test.beforeEach(async ({ limn }) => {
    await limn.visit("?task=breast");
    await limn.open(await ultrasound("loop.dcm", await sliding(breast, SIZE, FRAMES, STEP), { regions }));
  });

  test("every frame is outlined in one step that spares corrections, and its area is plotted", async ({
    limn,
    page,
  }) => {
    await page.keyboard.press("ArrowRight");
    await expect(limn.status).toContainText("This frame has no outline");
    await limn.settled();
    await limn.paint(SIZE, [20, 300]);
    const painted = await limn.mask();
    await limn.fill("Outline all");
    const all = await masks(limn);
    expect(Object.keys(all)).toHaveLength(FRAMES);
    expect(dice(all[2], painted)).toBe(1);
    expect(dice(all[4], all[3])).toBeGreaterThan(0.8);
    const largest = Math.max(...Object.values(all).map(({ area }) => area));
    expect(largest).toBeGreaterThan(500);
    const plot = await page.getByRole("img", { name: "Area by frame" }).getAttribute("aria-label");
    expect(Math.abs(plot.match(/Largest (.*) mm²/)[1] - largest / 100)).toBeLessThan(0.051);
    const results = String((await limn.export("Measurements")).bytes).match(/outlined|doubtful|corrected|imported/g);
    expect(results.map((result) => result.replace("doubtful", "outlined"))).toEqual(
      Array(FRAMES).fill("outlined").with(1, "corrected"),
    );
    await page.keyboard.press("Control+z");
    expect(Object.keys(await masks(limn))).toEqual(["1", "2"]);
  });

  test("a corrected mask is carried with the tissue, and a click works on any frame", async ({ limn, page }) => {
    const first = await limn.mask();
    const top = first.data.indexOf(255);
    const [x, y] = [top % SIZE.width, Math.floor(top / SIZE.width) - 15];
    await limn.paint(SIZE, [x, y + 15], [x, y]);
    const corrected = await limn.mask();
    await limn.fill("Carry forward");
    const last = (await masks(limn))[FRAMES];
    const shift = (FRAMES - 1) * STEP;
    expect(
      dice(last, { ...corrected, data: corrected.data.map((_, index) => corrected.data[index + shift]) }),
    ).toBeGreaterThan(0.97);
    expect(last.at(x - shift, y)).toBe(255);

    await limn.turnTo(FRAMES);
    await limn.button("Smart correction").click();
    await limn.result(() => limn.drag(SIZE, [[350, 280]]));
    expect((await limn.mask()).at(350, 280)).toBe(255);
    await page.keyboard.press("Control+z");
    expect(dice(await limn.mask(), last)).toBe(1);
  });

  test("frames between two key frames are interpolated", async ({ limn, page }) => {
    await page.keyboard.press("Delete");
    await limn.paint(SIZE, [100, 100]);
    await limn.turnTo(5);
    await limn.paint(SIZE, [300, 200]);
    await limn.button("Interpolate").click();
    const all = await masks(limn);
    expect([Object.keys(all).length, all[3].at(200, 150), all[3].at(100, 100)]).toEqual([5, 255, 0]);
  });
});
