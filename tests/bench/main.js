// Prints the tables of docs/performance.md. Name parts to run only those: `node tests/bench/main.js engines`.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { launchOptions } from "../support/browser.js";
import { playCines } from "./cine.js";
import { editPhotographs } from "./editing.js";
import { endure } from "./endurance.js";
import { compareEngines, compareWebGpu } from "./engines.js";
import { timeFeatures } from "./features.js";
import { timeModels } from "./models.js";
import { compareNatively } from "./native.js";
import { outlineOnCores, outlineThousand } from "./worklist.js";

const parts = {
  engines: compareEngines,
  webgpu: compareWebGpu,
  native: compareNatively,
  models: timeModels,
  editing: editPhotographs,
  worklist: outlineThousand,
  cores: outlineOnCores,
  cine: playCines,
  features: timeFeatures,
  endurance: endure,
};
const scratch = mkdtempSync(join(tmpdir(), "limn-bench-"));
const browser = await chromium.launch(launchOptions({ webgpu: true }));
console.log(
  `Chromium ${browser.version()} on ${cpus().length} cores of ${cpus()[0].model}; WebGPU on a software adapter`,
);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts))
  await parts[name](browser, scratch);
rmSync(scratch, { recursive: true });
await browser.close();
