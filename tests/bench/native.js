// The command beside native ONNX Runtime, each on one thread. This is also where their masks are compared.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import sharp from "sharp";
import { skin, truthOf } from "../support/data.js";
import { command, commandMask, dice, readMask } from "../support/masks.js";
import { root } from "../support/site.js";
import { prepareModels } from "./entrants.js";
import { median, repeat, table } from "./measure.js";
import { SIDE, standardise } from "./peer-input.js";

const [ROUNDS, PASSES] = [5, 20];

/** It is too large to install for the tests, which have no use for it. */
function nativeRuntime() {
  const version = JSON.parse(readFileSync(join(root, "package.json"))).devDependencies["onnxruntime-web"];
  const prefix = join(root, "target/peer");
  const options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"];
  execFileSync("npm", ["install", "--prefix", prefix, ...options, `onnxruntime-node@${version}`]);
  return createRequire(join(prefix, "package.json"))("onnxruntime-node");
}

/** A data set of one picture, many times over, at the size that both sides take. */
async function copies(folder) {
  for (const [part, source] of Object.entries({ images: skin, masks: truthOf(skin) })) {
    mkdirSync(join(folder, part), { recursive: true });
    const first = join(folder, part, "0.png");
    await sharp(source)
      .resize(SIDE, SIDE, { fit: "fill", kernel: part === "masks" ? "nearest" : "linear" })
      .toFile(first);
    for (let copy = 1; copy < PASSES; copy++) cpSync(first, join(folder, part, `${copy}.png`));
  }
  return join(folder, "images/0.png");
}

async function maskOf({ data, dims }) {
  const levels = Uint8ClampedArray.from(data, (logit) => 128 + 16 * logit);
  const grid = sharp(levels, { raw: { width: dims[3], height: dims[2], channels: 1 } });
  const enlarged = await grid.resize(SIDE, SIDE, { kernel: "cubic" }).png().toBuffer();
  return readMask(await sharp(enlarged).threshold(128).png().toBuffer());
}

export async function compareNatively(_browser, scratch) {
  const [runtime, data, rows] = [nativeRuntime(), join(scratch, "copies"), []];
  const picture = await copies(data);
  const pixels = await sharp(picture).ensureAlpha().raw().toBuffer();
  for (const { model, file, graph } of prepareModels(join(scratch, "native"))) {
    const session = await runtime.InferenceSession.create(graph, { intraOpNumThreads: 1 });
    const input = { [session.inputNames[0]]: new runtime.Tensor(standardise(pixels, model), [1, 3, SIDE, SIDE]) };
    const options = ["--model", file, "--task", "skin"];
    const theirMask = await maskOf((await session.run(input))[session.outputNames[0]]);
    const agreement = dice(theirMask, await commandMask(picture, ...options));
    if (agreement < 0.98) throw new Error(`the peer's ${model} is another network: Dice ${agreement}`);

    const time = async () => {
      const started = performance.now();
      await session.run(input);
      return performance.now() - started;
    };
    process.env.RAYON_NUM_THREADS = "1";
    const rounds = await repeat(ROUNDS, async () => [
      JSON.parse(command("eval", data, "--json", ...options)).forward_ms,
      median(await repeat(PASSES, time)),
    ]);
    delete process.env.RAYON_NUM_THREADS;
    const [ours, theirs] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
    rows.push({
      Model: model,
      "Limn, ms": ours,
      "ONNX Runtime, ms": theirs,
      Ratio: (ours / theirs).toFixed(2),
      "Dice between the masks": agreement.toFixed(3),
    });
  }
  table(rows);
}
