// What scanners write: DICOM, NIfTI, and pictures of a whole screen.
import { readFileSync } from "node:fs";
import sharp from "sharp";
import { breast, named, sample, series } from "./support/data.js";
import { commandMask, dice, readMask } from "./support/masks.js";
import { expect, needsData, test } from "./support/test.js";

needsData();

/** The means of a picture's sixteen cells, as `expected.json` gives them. */
async function cellMeans(png) {
  const { data, info } = await sharp(png)
    .removeAlpha()
    .toColourspace("srgb")
    .raw()
    .toBuffer({ resolveWithObject: true });
  const edge = (cell, count) => Math.floor((cell * count) / 4);
  return Array.from({ length: 48 }, (_, index) => {
    const [row, column, channel] = [Math.floor(index / 12), Math.floor(index / 3) % 4, index % 3];
    let [sum, count] = [0, 0];
    for (let y = edge(row, info.height); y < edge(row + 1, info.height); y++) {
      for (let x = edge(column, info.width); x < edge(column + 1, info.width); x++, count++) {
        sum += data[(y * info.width + x) * 3 + channel];
      }
    }
    return sum / count;
  });
}

test("every DICOM sample decodes in the page to its expected pixels", async ({ limn, page }) => {
  const { files } = JSON.parse(readFileSync(sample("expected.json")));
  const pictures = Object.entries(files).filter(
    ([path, { modality }]) => /^dicom\/[^/]*$/.test(path) && modality !== "SEG",
  );
  expect(pictures.length).toBeGreaterThan(25);
  // The first bitmap that the page draws of a file is its opening frame at full size.
  await page.addInitScript(() => {
    const { addEventListener } = Worker.prototype;
    Worker.prototype.addEventListener = function (type, listener, options) {
      const keep = ({ data }) => {
        if (!(data?.[1] instanceof ImageBitmap) || window.opening) return;
        window.opening = Object.assign(document.createElement("canvas"), {
          width: data[1].width,
          height: data[1].height,
        });
        window.opening.getContext("2d").drawImage(data[1], 0, 0);
      };
      addEventListener.call(this, type, keep);
      addEventListener.call(this, type, listener, options);
    };
  });
  await limn.visit();
  for (const [path, { width, height, grid, frames, modality }] of pictures) {
    await page.evaluate(() => delete window.opening);
    await limn.open(named("scan", readFileSync(sample(path))));
    await limn.settled();
    const png = Buffer.from((await page.evaluate(() => window.opening.toDataURL())).split(",")[1], "base64");
    expect(await sharp(png).metadata(), path).toMatchObject({ width, height });
    // A volume opens at its middle, of which nothing is on record.
    if (frames > 1 && modality !== "US") continue;
    const errors = (await cellMeans(png)).map((mean, index) => Math.abs(mean - grid.flat(2)[index]));
    expect(Math.max(...errors), path).toBeLessThanOrEqual(2);
  }
  await expect(limn.alert).toBeHidden();
});

test("one volume stored along different axes looks the same, and is edited in three planes", async ({ limn, page }) => {
  await limn.visit();
  const looks = [];
  const axial = { width: 33, height: 41 };
  for (const name of ["las_int16_bigendian.nii", "derived_pir_float64_qform_only.nii.gz"]) {
    await limn.open(sample(`nifti/${name}`));
    await limn.button("Axial").click();
    await limn.settled();
    looks.push(await Promise.all([4, 12, 25].map(async (x) => limn.colourAt(0, await limn.place(axial, x, x + 3)))));
  }
  expect(looks[1]).toEqual(looks[0]);
  expect(new Set(looks[0].map(String)).size).toBe(3);

  await limn.paint(axial, [16, 20]);
  const { area } = await limn.mask();
  expect(await limn.figure("Volume")).toBeCloseTo(area * 0.008, 3);
  await page.keyboard.press("t");
  await expect(limn.button("Coronal")).toHaveAttribute("aria-pressed", "true");
  const coronal = await limn.mask();
  expect([coronal.width, coronal.height, coronal.at(16, 12), coronal.at(16, 11)]).toEqual([33, 25, 255, 0]);
});

test("a series is one volume with window presets, and comes back after a reload and in a project", async ({
  limn,
  page,
}) => {
  const size = { width: 512, height: 512 };
  await limn.visit();
  await limn.open(series);
  await expect(limn.cases).toBeHidden();
  await expect(page.getByText("2 / 3")).toBeVisible();
  const liver = async () => (await limn.colourAt(0, await limn.place(size, 170, 250)))[0];
  const usual = await liver();
  await limn.button("Lung").click();
  await expect.poll(liver).toBeGreaterThan(usual + 30);

  await limn.turnTo(3);
  await limn.paint(size, [100, 100]);
  const project = await limn.export("Project");
  await page.waitForTimeout(1000);
  await page.reload();
  await expect(page.getByText("3 / 3")).toBeVisible();
  expect((await limn.mask()).at(100, 100)).toBe(255);
  await limn.pick(named(project.name, project.bytes));
  await expect(limn.cases.getByRole("listitem")).toHaveText([/Corrected/, /Corrected/]);
  await limn.settled();
  expect((await limn.mask()).at(100, 100)).toBe(255);
});

test("the model runs on the scan within a screen, as in the command, and the area can be redrawn", async ({
  limn,
  page,
}, info) => {
  const { width, height } = await sharp(breast).metadata();
  const size = { width: width + 400, height: height + 260 };
  const menus = Array.from(
    { length: 12 },
    (_, row) => `<rect x="12" y="${70 + 24 * row}" width="70" height="3" fill="#fff"/>`,
  );
  const screen = `<svg width="${size.width}" height="${size.height}"><rect width="100%" height="100%"/><rect width="100%" height="48" fill="#235"/>${menus}</svg>`;
  const path = info.outputPath("screen.png");
  await sharp(Buffer.from(screen))
    .composite([{ input: breast, left: 250, top: 100 }])
    .toFile(path);
  const inner = async () => {
    const { bytes } = await limn.download("Export mask");
    return readMask(await sharp(bytes).extract({ left: 250, top: 100, width, height }).toBuffer());
  };
  await limn.visit();
  await limn.open(path);
  expect(dice(await limn.mask(), await commandMask(path))).toBeGreaterThanOrEqual(0.995);
  expect(dice(await inner(), await commandMask(breast))).toBeGreaterThan(0.98);

  await limn.drag(size, [[100, 400]]);
  await expect(page.getByText("outside the scan area")).toBeVisible();
  await page.keyboard.press("c");
  await limn.result(() =>
    limn.drag(size, [
      [20, 300],
      [200, size.height - 10],
    ]),
  );
  expect((await inner()).area).toBe(0);
});

test("a cut-off or oversized scan is named with its cause, and open work stays", async ({ limn }) => {
  await limn.visit();
  await limn.open(breast);
  await limn.paint(await limn.mask(), [10, 10]);
  const volume = Buffer.from(readFileSync(sample("nifti/las_int16_bigendian.nii")));
  volume.writeUInt16BE(30000, 46);
  await limn.pick([
    named("cut.dcm", readFileSync(sample("dicom/us_rgb_rle.dcm")).subarray(0, 90_000)),
    named("deep.nii", volume),
  ]);
  await expect(limn.alert).toContainText("cut.dcm did not open: the DICOM file is damaged or incomplete");
  await expect(limn.alert).toContainText("deep.nii did not open: at 30000 frames, it is over the limit of 5000");
  expect((await limn.mask()).at(10, 10)).toBe(255);
});
