// The ways that files come in, and what becomes of bad ones.
import { readFileSync } from "node:fs";
import sharp from "sharp";
import { named, photo, skin } from "./support/data.js";
import { commandMask, dice } from "./support/masks.js";
import { expect, needsData, test } from "./support/test.js";

needsData();

for (const kind of ["drop", "paste"]) {
  test(`an image comes in by ${kind}`, async ({ limn, page }) => {
    await limn.visit();
    const send = ([type, bytes]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "lesion.jpg"));
      const options = { bubbles: true, cancelable: true, dataTransfer: transfer, clipboardData: transfer };
      document.body.dispatchEvent(type === "drop" ? new DragEvent(type, options) : new ClipboardEvent(type, options));
    };
    await limn.result(() => page.evaluate(send, [kind, [...readFileSync(skin)]]));
    expect(dice(await limn.mask(), await commandMask(skin))).toBeGreaterThanOrEqual(0.995);
  });
}

test("each format opens at its own size", async ({ limn }) => {
  await limn.visit("?task=skin");
  for (const name of ["progressive.jpg", "rgba8.png", "lossless.webp", "rgb24.bmp", "rgb_lzw.tif"]) {
    await limn.open(photo(name));
    const { width, height } = JSON.parse(readFileSync(photo("../expected.json"))).files[`photo/${name}`];
    expect(await limn.mask(), name).toMatchObject({ width, height });
  }
});

test("view, mask and export agree in all eight EXIF orientations", async ({ limn }) => {
  await limn.visit("?task=skin");
  // A green square marks one corner, and the lesion is off centre.
  const corner = { input: { create: { width: 24, height: 24, channels: 3, background: "lime" } }, left: 0, top: 0 };
  const stored = await sharp(skin).extend({ right: 90, extendWith: "copy" }).composite([corner]).png().toBuffer();
  for (let orientation = 1; orientation <= 8; orientation++) {
    const jpeg = await sharp(stored)
      .withMetadata({ orientation })
      .jpeg({ quality: 100, chromaSubsampling: "4:4:4" })
      .toBuffer();
    await limn.open(named("upright.png", await sharp(jpeg).autoOrient().png().toBuffer()));
    const upright = await limn.mask();
    await limn.open(named(`turned-${orientation}.jpg`, jpeg));
    const mask = await limn.mask();
    expect(mask.width > mask.height).toBe(orientation <= 4);
    expect(mask.area).toBeGreaterThan(1000);
    expect(dice(mask, upright), `orientation ${orientation}`).toBeGreaterThan(0.97);

    const x = [2, 3, 6, 7].includes(orientation) ? mask.width - 10 : 10;
    const y = [3, 4, 7, 8].includes(orientation) ? mask.height - 10 : 10;
    const [red, green] = await limn.colourAt(0, await limn.place(mask, x, y));
    expect(green - red).toBeGreaterThan(200);
    await limn.paint(mask, [x, y]);
    expect((await limn.mask()).at(x, y)).toBe(255);
  }
});

test("each bad file is named with its cause, and the good one still opens", async ({ limn }) => {
  await limn.visit();
  const jpeg = readFileSync(skin);
  await limn.open([
    named("<i>cut</i>.jpg", jpeg.subarray(0, jpeg.length / 2)),
    named("empty.png", Buffer.alloc(0)),
    named("good.jpg", jpeg),
    named("notes.jpg", Buffer.from("not a picture")),
    named("phone.heic", readFileSync(photo("iphone_p3.heic"))),
    named("broken.zip", jpeg),
  ]);
  for (const message of [
    "<i>cut</i>.jpg did not open: the JPEG file is damaged",
    "empty.png did not open: the file is empty",
    "notes.jpg did not open: this is not a JPEG",
    "phone.heic did not open: HEIC",
    "broken.zip did not open: the archive is damaged",
  ]) {
    await expect(limn.alert).toContainText(message);
  }
  expect((await limn.download("Export mask")).name).toBe("good_mask.png");
  await expect(limn.cases).toBeHidden();
});

test("a bad file leaves the user on the image that they were correcting", async ({ limn, page }) => {
  await limn.visit();
  await limn.open(["first.jpg", "second.jpg"].map((name) => named(name, readFileSync(skin))));
  await limn.result(() => page.keyboard.press("PageDown"));
  await limn.paint(await limn.mask(), [10, 10]);
  await limn.pick(named("notes.txt", Buffer.from("text")));
  await expect(limn.alert).toContainText("notes.txt");
  await expect(limn.status).toContainText("Corrected");
  expect((await limn.mask()).at(10, 10)).toBe(255);
});

test("HEIC opens where the browser decodes it", async ({ limn }) => {
  // Chromium has no HEIC decoder, so this stands in for one: it answers with a picture whose left half is red.
  limn.prepareWorker("files", () => {
    const create = createImageBitmap;
    self.createImageBitmap = (source) => {
      if (!(source instanceof Blob)) return create(source);
      const context = new OffscreenCanvas(200, 120).getContext("2d");
      context.fillStyle = "red";
      context.fillRect(0, 0, 100, 120);
      return create(context.canvas);
    };
  });
  await limn.visit();
  await limn.open(photo("iphone_p3.heic"));
  const mask = await limn.mask();
  expect(mask).toMatchObject({ width: 200, height: 120 });
  expect(await limn.colourAt(0, await limn.place(mask, 50, 60))).toEqual([255, 0, 0, 255]);
  expect(await limn.colourAt(0, await limn.place(mask, 150, 60))).toEqual([0, 0, 0, 255]);
});
