// Whether memory stays flat through a long day's work.
import { skin } from "../support/data.js";
import { seeded } from "../support/random.js";
import { repeat, tabMemory, table, withPage } from "./measure.js";

const STAGES = 5;

/** Runs in the page, as input from outside would take an hour. */
async function editAtRandom(count) {
  const viewport = document.querySelector(".viewport");
  const { left, top, width, height } = viewport.getBoundingClientRect();
  const press = (key, held) => dispatchEvent(new KeyboardEvent("keydown", { key, ...held }));
  const any = (choices) => choices[window.random(choices.length)];
  for (let edit = 0; edit < count; edit++) {
    const kind = window.random(10);
    if (kind < 7) {
      press(any("bbelodf"));
      const shiftKey = window.random(3) === 0;
      for (const type of ["pointerdown", "pointermove", "pointermove", "pointermove", "pointerup"]) {
        const [clientX, clientY] = [left + window.random(width), top + window.random(height)];
        const buttons = Number(type !== "pointerup");
        viewport.dispatchEvent(new PointerEvent(type, { clientX, clientY, buttons, shiftKey, bubbles: true }));
      }
    } else if (kind < 9) {
      press(any("sgfk"), { shiftKey: true });
    } else {
      press(any("zzy"), { ctrlKey: true });
    }
    await new Promise((resolve) => setTimeout(resolve));
  }
}

async function outlineAgain(count) {
  const button = [...document.querySelectorAll("button")].find(({ textContent }) => textContent === "Outline again");
  for (let run = 0; run < count; run++) {
    await new Promise((resolve) => {
      new PerformanceObserver((_, observer) => resolve(observer.disconnect())).observe({ type: "mark" });
      button.click();
    });
  }
}

export async function endure(browser) {
  const rows = [];
  for (const [name, work, count] of [
    ["1,000 outlines", outlineAgain, 1000],
    ["10,000 random edits", editAtRandom, 10_000],
  ]) {
    const memory = await withPage(browser, async (limn, page) => {
      await limn.open(skin);
      await page.evaluate(`window.random = (${seeded})(9)`);
      return repeat(STAGES, async (stage) => {
        await page.evaluate(work, count / STAGES);
        await limn.saved();
        return [`After ${(100 * (stage + 1)) / STAGES}%`, await tabMemory(browser)];
      });
    });
    rows.push({ "Tab's memory, MB": name, ...Object.fromEntries(memory) });
  }
  table(rows);
}
