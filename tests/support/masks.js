import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import sharp from "sharp";
import { root } from "./site.js";

export async function readMask(png) {
  const { data, info } = await sharp(png).extractChannel(0).raw().toBuffer({ resolveWithObject: true });
  return {
    data,
    width: info.width,
    height: info.height,
    area: data.reduce((sum, value) => sum + (value > 0), 0),
    values: [...new Set(data)].toSorted((a, b) => a - b),
    at: (x, y) => data[Math.floor(y) * info.width + Math.floor(x)],
  };
}

export function dice(a, b) {
  if (a.width !== b.width || a.height !== b.height) throw new Error("the masks differ in size");
  const both = a.data.reduce((sum, value, index) => sum + (value > 0 && b.data[index] > 0), 0);
  return a.area + b.area === 0 ? 1 : (2 * both) / (a.area + b.area);
}

export function command(...words) {
  return execFileSync(process.env.LIMN_COMMAND ?? join(root, "target/release/limn"), words, { stdio: "pipe" });
}

/** What `limn segment` makes of an image. */
export function commandMask(image, ...options) {
  const out = mkdtempSync(join(tmpdir(), "limn-"));
  try {
    command("segment", image, "--out", out, ...options);
    return readMask(readFileSync(join(out, `${parse(image).name}_mask.png`)));
  } finally {
    rmSync(out, { recursive: true });
  }
}
