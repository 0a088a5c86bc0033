// The least that a page on ONNX Runtime Web must do to show a mask. It sets the same mark as Limn.
import { SIDE, standardise } from "./peer-input.js";

const { engine, model } = Object.fromEntries(new URLSearchParams(location.search));
const provider = engine === "webgpu" ? "webgpu" : "wasm";

// The model downloads beside the runtime, whose smallest build for each provider is used.
const graph = fetch(`${model}.onnx`).then((response) => response.arrayBuffer());
const runtime = await import(`./ort.${provider}.min.mjs`);
const session = await runtime.InferenceSession.create(await graph, { executionProviders: [provider] });

const context = document.querySelector("canvas").getContext("2d", { willReadFrequently: true });
Object.assign(context.canvas, { width: SIDE, height: SIDE });

window.outline = async () => {
  context.drawImage(await createImageBitmap(window.image), 0, 0, SIDE, SIDE);
  const picture = context.getImageData(0, 0, SIDE, SIDE);
  const input = standardise(picture.data, model);
  const started = performance.now();
  const outputs = await session.run({ [session.inputNames[0]]: new runtime.Tensor(input, [1, 3, SIDE, SIDE]) });
  const ms = performance.now() - started;
  const { data: logits, dims } = outputs[session.outputNames[0]];
  if (!logits.some((logit) => logit > 0)) throw new Error("the peer found no lesion");
  const cell = (position) => Math.floor((position * dims[3]) / SIDE);
  for (let pixel = 0; pixel < SIDE * SIDE; pixel++)
    if (logits[cell(Math.floor(pixel / SIDE)) * dims[3] + cell(pixel % SIDE)] > 0) picture.data[4 * pixel + 2] = 255;
  context.putImageData(picture, 0, 0);
  performance.mark("limn:mask", { detail: { engine, model, ms } });
};
await window.outline();
