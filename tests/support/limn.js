import { readFileSync } from "node:fs";
import { readMask } from "./masks.js";

/** Where on the screen the centre of a pixel is, while an image of this size fits the viewport's `box`. */
export function onScreen(box, { width, height, aspect = 1 }, x, y) {
  const scale = Math.min((box.width - 24) / width, (box.height - 24) / height / aspect);
  return [
    box.x + box.width / 2 + (x + 0.5 - width / 2) * scale,
    box.y + box.height / 2 + (y + 0.5 - height / 2) * scale * aspect,
  ];
}

/** The page, as a user works it. */
export class Limn {
  constructor(page, site) {
    this.page = page;
    this.site = site;
    this.viewport = page.getByRole("img", { name: "Image", exact: true });
    this.status = page.getByRole("status");
    this.alert = page.getByRole("alert");
    this.dialog = page.getByRole("dialog");
    this.cases = page.getByRole("navigation", { name: "Cases" });
  }

  async visit(query = "") {
    await this.page.goto(this.site.url + query);
    await this.page.getByLabel("Open files").waitFor();
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  pick(files) {
    return this.page.getByLabel("Open files").setInputFiles(files);
  }

  /** Does something, and gives the detail of the `limn:mask` mark that follows. */
  async result(action) {
    const before = await this.page.evaluate(() => performance.getEntriesByName("limn:mask").length);
    await action();
    const next = (index) => performance.getEntriesByName("limn:mask")[index]?.detail;
    return (await this.page.waitForFunction(next, before, { timeout: 240_000 })).jsonValue();
  }

  open(files) {
    return this.result(() => this.pick(files));
  }

  sample(name = "Synthetic mole") {
    return this.result(() => this.button(name).click());
  }

  /** Waits until a picture is on screen, with or without its mask. */
  async shown() {
    await this.button("Fit to window").and(this.page.locator(":enabled")).waitFor();
  }

  /** Waits until the picture in sight is the chosen frame's, and the model has done with it. */
  settled() {
    return this.viewport.and(this.page.locator("[aria-busy=false]")).waitFor();
  }

  async download(name) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.button(name).click()]);
    return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
  }

  /** Downloads one of the formats under “More exports”. */
  async export(name) {
    await this.button("More exports").click();
    return this.download(name);
  }

  /** The value beside a name in the side panel, as text. */
  fact(name) {
    return this.page.locator(`dt:text-is("${name}") + dd`);
  }

  async figure(name) {
    return parseFloat(await this.fact(name).last().textContent());
  }

  /** Counts from 1, as the page does. */
  async turnTo(frame) {
    await this.page.getByLabel("Frame", { exact: true }).fill(String(frame));
    await this.settled();
  }

  /** Presses one of the buttons that fill in many frames, and waits until that is done. */
  async fill(name) {
    await this.button(name).click();
    await this.button("Outline all").and(this.page.locator(":enabled")).waitFor();
  }

  allOutlined() {
    return this.cases.getByRole("progressbar").waitFor({ state: "hidden" });
  }

  /** Waits until the service worker has the page. */
  installed() {
    return this.page.waitForFunction(() => navigator.serviceWorker.controller);
  }

  async anotherTab() {
    const tab = new Limn(await this.page.context().newPage(), this.site);
    await tab.visit();
    return tab;
  }

  /** Clicks a button, and says yes if it asks. */
  async confirm(name, options) {
    const accept = (question) => question.accept();
    this.page.on("dialog", accept);
    await this.button(name)
      .click(options)
      .finally(() => this.page.off("dialog", accept));
  }

  async erase() {
    await Promise.all([this.page.waitForEvent("load"), this.confirm("Erase everything")]);
    await this.button("Choose files").waitFor();
  }

  async removeCase(options) {
    await this.page.getByText("This case", { exact: true }).evaluate((summary) => (summary.parentNode.open = true));
    await this.confirm("Remove this case", options);
  }

  async mask() {
    return readMask((await this.download("Export mask")).bytes);
  }

  async place(size, x, y) {
    return onScreen(await this.viewport.boundingBox(), size, x, y);
  }

  /** Presses the mouse on the first pixel, and drags it through the rest. */
  async drag(size, pixels, button = "left") {
    const [first, ...rest] = await Promise.all(pixels.map(([x, y]) => this.place(size, x, y)));
    await this.page.mouse.move(...first);
    await this.page.mouse.down({ button });
    for (const place of rest) await this.page.mouse.move(...place, { steps: 4 });
    await this.page.mouse.up({ button });
  }

  async paint(size, ...pixels) {
    await this.page.keyboard.press("b");
    await this.drag(size, pixels);
  }

  /** Red, green, blue and alpha of the picture (layer 0) or the mask (layer 1) at a place on the screen. */
  colourAt(layer, place) {
    return this.viewport
      .locator("canvas")
      .nth(layer)
      .evaluate((canvas, [x, y]) => {
        const { left, top } = canvas.getBoundingClientRect();
        return [
          ...canvas.getContext("2d").getImageData((x - left) * devicePixelRatio, (y - top) * devicePixelRatio, 1, 1)
            .data,
        ];
      }, place);
  }

  showModels() {
    return this.page.locator("summary", { hasText: "Model" }).click();
  }

  labelNames() {
    return this.page.locator(".labels input[type=text]").evaluateAll((inputs) => inputs.map((input) => input.value));
  }

  /** Waits the second within which anything is saved, and until the page would let itself be closed. */
  async saved() {
    await this.page.waitForTimeout(1000);
    await this.page.waitForFunction(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));
  }

  /** Makes the full CPU engine spin for ever on its next request. */
  async hangEngine() {
    const engine = await this.worker("engine-full");
    await engine.evaluate(() => {
      self.postMessage = () => {
        for (;;);
      };
    });
  }

  async worker(name) {
    // The latest first, since one that was stopped lingers for a while.
    for (const worker of this.page.workers().toReversed()) {
      if ((await worker.evaluate(() => self.name)) === name) return worker;
    }
    throw new Error(`there is no worker named ${name}`);
  }

  /**
   * Replaces the confidences of the engine's next outlines, since no image is doubtful to every set of weights. Under a
   * half is doubtful.
   */
  async dictateConfidences(confidences) {
    const engine = await this.worker("engine-cpu");
    await engine.evaluate((queue) => {
      const post = postMessage;
      self.postMessage = ([bytes]) => {
        // In postcard's layout, these follow Ok, the task's length and letters, and the finding's variant.
        const next = queue.shift();
        if (next) bytes.set([...new Uint8Array(Float32Array.of(next).buffer), Number(next < 0.5)], 3 + bytes[1]);
        post([bytes]);
      };
    }, confidences);
  }

  /** Runs `code` in a worker before its module loads. */
  prepareWorker(name, code) {
    this.site.rewrite("worker.js", (source) => `if (self.name === "${name}") (${code})();\n${source}`);
  }
}
