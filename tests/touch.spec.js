// Fingers and pens, sent as the browser's own input events.
import sharp from "sharp";
import { dice } from "./support/masks.js";
import { SAMPLE, expect, test } from "./support/test.js";

for (const deviceScaleFactor of [2, 1.25]) {
  test.describe(`on a tablet at pixel ratio ${deviceScaleFactor}`, () => {
    test.use({ viewport: { width: 820, height: 1180 }, hasTouch: true, isMobile: true, deviceScaleFactor });

    test("a second finger withdraws the stroke and pinches; then a tap lands under the finger", async ({
      limn,
      page,
      context,
    }) => {
      await limn.visit();
      await limn.sample();
      const [automatic, input] = [await limn.mask(), await context.newCDPSession(page)];
      const touch = (type, ...places) =>
        input.send("Input.dispatchTouchEvent", { type, touchPoints: places.map(([x, y], id) => ({ x, y, id })) });
      await limn.button("Brush").tap();
      const [x, y] = await limn.place(SAMPLE, 150, 100);
      await touch("touchStart", [x - 40, y]);
      await touch("touchMove", [x, y]);
      await touch("touchStart", [x, y], [x + 100, y]);
      await touch("touchMove", [x, y], [x + 300, y]);
      await touch("touchEnd");
      expect(dice(await limn.mask(), automatic)).toBe(1);
      expect(await page.evaluate(() => [scrollX, scrollY, visualViewport.scale])).toEqual([0, 0, 1]);

      await page.touchscreen.tap(x, y);
      const mask = await limn.mask();
      expect([146, 154, 160, 140].map((across) => mask.at(across, 100))).toEqual([255, 255, 0, 0]);
      expect((await limn.colourAt(1, [x, y]))[3]).toBeGreaterThan(0);
    });
  });
}

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

  test("“Take a photograph” asks for the camera, and Open for files again afterwards", async ({ limn, page }) => {
    await limn.visit();
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), limn.button("Take a photograph").tap()]);
    await expect(page.getByLabel("Open files")).toHaveAttribute("capture", "environment");
    const buffer = await sharp({ create: { ...SAMPLE, channels: 3, background: "tan" } })
      .jpeg()
      .toBuffer();
    await limn.result(() => chooser.setFiles({ name: "image.jpg", mimeType: "image/jpeg", buffer }));
    expect(await limn.mask()).toMatchObject(SAMPLE);
    await expect(page.getByLabel("Open files")).not.toHaveAttribute("capture");
  });
});

test.describe("with a pen", () => {
  test.use({ hasTouch: true });

  test("the pen paints, and the palm beside it does not", async ({ limn, page, context }) => {
    await limn.visit();
    await limn.sample();
    await page.keyboard.press("b");
    const input = await context.newCDPSession(page);
    const pen = (type, [x, y]) =>
      input.send("Input.dispatchMouseEvent", {
        type,
        x,
        y,
        button: "left",
        buttons: 1,
        pointerType: "pen",
        force: 0.6,
      });
    const [x, y] = await limn.place(SAMPLE, 850, 650);
    await input.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x, y }] });
    await pen("mousePressed", await limn.place(SAMPLE, 50, 50));
    await pen("mouseMoved", await limn.place(SAMPLE, 150, 50));
    await pen("mouseReleased", await limn.place(SAMPLE, 150, 50));
    await input.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    const mask = await limn.mask();
    expect([mask.at(100, 50), mask.at(850, 650)]).toEqual([255, 0]);
  });
});
