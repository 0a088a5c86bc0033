import { readFileSync } from "node:fs";
import { Limn } from "../support/limn.js";
import { serve } from "../support/site.js";

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
export const median = (values) => quantile(values, 0.5);

export async function repeat(count, measure) {
  const results = [];
  for (let round = 0; round < count; round++) results.push(await measure(round));
  return results;
}

/** Prints rows of equal keys as a Markdown table. */
export function table(rows) {
  const cell = (value) => (typeof value === "number" ? value.toFixed(value < 20 ? 1 : 0) : value);
  const lines = [
    Object.keys(rows[0]),
    Object.keys(rows[0]).map(() => "---"),
    ...rows.map((row) => Object.values(row).map(cell)),
  ];
  console.log(`\n${lines.map((line) => `| ${line.join(" | ")} |`).join("\n")}`);
}

/** The megabytes that the largest tab holds, with its workers and bitmaps but without the browser's own code. */
export async function tabMemory(browser) {
  if (process.platform !== "linux") return "measured on Linux only";
  const session = await browser.newBrowserCDPSession();
  const tabs = (await session.send("SystemInfo.getProcessInfo")).processInfo.filter(({ type }) => type === "renderer");
  await session.detach();
  const held = ({ id }) => [...readFileSync(`/proc/${id}/status`, "utf8").matchAll(/^Rss(?:Anon|Shmem):\s*(\d+)/gm)];
  return Math.max(...tabs.map((tab) => held(tab).reduce((sum, [, kibibytes]) => sum + (kibibytes * 1024) / 1e6, 0)));
}

/** Notes the page's long tasks from now on. */
export const watchTasks = (page) =>
  page.evaluate(() => {
    window.longest = 0;
    const note = (all) =>
      all.getEntries().forEach(({ duration }) => (window.longest = Math.max(window.longest, duration)));
    new PerformanceObserver(note).observe({ type: "longtask" });
  });

/** Browsers report only tasks of 50 ms or more, so 0 means that there was none. */
export const longestTask = (page) => page.evaluate(() => window.longest);

/** A page whose model has loaded, and which has run nothing. */
export async function withPage(browser, work) {
  const [site, page] = [
    await serve(),
    await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" }),
  ];
  const limn = new Limn(page, site);
  await limn.visit("?engine=cpu");
  await page.waitForLoadState("networkidle");
  const result = await work(limn, page);
  await page.close();
  site.close();
  return result;
}
