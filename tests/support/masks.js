import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, parse } from "node:path";
import { gunzipSync } from "node:zlib";
import { unzipSync } from "fflate";
import sharp from "sharp";
import { root } from "./site.js";

function describe(data, width, height) {
  return {
    data,
    width,
    height,
    area: data.reduce((sum, value) => sum + (value > 0), 0),
    values: [...new Set(data)].toSorted((a, b) => a - b),
    at: (x, y) => data[Math.floor(y) * width + Math.floor(x)],
  };
}

export async function readMask(png) {
  const { data, info } = await sharp(png).extractChannel(0).raw().toBuffer({ resolveWithObject: true });
  return describe(data, info.width, info.height);
}

/** A gzipped NIfTI-1 file of bytes, as one tall mask. */
export function readVolume(file) {
  const bytes = gunzipSync(file);
  const [data, width] = [bytes.subarray(bytes.readFloatLE(108)), bytes.readInt16LE(42)];
  return describe(data, width, data.length / width);
}

export function dice(a, b) {
  if (a.width !== b.width || a.height !== b.height) throw new Error("the masks differ in size");
  const both = a.data.reduce((sum, value, index) => sum + (value > 0 && b.data[index] > 0), 0);
  return a.area + b.area === 0 ? 1 : (2 * both) / (a.area + b.area);
}

/** Writes an exported zip's files into a folder, and gives their paths in it. */
export function unpack(zip, folder) {
  return Object.entries(unzipSync(zip)).map(([path, bytes]) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
    return path;
  });
}

export function command(...words) {
  return execFileSync(process.env.LIMN_COMMAND ?? join(root, "target/release/limn"), words, { stdio: "pipe" });
}

function segment(input, name, options) {
  const out = mkdtempSync(join(tmpdir(), "limn-"));
  try {
    command("segment", input, "--out", out, ...options);
    return readFileSync(join(out, name));
  } finally {
    rmSync(out, { recursive: true });
  }
}

/** What `limn segment` makes of an image. */
export const commandMask = (image, ...options) => readMask(segment(image, `${parse(image).name}_mask.png`, options));

export const commandVolume = (volume, ...options) =>
  readVolume(segment(volume, parse(volume).base.replace(".nii", "_mask.nii"), options));
