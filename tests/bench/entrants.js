// The two models, each as Limn and as the peer take it.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shared } from "../support/data.js";
import { command } from "../support/masks.js";
import { root } from "../support/site.js";
import { exportLimn } from "./export.js";

/** Each model's name, its file and its ONNX graph. UNeXt is the checkpoint that the peer's graph was made from. */
export function prepareModels(folder) {
  mkdirSync(folder);
  const [limn, unext] = [join(root, "public/models/limn.safetensors"), join(folder, "unext-skin.safetensors")];
  command("import", join(shared, "checkpoints/unext_skin.pth"), "--task", "skin", "--bits", "8", "--out", unext);
  return [
    { model: "limn", file: limn, bytes: exportLimn(limn, "skin") },
    { model: "unext", file: unext, bytes: readFileSync(join(shared, "checkpoints/unext.onnx")) },
  ].map(({ model, file, bytes }) => {
    const graph = join(folder, `${model}.onnx`);
    writeFileSync(graph, bytes);
    return { model, file, graph };
  });
}
