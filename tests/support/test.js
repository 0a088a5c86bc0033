import { test as base, expect } from "@playwright/test";
import { shared } from "./data.js";
import { Limn } from "./limn.js";
import { serve } from "./site.js";

export { expect };

/** The size of the synthetic samples. */
export const SAMPLE = { width: 960, height: 720 };

export const test = base.extend({
  /** Every test also checks that nothing left the site, that nothing was sent to it, and that nothing crashed. */
  site: async ({ context }, use) => {
    const [site, strays, crashes] = [await serve(), [], []];
    context.on("request", (request) => {
      const url = request.url();
      if (!/^(blob|data):/.test(url) && !url.startsWith(site.url)) strays.push(url);
    });
    context.on("console", (message) => {
      if (/panicked at|Content Security Policy/.test(message.text())) crashes.push(message.text());
    });
    site.crashes = crashes;
    await use(site);
    site.close();
    expect(strays).toEqual([]);
    expect(site.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    expect(crashes).toEqual([]);
  },
  limn: async ({ page, site }, use) => {
    await use(new Limn(page, site));
  },
});

/** With a profile on disk. Other tests have a private window, which installs nothing and frees no storage. */
export const testWithProfile = test.extend({
  context: async ({ playwright, launchOptions, viewport, serviceWorkers }, use, info) => {
    const options = { ...launchOptions, viewport, serviceWorkers };
    const context = await playwright.chromium.launchPersistentContext(info.outputPath("profile"), options);
    await use(context);
    await context.close();
  },
});

export function needsData() {
  test.skip(!shared, "LIMN_TEST_DATA is not set");
}
