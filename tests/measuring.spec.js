// Sizes, and the scale that they are in.
import sharp from "sharp";
import { named, sample } from "./support/data.js";
import { ultrasound } from "./support/dicom.js";
import { SAMPLE, expect, needsData, test } from "./support/test.js";

const SIZE = { width: 400, height: 300 };
const grey = () => sharp({ create: { ...SIZE, channels: 3, background: "#444" } });
const panel = (limn) => limn.page.getByRole("region", { name: "Measurements" });

async function rule(limn, size, from, to) {
  await limn.page.keyboard.press("m");
  await limn.drag(size, [from, to]);
}

test("a photograph is in pixels, whatever its DPI, until a line of known length is drawn", async ({ limn, page }) => {
  await limn.visit("?task=skin");
  await limn.open(named("ruler.jpg", await grey().withMetadata({ density: 300 }).jpeg().toBuffer()));
  await page.keyboard.press("Delete");
  await page.keyboard.press("o");
  await limn.drag(SIZE, [
    [100, 100],
    [300, 200],
  ]);
  await expect(limn.fact("Longest diameter")).toHaveText("200 px");
  await expect(panel(limn)).toContainText("In pixels, as the image has no scale");

  await limn.button("Set scale").click();
  await limn.drag(SIZE, [
    [50, 250],
    [150, 250],
  ]);
  await page.getByLabel("True length").fill("ten");
  await page.keyboard.press("Enter");
  await expect(limn.alert).toContainText("“ten” is not a length");
  await page.getByLabel("True length").fill(" 5,0 mm");
  await page.keyboard.press("Enter");
  await expect(panel(limn)).toContainText("0.0500 mm a pixel, from a line of known length");
  await expect(limn.fact("Perpendicular")).toHaveText("5.0 mm");
  await expect(limn.viewport).toContainText("10.0 mm");
  expect((await limn.figure("Area")) / (Math.PI * 12.5)).toBeCloseTo(1, 1);
  await expect(limn.fact("Asymmetry")).toHaveText("0%");

  await page.waitForTimeout(1000);
  await page.reload();
  await expect(limn.fact("Ruler")).toHaveText("5.0 mm");
  const project = await limn.export("Project");
  await limn.button("Remove scale").click();
  await expect(limn.fact("Ruler")).toHaveText("100 px");
  await limn.pick(named(project.name, project.bytes));
  await expect(limn.fact("Longest diameter")).toHaveText("10.0 mm");
});

test("each region has its own scale, and a line across two is in pixels and says why", async ({ limn }) => {
  const regions = [
    { box: [0, 0, 199, 299], mmPerPixel: [0.1, 0.1] },
    { box: [200, 0, 399, 299], mmPerPixel: [0.3, 0.3] },
  ];
  await limn.visit();
  await limn.open(await ultrasound("dual.dcm", [await grey().jpeg().toBuffer()], { regions }));
  await rule(limn, SIZE, [20, 50], [120, 50]);
  await rule(limn, SIZE, [220, 100], [320, 100]);
  await rule(limn, SIZE, [150, 200], [250, 200]);
  await expect(limn.fact("Ruler")).toHaveText(["10.0 mm", "30.0 mm", "100 px"]);
  await expect(panel(limn)).toContainText("different scales");
});

test("pixels that are not square are shown and measured true", async ({ limn }) => {
  const regions = [{ box: [0, 0, 399, 299], mmPerPixel: [0.1, 0.2] }];
  await limn.visit();
  await limn.open(await ultrasound("tall.dcm", [await grey().jpeg().toBuffer()], { regions }));
  await rule(limn, { ...SIZE, aspect: 2 }, [20, 20], [320, 220]);
  await expect(limn.fact("Ruler")).toHaveText("50.0 mm");
});

test("a fetal head has its circumference, and a breast mass its depth to width", async ({ limn }) => {
  await limn.visit();
  await limn.sample("Synthetic fetal scan");
  expect((await limn.figure("Head circumference")) / (await limn.figure("Perimeter"))).toBeCloseTo(1, 1);
  await limn.result(() => limn.button("Breast mass").click());
  await limn.page.keyboard.press("Delete");
  await limn.page.keyboard.press("o");
  await limn.drag(SAMPLE, [
    [100, 100],
    [500, 400],
  ]);
  await expect(limn.fact("Depth to width")).toHaveText("0.75");
});

test.describe("on scanners' own files", () => {
  needsData();

  test("the burned-in calipers measure 10.6 mm", async ({ limn }) => {
    await limn.visit();
    await limn.open(sample("dicom/us_palette_regions.dcm"));
    await rule(limn, { width: 800, height: 600 }, [459, 291], [498, 301]);
    expect(Math.abs((await limn.figure("Ruler")) - 10.6)).toBeLessThan(0.15);
    await expect(panel(limn)).toContainText("from the file's ultrasound region");
  });

  test("a stale scale is not presented as true", async ({ limn }) => {
    await limn.visit();
    await limn.open(sample("dicom/us_cine_ybr422_jpeg_30frames.dcm"));
    await rule(limn, { width: 320, height: 240 }, [100, 100], [200, 100]);
    await expect(limn.fact("Ruler")).toHaveText("100 px");
    await expect(panel(limn)).toContainText("resized");
  });
});
