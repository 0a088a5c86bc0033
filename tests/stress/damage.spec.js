// Cut and corrupted copies of every format. Each must open or give a message, in time, and leave the page working.
import { readFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { unzipSync } from "fflate";
import { launchOptions } from "../support/browser.js";
import { breast, named, sample, shared } from "../support/data.js";
import { sliding, ultrasound } from "../support/dicom.js";
import { seeded } from "../support/random.js";
import { root } from "../support/site.js";
import { expect, needsData, test } from "../support/test.js";

needsData();
// No module may grow past 1.5 GB, in pages of 64 KiB.
const options = launchOptions();
test.use({ launchOptions: { ...options, args: [...options.args, "--js-flags=--wasm-max-mem-pages=24576"] } });

const SECONDS = 30;
const random = seeded(9);
const tally = { opened: 0, "gave a message": 0 };

function* damaged({ name, buffer }, flipped) {
  for (const length of [random(Math.min(buffer.length, 400)), random(buffer.length)]) {
    yield named(`cut at ${length} ${name}`, buffer.subarray(0, length));
  }
  for (let round = 0; round < flipped; round++) {
    // Most of what a parser trusts is near the start or the end.
    const [bytes, reach] = [Buffer.from(buffer), Math.min(buffer.length, 2500)];
    const place = [() => random(reach), () => bytes.length - 1 - random(reach), () => random(bytes.length)][round % 3];
    for (let flips = 1 + random(4); flips > 0; flips--) bytes[place()] ^= 1 << random(8);
    yield named(`flipped ${round} ${name}`, bytes);
  }
}

const read = (path) => named(basename(path), readFileSync(path));

/** Gives the file to an empty page, after its `image` if it is a mask, and empties the page again. */
async function expectAnswer(limn, file, image) {
  const { page, alert, dialog, status, viewport } = limn;
  await limn.pick(image ? [image, file] : file);
  const opened = image ? status.getByText("Mask from a file") : viewport.and(page.locator("[aria-busy=false]"));
  const answer = alert
    .locator("p", { hasNotText: /^Reading / })
    .or(dialog)
    .or(opened);
  await expect(answer.filter({ visible: true }).first(), file.name).toBeVisible({ timeout: SECONDS * 1000 });
  // A crash is survived, but its message would not name the cause.
  expect.soft((await alert.allTextContents()).join(), file.name).not.toContain("a part of the page stopped");
  tally[(await opened.isVisible()) || (await dialog.isVisible()) ? "opened" : "gave a message"]++;
  if (await dialog.isVisible()) await page.keyboard.press("Escape");
  await expect(async () => {
    if (!(await limn.button("Choose files").isVisible())) await limn.removeCase({ timeout: 1000 });
    await expect(limn.button("Choose files")).toBeVisible({ timeout: 100 });
  }).toPass({ intervals: [0], timeout: SECONDS * 1000 });
  if (await alert.isVisible()) await limn.button("Dismiss").click();
}

test.beforeEach(({ limn }) => limn.visit("?task=breast"));
test.afterAll(() => console.log(tally));
test.afterEach(async ({ limn }) => {
  await limn.sample("Synthetic breast scan");
  expect((await limn.mask()).width).toBeGreaterThan(0);
});

for (const kind of ["photo", "dicom", "nifti"]) {
  test(`damaged ${kind} files`, async ({ limn }) => {
    const entries = readdirSync(sample(kind), { withFileTypes: true, recursive: true });
    for (const { parentPath, name } of entries.filter((entry) => entry.isFile())) {
      for (const file of damaged(read(join(parentPath, name)), 4)) await expectAnswer(limn, file);
    }
  });
}

test("damaged clips", async ({ limn }) => {
  for (const name of ["steps.mp4", "steps.webm"]) {
    for (const file of damaged(read(join(root, "tests/clips", name)), 100)) await expectAnswer(limn, file);
  }
});

test("damaged masks, projects and zips", async ({ limn }) => {
  const image = await ultrasound("scan.dcm", await sliding(breast, { width: 400, height: 320 }, 1, 0));
  await limn.open(image);
  const exported = {};
  for (const format of ["Masks", "NIfTI", "DICOM SEG", "COCO", "Project", "Data set"]) {
    const { name, bytes } = await limn.export(format);
    exported[format] = named(name, bytes);
  }
  await limn.removeCase();
  const { Project: project, "Data set": zip, COCO: coco, ...masks } = exported;
  for (const whole of [project, zip, coco]) {
    for (const file of damaged(whole, 30)) await expectAnswer(limn, file);
  }
  const json = named("annotations.json", unzipSync(coco.buffer)["coco/annotations.json"]);
  for (const whole of [...Object.values(masks), json]) {
    for (const file of damaged(whole, 30)) await expectAnswer(limn, { ...file, name: whole.name }, image);
  }
});

test("damaged models and checkpoints", async ({ limn }) => {
  for (const path of [join(root, "public/models/limn.safetensors"), join(shared, "checkpoints/unext_skin.pth")]) {
    for (const file of damaged(read(path), 30)) await expectAnswer(limn, file);
  }
  await limn.visit();
});
