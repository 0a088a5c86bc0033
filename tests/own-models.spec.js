// Models that the user brings: model files, and their authors' checkpoints.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeCheckpoint } from "./support/checkpoint.js";
import { hippocampus, named, otherSkin, shared, skin } from "./support/data.js";
import { command, commandMask, dice } from "./support/masks.js";
import { root } from "./support/site.js";
import { expect, needsData, test } from "./support/test.js";

needsData();
test.use({ serviceWorkers: "allow" });

const unext = join(shared ?? "", "checkpoints/unext_skin.pth");
const answer = (limn, title) => limn.dialog.getByLabel(title, { exact: true });
const withMemory = (page, gigabytes) =>
  page.addInitScript(
    (size) => Object.defineProperty(Navigator.prototype, "deviceMemory", { get: () => size }),
    gigabytes,
  );

test("a checkpoint is confirmed, gives the command's mask, works offline, and can be removed", async ({
  limn,
  page,
  site,
}, info) => {
  await limn.visit();
  await limn.open(skin);
  await limn.pick(unext);
  await expect(limn.dialog).toContainText("UNeXt, 1.5 million weights");
  await expect(answer(limn, "Channel order")).toHaveValue("BGR");
  await answer(limn, "Name").fill(" <b>=1+1</b> ");
  await answer(limn, "Task").fill("Skin");
  await answer(limn, "Mean").fill("0,485 0,456 0,406");
  await limn.button("Add the model").click();
  await expect(limn.dialog).toContainText("“Mean” needs 3 numbers, with a point before any decimals");
  await answer(limn, "Mean").fill("(0.485, 0.456,\u00a00.406)");
  expect(await limn.result(() => limn.button("Add the model").click())).toMatchObject({ model: "<b>=1+1</b>" });
  await expect(limn.alert).toContainText("The model <b>=1+1</b> is now in use. It stays on this device.");
  const imported = info.outputPath("imported");
  command("import", unext, "--task", "skin", "--out", imported);
  expect(dice(await limn.mask(), await commandMask(skin, "--model", imported))).toBeGreaterThanOrEqual(0.995);

  await limn.installed();
  site.close();
  await limn.visit(`?model=${encodeURIComponent("<b>=1+1</b>")}`);
  await limn.shown();
  await limn.settled();
  await limn.open(otherSkin);
  await limn.settled();
  expect(dice(await limn.mask(), await commandMask(otherSkin, "--model", imported))).toBeGreaterThanOrEqual(0.995);

  await limn.showModels();
  await limn.confirm("Remove this model");
  await expect(limn.button("<b>=1+1</b>")).toBeHidden();
  await limn.visit();
  await limn.showModels();
  await expect(page.getByRole("group", { name: "Model" }).getByRole("button")).toHaveCount(6);
});

test("a model file is known by its content, never takes a shipped model's place, and goes with everything else", async ({
  limn,
}) => {
  await limn.visit();
  await limn.pick(named("mine", readFileSync(join(root, "public/models/limn.safetensors"))));
  await expect(limn.alert).toContainText("The model limn 2 is now in use");
  expect(await limn.open(skin)).toMatchObject({ model: "limn 2" });
  const mask = await limn.mask();
  expect(await limn.result(() => limn.drag(mask, [[8, 8]]))).toMatchObject({ model: "limn 2" });

  await limn.erase();
  await limn.visit("?model=limn 2");
  await expect(limn.alert).toContainText("There is no model “limn 2”");
});

test("a full-size TransUNet runs, and its classes become labels that go with it", async ({ limn, page }, info) => {
  const organs = ["Aorta", "Gallbladder", "Left kidney", "Right kidney", "Liver", "Pancreas", "Spleen", "Stomach"];
  const checkpoint = writeCheckpoint(info.outputPath("epoch_149.pth"), "transunet");
  await withMemory(page, 8);
  await limn.visit();
  await limn.open(skin);
  await limn.pick(checkpoint);
  await expect(limn.dialog).toContainText("TransUNet, 105.3 million weights");
  await answer(limn, "Labels").fill(organs.slice(1).join("\n"));
  await limn.button("Add the model").click();
  await expect(limn.dialog).toContainText("“Labels” has 7 lines, and the network gives 8");
  await answer(limn, "Labels").fill(`${organs.join("\n")}\n\n`);
  expect(await limn.result(() => limn.button("Add the model").click())).toMatchObject({ model: "transunet 2" });
  expect(await limn.labelNames()).toEqual(organs);

  const [mask, imported] = [await limn.mask(), info.outputPath("imported")];
  command("import", checkpoint, "--task", "other", "--out", imported);
  const expected = await commandMask(skin, "--model", imported);
  [checkpoint, imported].forEach((path) => rmSync(path));
  expect(expected.values.length).toBeGreaterThan(2);
  expect(mask.data.filter((label, index) => label === expected.data[index]).length / mask.data.length).toBeGreaterThan(
    0.995,
  );

  await limn.showModels();
  await limn.result(() => limn.button("limn").click());
  expect(await limn.labelNames()).toEqual(["Region 1"]);
  expect(dice(await limn.mask(), await commandMask(skin))).toBeGreaterThanOrEqual(0.995);
});

test("Segtran's and nnFormer's checkpoints tell their own configurations", async ({ limn }, info) => {
  await limn.visit();
  await limn.open(skin);
  await limn.pick(writeCheckpoint(info.outputPath("iter_5000.pth"), "segtran_r34_small"));
  await expect(limn.dialog).toContainText("Segtran, 23.6 million weights");
  await answer(limn, "Input side").fill("96");
  expect(await limn.result(() => limn.button("Add the model").click())).toMatchObject({ model: "segtran 2" });

  const first = "model_down.patch_embed.proj1.conv1.weight";
  const oneSequence = (tensors) =>
    tensors.map((each) => (each.name === first ? { ...each, shape: [12, 1, 3, 3, 3] } : each));
  await limn.pick(writeCheckpoint(info.outputPath("two.model"), "nnformer_small"));
  await expect(limn.alert).toContainText("it takes 2 images of each voxel, and a case has one");
  await limn.open(hippocampus);
  await limn.pick(writeCheckpoint(info.outputPath("model_best.model"), "nnformer_small", oneSequence));
  await expect(answer(limn, "Crop")).toHaveValue("32, 64, 64");
  await answer(limn, "Crop").fill("32 × 64 × 96");
  expect(await limn.result(() => limn.button("Add the model").click())).toMatchObject({ model: "nnformer 2" });
  expect(await limn.labelNames()).toHaveLength(2);
});

test("a wrong or damaged file is refused by the first tensor that does not fit, and nothing is lost", async ({
  limn,
}, info) => {
  await limn.visit();
  await limn.open(skin);
  const before = await limn.mask();
  const changed = (change) => readFileSync(writeCheckpoint(info.outputPath("changed"), "unext_s", change));
  const narrower = (tensors) =>
    tensors.map((each) => (each.name.startsWith("dbn2.") ? { ...each, shape: [24] } : each));
  for (const [bytes, message] of [
    [
      changed((tensors) => tensors.filter(({ name }) => name !== "block2.0.mlp.fc1.bias")),
      "the tensor `block2.0.mlp.fc1.bias` is missing",
    ],
    [changed(narrower), "the tensor `dbn2.bias` has the shape [24], where the network needs [32]"],
    [changed().subarray(0, -1), "the tensor `final.bias` is damaged or cut off"],
    [readFileSync(unext).subarray(0, 3_000_000), "its archive is damaged or cut short"],
    [readFileSync(join(root, "model-crate/fixtures/pytorch/nested.pth")), "its first tensor is `0.bias`"],
    [readFileSync(skin), "not a PyTorch checkpoint"],
  ]) {
    await limn.pick(named("model.pth", bytes));
    await expect(limn.alert).toContainText(message);
  }
  expect(dice(await limn.mask(), before)).toBe(1);
});

test("a model that is too large for the device is refused", async ({ limn, page }, info) => {
  await withMemory(page, 0.03);
  await limn.visit();
  await limn.pick(unext);
  await expect(limn.alert).toContainText("it has 6 MB, and this device has room for a file of 5 MB");
  await limn.pick(join(root, "public/models/limn.safetensors"));
  await expect(limn.alert).toContainText("more than the 1 million weights that there is room for");
  await limn.pick(writeCheckpoint(info.outputPath("small.pth"), "unext_s"));
  await expect(limn.dialog).toContainText("UNeXt, 0.3 million weights");
});
