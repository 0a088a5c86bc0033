// From an image to a model's mask, and to its correction by clicks.
import sharp from "sharp";
import { breast, otherSkin, picturesOf, skin, truthOf, twelveMegapixels } from "./support/data.js";
import { commandMask, dice, readMask } from "./support/masks.js";
import { SAMPLE, expect, needsData, test } from "./support/test.js";

for (const [name, task] of [
  ["Synthetic mole", "Skin lesion"],
  ["Synthetic breast scan", "Breast mass"],
  ["Synthetic fetal scan", "Fetal head"],
]) {
  test(`the sample “${name}” is outlined`, async ({ limn, page }) => {
    await limn.visit();
    await limn.sample(name);
    await expect(page.getByText(`${name}.png`)).toBeVisible();
    await expect(limn.status).toContainText(task);
    const mask = await limn.mask();
    expect([mask.at(470, 320), mask.at(60, 650)]).toEqual([255, 0]);
  });
}

test("the model's download shows progress, and can be tried again after it fails", async ({ limn, page, site }) => {
  const [release, mend] = [site.hold("models/limn.safetensors"), site.break("models/limn.safetensors")];
  await limn.visit();
  await limn.button("Synthetic mole").click();
  await expect(limn.status).toContainText("Loading the model");
  await expect(page.getByRole("progressbar", { name: "Loading the model" })).toBeVisible();
  await expect(limn.button("Export mask")).toBeDisabled();
  release();
  await expect(limn.status).toContainText("could not be downloaded");
  mend();
  await limn.result(() => limn.button("Try again").click());
  expect((await limn.mask()).area).toBeGreaterThan(0);
});

for (const model of ["limn", "citnet-t"]) {
  test(`an image that waited for ${model} gets the mask that it would get later`, async ({ limn, site }) => {
    const release = site.hold(`models/${model}.safetensors`);
    await limn.visit(`?model=${model}&task=skin`);
    await limn.button("Synthetic mole").click();
    await expect(limn.status).toContainText("Loading the model");
    await limn.result(release);
    const first = await limn.mask();
    await limn.result(() => limn.button("Outline again").click());
    expect(first.area).toBeGreaterThan(0);
    expect(dice(await limn.mask(), first)).toBe(1);
  });
}

test("an outline that arrives after the user has painted replaces nothing", async ({ limn, page, site }) => {
  const release = site.hold("models/limn.safetensors");
  await limn.visit();
  await limn.button("Synthetic mole").click();
  await limn.shown();
  await limn.paint(SAMPLE, [50, 50], [150, 50]);
  const painted = await limn.mask();
  release();
  await expect(limn.status).toContainText("your mask was kept");
  expect(dice(await limn.mask(), painted)).toBe(1);

  await limn.result(() => limn.button("Use the model’s outline").click());
  expect((await limn.mask()).at(480, 360)).toBe(255);
  await expect(limn.alert).toContainText("Undo brings it back");
  await page.keyboard.press("Control+z");
  expect(dice(await limn.mask(), painted)).toBe(1);
});

test("a blank picture gets no mask and a line that says so, yet takes a click", async ({ limn }) => {
  await limn.visit();
  const buffer = await sharp({ create: { ...SAMPLE, channels: 3, background: "white" } })
    .png()
    .toBuffer();
  await limn.open({ name: "blank.png", mimeType: "image/png", buffer });
  await expect(limn.status).toContainText("Not a supported kind of image");
  expect((await limn.mask()).area).toBe(0);
  await limn.result(() => limn.drag(SAMPLE, [[480, 360]]));
  expect((await limn.mask()).at(480, 360)).toBe(255);
});

test("an unknown model, task or engine in the address is named, as text", async ({ limn }) => {
  await limn.visit("?model=<b>x</b>&task=liver&engine=quantum");
  expect(await limn.sample()).toMatchObject({ model: "limn" });
  for (const name of ["<b>x</b>", "liver", "quantum"]) await expect(limn.alert).toContainText(`“${name}”`);
});

async function firstLeftEmpty(images, ...options) {
  for (const image of images.slice(0, 10)) {
    if ((await commandMask(image, ...options)).area === 0) return image;
  }
  throw new Error("the command outlined ten in a row");
}

test.describe("with real images", () => {
  needsData();

  for (const [image, query, options] of [
    [skin, "", []],
    [breast, "", []],
    [twelveMegapixels, "", []],
    [breast, "?task=thyroid", ["--task", "thyroid"]],
    [skin, "?model=unext&task=skin", ["--model", "unext", "--task", "skin"]],
    [breast, "?model=unext&task=breast", ["--model", "unext", "--task", "breast"]],
  ]) {
    test(`${image.split("/").at(-1)}${query} gets the command's mask`, async ({ limn }) => {
      await limn.visit(query);
      const mark = await limn.open(image);
      expect(mark).toEqual({
        engine: "cpu",
        model: query.includes("unext") ? "unext" : "limn",
        ms: expect.any(Number),
      });
      expect(dice(await limn.mask(), await commandMask(image, ...options))).toBeGreaterThanOrEqual(0.995);
      await expect(limn.alert).toBeHidden();
    });
  }

  test("the mask is the lesion, at the image's size, under the image's name", async ({ limn }) => {
    await limn.visit();
    await limn.open(skin);
    const { name, bytes } = await limn.download("Export mask");
    const mask = await readMask(bytes);
    expect([name, mask.values]).toEqual(["ISIC_0000000_mask.png", [0, 255]]);
    expect(dice(mask, await readMask(truthOf(skin)))).toBeGreaterThan(0.8);
  });

  test("the guessed task is shown, and one click changes it for that image alone", async ({ limn }) => {
    await limn.visit();
    await limn.open(breast);
    await expect(limn.status).toContainText("Breast mass (guessed)");
    await limn.result(() => limn.button("Thyroid nodule").click());
    await expect(limn.button("Thyroid nodule")).toHaveAttribute("aria-pressed", "true");
    expect(dice(await limn.mask(), await commandMask(breast, "--task", "thyroid"))).toBeGreaterThanOrEqual(0.995);
    await limn.open(skin);
    await expect(limn.status).toContainText("Skin lesion (guessed)");
  });

  test("a model that cannot guess asks for the task, and offers no clicks", async ({ limn, page }) => {
    await limn.visit("?model=unext");
    await limn.pick([breast, breast]);
    await expect(limn.status).toContainText("Choose above what unext should outline");
    expect(await limn.result(() => limn.button("Breast mass").click())).toMatchObject({ model: "unext" });
    await expect(limn.button("Smart correction")).toBeDisabled();
    await expect(limn.cases.getByText("New", { exact: true })).toHaveCount(0);

    await page.locator("summary", { hasText: "Model" }).click();
    expect(await limn.result(() => limn.button("limn").click())).toMatchObject({ model: "limn" });
    await expect(limn.button("Smart correction")).toBeEnabled();
  });

  test("a scan that the command leaves empty says “Nothing found”, and still takes a click", async ({ limn }) => {
    const normal = await firstLeftEmpty(picturesOf("busi", "normal"), "--task", "breast");
    await limn.visit("?task=breast");
    await limn.open(normal);
    await expect(limn.status).toContainText("Nothing found");
    const empty = await limn.mask();
    expect(empty.area).toBe(0);
    await limn.result(() => limn.drag(empty, [[100, 80]]));
    expect(
      dice(await limn.mask(), await commandMask(normal, "--task", "breast", "--click", "100,80,+")),
    ).toBeGreaterThanOrEqual(0.995);
  });

  test("an endoscopy picture gets no mask and a line that says so, until a task is chosen", async ({ limn }) => {
    const polyp = await firstLeftEmpty(picturesOf("kvasir_seg"));
    await limn.visit();
    await limn.open(polyp);
    await expect(limn.status).toContainText("Not a supported kind of image");
    expect((await limn.mask()).area).toBe(0);
    await limn.result(() => limn.button("Skin lesion").click());
    await expect(limn.status).toContainText("Skin lesion");
    expect(dice(await limn.mask(), await commandMask(polyp, "--task", "skin"))).toBeGreaterThanOrEqual(0.995);
  });

  test("clicks give the command's mask, by right button, Shift or the toggle, and undo one by one", async ({
    limn,
    page,
  }) => {
    await limn.visit();
    await limn.open(skin);
    const automatic = await limn.mask();
    await limn.result(() => limn.drag(automatic, [[20, 150]]));
    await limn.result(() => limn.drag(automatic, [[150, 70]], "right"));
    await page.keyboard.down("Shift");
    await limn.result(() => limn.drag(automatic, [[170, 110]]));
    await page.keyboard.up("Shift");
    await limn.button("Exclude").click();
    await limn.result(() => limn.drag(automatic, [[90, 60]]));

    const [mask, clicks] = [await limn.mask(), ["20,150,+", "150,70,-", "170,110,-", "90,60,-"]];
    expect([mask.at(20, 150), mask.at(150, 70), mask.at(170, 110), mask.at(90, 60)]).toEqual([255, 0, 0, 0]);
    expect(
      dice(mask, await commandMask(skin, ...clicks.flatMap((click) => ["--click", click]))),
    ).toBeGreaterThanOrEqual(0.995);
    for (const _ of clicks) await page.keyboard.press("Control+z");
    expect(dice(await limn.mask(), automatic)).toBe(1);
  });

  test("a scribble takes all that it crosses, and leaves distant hand edits alone", async ({ limn, page }) => {
    await limn.visit();
    await limn.open(skin);
    const size = await limn.mask();
    await limn.paint(size, [235, 15]);
    await limn.drag(size, [[150, 95]], "right");
    const edited = await limn.mask();
    expect([size.at(235, 15), size.at(150, 95), edited.at(235, 15), edited.at(150, 95)]).toEqual([0, 255, 255, 0]);

    await page.keyboard.press("s");
    await limn.result(() =>
      limn.drag(size, [
        [15, 130],
        [15, 170],
      ]),
    );
    const mask = await limn.mask();
    expect([130, 145, 160, 170].map((y) => mask.at(15, y))).toEqual([255, 255, 255, 255]);
    expect([mask.at(235, 15), mask.at(150, 95)]).toEqual([255, 0]);
  });

  test("a result lands on its own image, though the user has moved on", async ({ limn, page }) => {
    await limn.visit();
    await limn.open([skin, otherSkin]);
    await expect(limn.cases.getByText("New", { exact: true })).toHaveCount(0);
    const [size, engine] = [await limn.mask(), await limn.worker("engine-cpu")];
    await engine.evaluate(() => {
      const post = postMessage;
      const released = new Promise((resolve) => (self.release = resolve));
      self.postMessage = (...message) => released.then(() => post(...message));
    });
    await limn.drag(size, [[20, 150]]);
    await page.keyboard.press("PageDown");
    await expect(limn.status).toContainText("Outlining");
    await limn.result(() => engine.evaluate(() => self.release()));
    expect(dice(await limn.mask(), await commandMask(otherSkin))).toBeGreaterThanOrEqual(0.995);
    await page.keyboard.press("PageUp");
    await expect(limn.status).toContainText("Corrected");
    expect(dice(await limn.mask(), await commandMask(skin, "--click", "20,150,+"))).toBeGreaterThanOrEqual(0.995);
  });
});
