// The browser dies with no warning, again and again, on one profile.
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { launchOptions } from "../support/browser.js";
import { named } from "../support/data.js";
import { Limn } from "../support/limn.js";
import { seeded } from "../support/random.js";
import { SAMPLE, expect, test } from "../support/test.js";

const [KILLS, SPACING, COLUMNS] = [200, 10, 94];
const dot = (index) => [index % COLUMNS, Math.floor(index / COLUMNS)].map((place) => SPACING * (place + 1));

async function launch(profile, site) {
  const options = { ...launchOptions(), viewport: { width: 1440, height: 900 }, serviceWorkers: "block" };
  const context = await chromium.launchPersistentContext(profile, options);
  const limn = new Limn(context.pages()[0], site);
  await limn.visit();
  return limn;
}

/** Gives the function that ends all of the browser's processes at once. */
async function killerOf({ page }) {
  const session = await page.context().browser().newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  // It leads a group of its own.
  return () => process.kill(-processInfo.find(({ type }) => type === "browser").id, "SIGKILL");
}

test(`killed at ${KILLS} random moments, the page opens with all but the last second's work`, async ({
  site,
}, info) => {
  const [profile, random, ages] = [info.outputPath("profile"), seeded(9), []];
  let limn = await launch(profile, site);
  await limn.sample();
  await limn.button("Clear").click();
  await limn.saved();
  let kept = 0;
  for (let round = 0; round < KILLS; round++) {
    const [kill, { page }, painted] = [await killerOf(limn), limn, []];
    const another = named(`${round}.png`, (await limn.download("Export mask")).bytes);
    await page.keyboard.press("b");
    await page.getByLabel("Size").fill("4");
    const edit = async (stop) => {
      for (let index = kept; performance.now() < stop; index++) {
        await limn.drag(SAMPLE, [dot(index)]);
        painted.push(performance.now());
        await sleep(random(150));
      }
      // Now and then it dies while a new image is being stored.
      await limn.pick(another);
    };
    const lifetime = 50 + random(2000);
    const editing = edit(round % 4 ? Infinity : performance.now() + lifetime - random(600)).catch(() => {});
    await sleep(lifetime);
    const killed = performance.now();
    kill();
    await editing;
    await page.context().close();

    limn = await launch(profile, site);
    await limn.settled();
    if (await limn.cases.isVisible()) {
      await limn.cases.getByRole("listitem").last().click();
      await limn.settled();
      await limn.removeCase();
      await limn.settled();
    }
    const mask = await limn.mask();
    await expect(limn.alert).toBeHidden();
    let present = 0;
    while (mask.at(...dot(present))) present++;
    expect(present, `round ${round}`).toBeGreaterThanOrEqual(kept);
    ages.push(killed - (painted[present - kept] ?? killed));
    expect(ages.at(-1), `round ${round}`).toBeLessThan(1000);
    kept = present;
  }
  await limn.page.context().close();
  console.log(`${kept} strokes were kept. The oldest that was lost was ${Math.max(...ages).toFixed(0)} ms old.`);
});
