import { readdirSync } from "node:fs";
import { join } from "node:path";

export const shared = process.env.LIMN_TEST_DATA;

const folder = (set) => join(shared ?? "", "data", set, "images");
const picture = (set, name) => join(folder(set), `${name}.jpg`);

export const picturesOf = (set, prefix = "") =>
  readdirSync(folder(set))
    .filter((name) => name.startsWith(prefix))
    .map((name) => join(folder(set), name));

export const skin = picture("isic2017", "ISIC_0000000");
export const otherSkin = picture("isic2017", "ISIC_0000001");
export const breast = picture("busi", "benign_007");
export const hippocampus = join(folder("hippocampus"), "hippocampus_003.nii.gz");
export const twelveMegapixels = picture("isic2017_full_size", "ISIC_0014428");
export const photo = (name) => join(shared ?? "", "formats", "photo", name);
export const truthOf = (image) => image.replace(/images(.)([^/\\]+)\.jpg$/, "masks$1$2.png");
export const sample = (path) => join(shared ?? "", "formats", path);
export const series = ["02", "03", "01"].map((number) => sample(`dicom/ct_series/${number}.dcm`));

/** A file for the page's input, from bytes. */
export const named = (name, bytes) => ({ name, buffer: Buffer.from(bytes), mimeType: "application/octet-stream" });
