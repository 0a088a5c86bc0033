// Each shipped model in the page and in the command.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hippocampus, skin } from "../support/data.js";
import { command } from "../support/masks.js";
import { dist } from "../support/site.js";
import { gzipped } from "./link.js";
import { longestTask, median, repeat, table, watchTasks, withPage } from "./measure.js";

export async function timeModels(browser) {
  const listings = JSON.parse(readFileSync(join(dist, "models/index.json")));
  const rows = [];
  for (const { name, file, tasks, volumes } of listings.filter((listing) => listing.tasks[0] !== "breast")) {
    const [input, task] = [volumes ? hippocampus : skin, tasks[0]];
    const timings = await withPage(browser, async (limn, page) => {
      await limn.visit(`?engine=cpu&model=${name}&task=${task}`);
      const first = await limn.open(input);
      await watchTasks(page);
      const later = await repeat(7, () => limn.result(() => limn.button("Outline again").click()));
      return {
        "First pass, ms": first.ms,
        "Later passes, ms": median(later.map(({ ms }) => ms)),
        "Longest task meanwhile, ms": (await longestTask(page)) || "under 50",
      };
    });
    const report = command(
      "eval",
      dirname(dirname(input)),
      "--split",
      "val",
      "--model",
      name,
      "--task",
      task,
      "--json",
    );
    rows.push({
      Model: name,
      "File, MB gzipped": (gzipped(join(dist, "models", file)).length / 1e6).toFixed(2),
      ...timings,
      "In the command, ms": JSON.parse(report).forward_ms,
    });
  }
  table(rows);
}
