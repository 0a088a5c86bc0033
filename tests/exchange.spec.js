// Masks in from other tools, and results out to them. The formats' own tests cover each in depth.
import { readFileSync } from "node:fs";
import { unzipSync, zipSync } from "fflate";
import { breast, named, otherSkin, sample, series, skin, truthOf } from "./support/data.js";
import { PATIENT, sliding, ultrasound } from "./support/dicom.js";
import { command, dice, readMask, unpack } from "./support/masks.js";
import { expect, needsData, test } from "./support/test.js";

needsData();

const truth = (image) => readMask(readFileSync(truthOf(image)));

test("masks come in beside their images, to correct or to compare with the model's", async ({ limn, page }) => {
  const files = {
    "set/images/a.jpg": readFileSync(skin),
    "set/images/b.jpg": readFileSync(otherSkin),
    "set/images/c.jpg": readFileSync(breast),
    "set/masks/a.png": readFileSync(truthOf(skin)),
    "set/masks/b_segmentation.png": readFileSync(truthOf(otherSkin)),
    "set/index.csv": Buffer.from("id\na\nb\n"),
  };
  await limn.visit();
  await limn.pick(named("set.zip", zipSync(files)));
  await expect(limn.cases.getByRole("listitem")).toHaveText([
    /a.jpg\s*Imported/,
    /b.jpg\s*Imported/,
    /c.jpg\s*(Suggested|Doubtful)/,
  ]);
  await expect(limn.alert).toBeHidden();
  expect(dice(await limn.mask(), await truth(skin))).toBe(1);

  await limn.result(() => limn.button("Try the model").click());
  const [own, reference] = [await limn.mask(), await truth(skin)];
  await expect(limn.fact("Dice")).toHaveText(dice(own, reference).toFixed(3));
  const differing = own.data.findIndex((value, index) => value > 0 !== reference.data[index] > 0);
  const place = await limn.place(own, differing % own.width, Math.floor(differing / own.width));
  expect((await limn.colourAt(2, place))[3]).toBeGreaterThan(0);
  await limn.button("Use reference").click();
  await expect(limn.fact("Dice")).toHaveText("1.000");
  await page.keyboard.press("PageDown");
  expect(dice(await limn.mask(), await truth(otherSkin))).toBe(1);
});

test("a mask that comes later replaces no work, and one of another size is refused", async ({ limn, page }) => {
  await limn.visit();
  await limn.open(named("mole.jpg", readFileSync(skin)));
  await limn.paint(await limn.mask(), [10, 10]);
  await limn.pick(named("mole_mask.png", readFileSync(truthOf(skin))));
  await expect(limn.alert).toContainText("already had a mask, which was kept");
  expect((await limn.mask()).at(10, 10)).toBe(255);
  expect(await limn.figure("Dice")).toBeGreaterThan(0.7);

  await page.getByText("This case", { exact: true }).click();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), limn.button("Open a mask").click()]);
  await chooser.setFiles(truthOf(breast));
  await expect(limn.alert).toContainText("could not be laid on mole.jpg");
});

test("a photograph with a mask's name is not lost", async ({ limn }) => {
  await limn.visit();
  await limn.open([named("arm.jpg", readFileSync(skin)), named("arm_lesion.jpg", readFileSync(otherSkin))]);
  await expect(limn.cases.getByRole("listitem")).toHaveText([
    /arm.jpg\s*(Suggested|Doubtful)/,
    /arm_lesion.jpg\s*(Suggested|Doubtful)/,
  ]);
});

test("a DICOM SEG lies on its series, and overlapping segments are the user's choice", async ({ limn, page }) => {
  await limn.visit();
  await limn.pick([sample("dicom/seg_liver.dcm"), ...series]);
  await expect(page.getByLabel("Name of label 1")).toHaveValue("Liver");
  expect((await limn.mask()).area).toBe(35645);

  await limn.pick(sample("dicom/seg_overlapping.dcm"));
  const dialog = page.getByRole("dialog", { name: "Segments overlap" });
  await dialog.getByLabel("ORANGE").check();
  await expect(dialog.getByLabel("GREEN")).toBeDisabled();
  await limn.button("Import").click();
  await expect(limn.fact("Dice")).not.toHaveText("1.000");
  await limn.button("Use reference").click();
  expect((await limn.mask()).area).toBe(11888);
});

test("a painted frame comes back on that frame, and only SEG and the project name the patient", async ({
  limn,
  page,
}) => {
  const size = { width: 400, height: 320 };
  const loop = await ultrasound("loop.dcm", await sliding(breast, size, 5, 2));
  await limn.visit("?task=breast");
  await limn.open(loop);
  await page.keyboard.press("Delete");
  await limn.turnTo(2);
  await limn.paint(size, [50, 60], [120, 60]);
  const [painted, exports] = [await limn.mask(), {}];
  const plain = [
    "Report",
    "Measurements",
    "Lesions",
    "Overlay picture",
    "Masks",
    "COCO",
    "LabelMe",
    "YOLO",
    "NIfTI",
    "Data set",
  ];
  for (const format of [...plain, "DICOM SEG", "Project"]) {
    const { name, bytes } = (exports[format] = await limn.export(format));
    const contents = /\.(zip|limn)$/.test(name) ? Object.values(unzipSync(bytes)) : [bytes];
    expect(
      contents.some((file) => Buffer.from(file).includes(PATIENT)),
      format,
    ).toBe(!plain.includes(format));
  }
  await expect(limn.alert).toBeHidden();
  expect(String(exports.Measurements.bytes).match(/,corrected,/g)).toHaveLength(2);

  for (const format of ["DICOM SEG", "NIfTI", "COCO", "Masks"]) {
    await limn.erase();
    const { name, bytes } = exports[format];
    const members = name.endsWith(".zip") ? Object.entries(unzipSync(bytes)) : [[name, bytes]];
    const masks = members.filter(([path]) => format !== "COCO" || path.endsWith(".json"));
    await limn.pick([loop, ...masks.map(([path, file]) => named(path.split("/").at(-1), file))]);
    await expect(limn.status, format).toContainText("Mask from a file");
    await expect(page.getByText("2 / 5")).toBeVisible();
    expect(dice(await limn.mask(), painted), format).toBe(1);
  }
});

test("the exported data set is one that the command scores", async ({ limn }, info) => {
  await limn.visit();
  await limn.open([skin, otherSkin]);
  await limn.allOutlined();
  unpack((await limn.export("Data set")).bytes, info.outputPath());
  command("eval", info.outputPath("data-set"), "--task", "skin", "--csv", info.outputPath("scores.csv"));
  const [names, ...rows] = readFileSync(info.outputPath("scores.csv"), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  expect(rows.map((row) => Number(row[names.indexOf("dice")]) > 0.995)).toEqual([true, true]);
});
