// The site's other models: picking, stopping, volumes, cards and the comparison.
import { readFileSync } from "node:fs";
import { breast, hippocampus, named, skin, truthOf } from "./support/data.js";
import { commandMask, commandVolume, dice, readMask, readVolume } from "./support/masks.js";
import { expect, needsData, test } from "./support/test.js";

needsData();

test("each model for images is fetched only when it is picked, and gives the command's mask", async ({
  limn,
  site,
}) => {
  await limn.visit();
  await limn.open(skin);
  await limn.showModels();
  for (const model of ["citnet-t", "transunet", "segtran"]) {
    expect(site.requests.map(({ path }) => path)).not.toContain(`models/${model}.safetensors`);
    expect(await limn.result(() => limn.button(model).click())).toMatchObject({ model });
    expect(dice(await limn.mask(), await commandMask(skin, "--model", model, "--task", "skin"))).toBeGreaterThanOrEqual(
      0.995,
    );
  }
  await limn.button("Model card").click();
  await expect(limn.dialog).toContainText("reduced configuration");
  await expect(limn.fact("Mean Dice")).toContainText(/0\.8\d\d on isic2017 \(test, 600 cases\)/);
});

test("a model that cannot guess asks for the task", async ({ limn }) => {
  await limn.visit("?model=citnet-t");
  await limn.pick(breast);
  await expect(limn.status).toContainText("Choose above what citnet-t should outline");
  await limn.result(() => limn.button("Breast mass").click());
  expect(
    dice(await limn.mask(), await commandMask(breast, "--model", "citnet-t", "--task", "breast")),
  ).toBeGreaterThanOrEqual(0.995);
});

test("a run that never ends leaves the page usable, and can be stopped and begun again", async ({ limn, page }) => {
  await limn.visit("?model=citnet-t&task=skin");
  await limn.open(skin);
  const before = await limn.mask();
  await limn.hangEngine();
  await limn.button("Outline again").click();
  await expect(limn.status).toContainText("Outlining…");
  await limn.button("Hide mask").click();
  await expect(limn.button("Hide mask")).toHaveAttribute("aria-pressed", "true");
  await page.keyboard.press("Escape");
  await expect(limn.status).toContainText("Stopped.");
  expect(dice(await limn.mask(), before)).toBe(1);

  expect(await limn.result(() => limn.button("Outline it").click())).toMatchObject({ model: "citnet-t" });
  await limn.hangEngine();
  await limn.button("Outline again").click();
  await limn.button("Stop").click();
  await expect(limn.status).toContainText("Stopped.");
});

test("a hippocampus is outlined in 3D as the command does it, is edited in each plane, and outlasts a reload", async ({
  limn,
  page,
}) => {
  const volume = async () => readVolume((await limn.export("NIfTI")).bytes);
  await limn.visit();
  await limn.pick(hippocampus);
  await expect(limn.status).toContainText("Not a supported kind");
  expect(await limn.result(() => limn.button("Hippocampus").click())).toMatchObject({ model: "nnformer" });
  await expect(limn.status).toContainText("Hippocampus: outlined");
  await expect(limn.labelNames()).resolves.toEqual(["Anterior hippocampus", "Posterior hippocampus"]);
  const outlined = await volume();
  expect(outlined.values).toEqual([0, 1, 2]);
  expect(dice(outlined, commandVolume(hippocampus, "--task", "hippocampus"))).toBeGreaterThanOrEqual(0.995);

  await limn.saved();
  await limn.visit();
  await limn.shown();
  await limn.settled();
  expect(await volume()).toMatchObject({ data: outlined.data });

  let { area } = outlined;
  for (const plane of ["Coronal", "Sagittal", "Axial"]) {
    await limn.button(plane).click();
    await limn.settled();
    const slice = await limn.mask();
    expect(slice.area).toBeGreaterThan(0);
    await limn.paint(slice, [1, 1], [slice.width - 2, 1]);
    const edited = await volume();
    expect(edited.area).toBeGreaterThan(area);
    area = edited.area;
  }
  await limn.result(() => limn.button("Hippocampus").click());
  await expect(limn.alert).toContainText("Undo brings it back");
  expect(await volume()).toMatchObject({ data: outlined.data });
  await page.keyboard.press("Control+z");
  expect(await volume()).toMatchObject({ area });
});

test("a model for volumes says that a photograph is none, and the others' tasks are a click away", async ({ limn }) => {
  await limn.visit("?task=hippocampus");
  await limn.pick(skin);
  await expect(limn.status).toContainText("the model nnformer is for volumes, and this is not one");
  expect(await limn.result(() => limn.button("Skin lesion").click())).toMatchObject({ model: "limn" });
});

test("models are compared with each other and with a reference, and any result can be taken", async ({
  limn,
  page,
}) => {
  const models = ["limn", "unext", "citnet-t", "transunet", "segtran"];
  const masks = await Promise.all(models.map((model) => commandMask(skin, "--model", model, "--task", "skin")));
  const truth = await readMask(truthOf(skin));
  await limn.visit("?task=skin");
  await limn.open(skin);
  await limn.pick(named("ISIC_0000000_segmentation.png", readFileSync(truthOf(skin))));
  await expect(limn.status).toContainText("Mask from a file");
  await limn.showModels();
  await limn.button("Compare models").click();
  const tile = (model) => limn.dialog.getByRole("listitem", { name: model, exact: true });
  const fact = (model, name) => tile(model).locator(`dt:text-is("${name}") + dd`);
  await expect(limn.button("Use this mask")).toHaveCount(models.length);
  for (const [place, model] of models.entries()) {
    const others = masks.filter((_, other) => other !== place).map((mask) => dice(mask, masks[place]));
    expect(Number(await fact(model, "Agreement").textContent())).toBeCloseTo(
      others.reduce((a, b) => a + b) / others.length,
      2,
    );
    expect(Number(await fact(model, "Reference Dice").textContent())).toBeCloseTo(dice(masks[place], truth), 2);
    await expect(fact(model, "Size")).toHaveText(/^\d\.\d MB$/);
    await expect(fact(model, "Time")).toHaveText(/^\d+ ms on the CPU$/);
  }
  const drawn = () =>
    limn.dialog
      .locator("canvas")
      .evaluateAll(
        (all) =>
          all.filter(
            (canvas) =>
              canvas.width &&
              canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean),
          ).length,
      );
  await expect.poll(drawn).toBe(3 * models.length);
  await limn.button("Overlaid").click();
  await limn.dialog.getByRole("checkbox", { name: "unext" }).uncheck();
  await expect.poll(drawn).toBe(2 + models.length - 1);

  await tile("segtran").getByRole("button", { name: "Use this mask" }).click();
  await expect(limn.dialog).toBeHidden();
  expect(dice(await limn.mask(), masks[4])).toBeGreaterThanOrEqual(0.995);
  await page.keyboard.press("Control+z");
  expect(dice(await limn.mask(), truth)).toBe(1);
  await page.keyboard.press("Control+y");
  await limn.saved();
  await limn.visit();
  await limn.shown();
  await limn.settled();
  const taken = await limn.mask();
  expect(dice(taken, masks[4])).toBeGreaterThanOrEqual(0.995);
  await limn.result(() => limn.drag(taken, [[8, 8]]));
  expect((await limn.mask()).at(8, 8)).toBe(255);
});
