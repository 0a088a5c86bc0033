// Both engines, the hand-over between them, and each way that WebGPU can let the page down.
import { launchOptions } from "./support/browser.js";
import { breast, hippocampus, skin } from "./support/data.js";
import { commandMask, commandVolume, dice, readVolume } from "./support/masks.js";
import { expect, needsData, test } from "./support/test.js";

needsData();
test.use({ launchOptions: launchOptions({ webgpu: true }) });

async function expectRightMask(limn, image, ...options) {
  expect(dice(await limn.mask(), await commandMask(image, ...options))).toBeGreaterThanOrEqual(0.995);
  await expect(limn.alert).toBeHidden();
}

const expectReport = (page, text) =>
  expect(page.locator("dt:text-is('WebGPU') + dd")).toContainText(text, { timeout: 240_000 });
const downloadedWebGpu = (site) => site.requests.some(({ path }) => path.startsWith("engine-webgpu"));
const passAsHardware = (page) =>
  page.addInitScript(() => Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { get: () => false }));

test("forced, WebGPU outlines and takes clicks; when its device is lost mid-run, the CPU carries on", async ({
  limn,
  page,
  site,
}) => {
  await limn.visit("?engine=webgpu");
  expect(await limn.open(skin)).toMatchObject({ engine: "webgpu", model: "limn" });
  await expectRightMask(limn, skin);
  const size = await limn.mask();
  expect(await limn.result(() => limn.drag(size, [[20, 150]]))).toMatchObject({ engine: "webgpu" });
  await expectRightMask(limn, skin, "--click", "20,150,+");

  const gpu = await limn.worker("engine-webgpu");
  await gpu.evaluate(() => {
    const { createBindGroup } = GPUDevice.prototype;
    let calls = 0;
    GPUDevice.prototype.createBindGroup = function (descriptor) {
      if (++calls === 5) this.destroy();
      return createBindGroup.call(this, descriptor);
    };
  });
  expect(await limn.result(() => limn.drag(size, [[150, 70]], "right"))).toMatchObject({ engine: "cpu" });
  await expectRightMask(limn, skin, "--click", "20,150,+", "--click", "150,70,-");
  await expectReport(page, "stopped after a fault");
  // The GPU's worker may panic on its way out.
  site.crashes.length = 0;
});

for (const [model, task, image, tag] of [
  ["unext", "breast", breast],
  ["transunet", "skin", skin],
  ["citnet-t", "breast", breast, "@slow"],
  ["segtran", "skin", skin, "@slow"],
]) {
  test(`forced, WebGPU runs ${model} too`, { tag }, async ({ limn }) => {
    await limn.visit(`?engine=webgpu&model=${model}&task=${task}`);
    expect(await limn.open(image)).toMatchObject({ engine: "webgpu", model });
    await expectRightMask(limn, image, "--model", model, "--task", task);
  });
}

test("forced, WebGPU runs nnformer too", { tag: "@slow" }, async ({ limn }) => {
  await limn.visit("?engine=webgpu&task=hippocampus");
  expect(await limn.open(hippocampus)).toMatchObject({ engine: "webgpu", model: "nnformer" });
  const volume = readVolume((await limn.export("NIfTI")).bytes);
  expect(dice(volume, commandVolume(hippocampus, "--model", "nnformer"))).toBeGreaterThanOrEqual(0.995);
});

test("forced, the CPU runs and WebGPU is not even downloaded", async ({ limn, page, site }) => {
  await passAsHardware(page);
  await limn.visit("?engine=cpu");
  expect(await limn.open(skin)).toMatchObject({ engine: "cpu" });
  await expectRightMask(limn, skin);
  expect(downloadedWebGpu(site)).toBe(false);
});

test("the CPU gives the first mask, and a faster WebGPU takes over", async ({ limn, page, site }) => {
  await passAsHardware(page);
  // The CPU's clock races, so that even a software adapter beats it.
  limn.prepareWorker("engine-cpu", () => {
    const now = performance.now.bind(performance);
    performance.now = () => now() * 10_000;
  });
  const release = site.hold("engine-webgpu_bg.wasm");
  await limn.visit();
  expect(await limn.open(skin)).toMatchObject({ engine: "cpu" });
  release();
  await expectReport(page, "in use");
  const size = await limn.mask();
  expect(await limn.result(() => limn.drag(size, [[20, 150]]))).toMatchObject({ engine: "webgpu" });
  await expectRightMask(limn, skin, "--click", "20,150,+");
});

test("the page times each engine on this device", async ({ limn, page }) => {
  await limn.visit();
  await page.getByText("Synthetic mole").click();
  await limn.showModels();
  await limn.button("Benchmark this device").click();
  await expect(limn.fact("CPU, one core")).toHaveText(/^[\d.]+ ms, and [\d.]+ a click$/, { timeout: 240_000 });
  await expect(page.locator("dt:has-text('WebGPU (') + dd")).toHaveText(/^[\d.]+ ms/);
});

test("a slower WebGPU does not take over", async ({ limn, page }) => {
  await passAsHardware(page);
  limn.prepareWorker("engine-cpu", () => (performance.now = () => 0));
  await limn.visit();
  await expectReport(page, "slower than the CPU");
  expect(await limn.open(skin)).toMatchObject({ engine: "cpu" });
});

test("a software adapter is passed over without a download", async ({ limn, page, site }) => {
  await limn.visit();
  await expectReport(page, "only emulated");
  expect(downloadedWebGpu(site)).toBe(false);
});

for (const [fault, cause] of [
  ["no WebGPU", () => delete Navigator.prototype.gpu],
  ["no adapter", () => (GPU.prototype.requestAdapter = async () => null)],
]) {
  test(`with ${fault}, the CPU runs and no error shows`, async ({ limn, page }) => {
    await page.addInitScript(cause);
    await limn.visit("?engine=webgpu");
    expect(await limn.open(skin)).toMatchObject({ engine: "cpu" });
    await expectRightMask(limn, skin);
  });
}

for (const [fault, cause] of [
  [
    "a rejected shader",
    () => {
      const { createShaderModule } = GPUDevice.prototype;
      let calls = 0;
      GPUDevice.prototype.createShaderModule = function (descriptor) {
        return createShaderModule.call(this, ++calls === 3 ? { code: "not a shader" } : descriptor);
      };
    },
  ],
  [
    "stale output with no error at all",
    () => {
      const { getMappedRange } = GPUBuffer.prototype;
      const firsts = new Map();
      GPUBuffer.prototype.getMappedRange = function (...range) {
        const mapped = getMappedRange.apply(this, range);
        if (!(this.usage & GPUBufferUsage.MAP_READ)) return mapped;
        if (!firsts.has(mapped.byteLength)) firsts.set(mapped.byteLength, mapped.slice(0));
        return firsts.get(mapped.byteLength).slice(0);
      };
    },
  ],
]) {
  test(`after ${fault}, the right mask comes from the CPU`, async ({ limn, page, site }) => {
    limn.prepareWorker("engine-webgpu", cause);
    await limn.visit("?engine=webgpu");
    expect(await limn.open(skin)).toMatchObject({ engine: "cpu" });
    await expectRightMask(limn, skin);
    await expectReport(page, "failed its self-test");
    site.crashes.length = 0;
  });
}
