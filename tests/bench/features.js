// The page's other features, each on a small and a large input, from the user's action until it is done.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { named, picturesOf, skin, truthOf, twelveMegapixels } from "../support/data.js";
import { table, withPage } from "./measure.js";

const FORMATS = ["Masks", "Measurements", "Report", "Overlay picture", "COCO", "NIfTI", "Data set", "Project"];

async function seconds(action) {
  const started = performance.now();
  await action();
  return ((performance.now() - started) / 1000).toFixed(2);
}

/** A 16-bit NIfTI-1 volume of rings. */
function volume(width, height, depth) {
  const header = Buffer.alloc(352);
  header.writeInt32LE(348, 0);
  [3, width, height, depth, 1, 1, 1, 1].forEach((count, axis) => header.writeInt16LE(count, 40 + 2 * axis));
  header.writeInt16LE(4, 70);
  header.writeInt16LE(16, 72);
  for (let axis = 0; axis < 4; axis++) header.writeFloatLE(1, 76 + 4 * axis);
  header.writeFloatLE(352, 108);
  header.write("n+1", 344);
  const voxels = new Int16Array(width * height * depth);
  const ring = (at) =>
    (at % width) ** 2 + (Math.floor(at / width) % height) ** 2 + Math.floor(at / width / height) ** 2;
  for (let at = 0; at < voxels.length; at++) voxels[at] = ring(at) % 2000;
  return Buffer.concat([header, Buffer.from(voxels.buffer)]);
}

async function timeExports(limn, formats) {
  const times = {};
  for (const format of formats) {
    await limn.button("More exports").click();
    times[format] = await seconds(() =>
      Promise.all([limn.page.waitForEvent("download", { timeout: 0 }), limn.button(format).click()]),
    );
  }
  return times;
}

async function timeVolume(limn, page, path, [width, height, depth]) {
  const settle = (action) => seconds(() => action().then(() => limn.settled()));
  const [size, opening] = [{ width, height }, await settle(() => limn.open(path))];
  await page.keyboard.press("o");
  for (const [slice, margin] of [
    [1, 0.3],
    [depth, 0.1],
  ]) {
    await limn.turnTo(slice);
    await limn.drag(
      size,
      [margin, 1 - margin].map((share) => [share * width, share * height]),
    );
  }
  return {
    Voxels: `${width}×${height}×${depth}`,
    Open: opening,
    "Next slice": await settle(() => page.keyboard.press("ArrowLeft")),
    Interpolate: await settle(() => page.keyboard.press("Shift+I")),
    "Next plane": await settle(() => page.keyboard.press("t")),
    "Grow in that plane": await settle(() => page.keyboard.press("g")),
    Undo: await settle(() => page.keyboard.press("Control+z")),
    ...(await timeExports(limn, ["NIfTI", "Measurements"])),
  };
}

export async function timeFeatures(browser, scratch) {
  const many = picturesOf("isic2017").slice(0, 200);
  const withMasks = many.flatMap((image, index) => [
    named(`${index}.jpg`, readFileSync(image)),
    named(`${index}_mask.png`, readFileSync(truthOf(image))),
  ]);
  const lists = { "One small image": [skin], "12 megapixels": [twelveMegapixels], "200 images with masks": withMasks };
  const [photographs, volumes] = [[], []];
  for (const [name, files] of Object.entries(lists)) {
    await withPage(browser, async (limn) => {
      const opening = await seconds(async () => {
        await limn.pick(files);
        await limn.settled();
        await limn.cases.getByRole("progressbar").waitFor({ state: "hidden", timeout: 0 });
      });
      photographs.push({ Seconds: name, Open: opening, ...(await timeExports(limn, FORMATS)) });
    });
  }
  for (const extent of [
    [64, 64, 40],
    [512, 512, 300],
  ]) {
    const path = join(scratch, "volume.nii");
    writeFileSync(path, volume(...extent));
    volumes.push(await withPage(browser, (limn, page) => timeVolume(limn, page, path, extent)));
  }
  table(photographs);
  table(volumes);
}
