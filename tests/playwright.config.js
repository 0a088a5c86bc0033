import { defineConfig } from "@playwright/test";
import { launchOptions } from "./support/browser.js";

export default defineConfig({
  testMatch: "*.spec.js",
  outputDir: "../test-results",
  reporter: "list",
  forbidOnly: true,
  // One browser already keeps two cores busy.
  workers: 1,
  // These only end a test that hangs. Speed is the benchmark's concern.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  projects: [
    { name: "checks", testIgnore: "stress/*", grepInvert: /@slow/ },
    // These take long: the larger networks on a software adapter, and all in stress/.
    { name: "stress", grep: /@slow|stress\//, timeout: 3_600_000 },
  ],
  use: {
    launchOptions: launchOptions(),
    viewport: { width: 1440, height: 900 },
    serviceWorkers: "block",
    actionTimeout: 60_000,
  },
});
