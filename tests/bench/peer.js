// The least that a page on ONNX Runtime Web must do to show a mask. It sets the same mark as Limn.
const SIDE = 256;
const [MEAN, DEVIATION] = [
  [0.485, 0.456, 0.406],
  [0.229, 0.224, 0.225],
];
const engine = new URLSearchParams(location.search).get("engine");
const provider = engine === "webgpu" ? "webgpu" : "wasm";

// The model downloads beside the runtime, whose smallest build for each provider is used.
const model = fetch("unext.onnx").then((response) => response.arrayBuffer());
const runtime = await import(`./ort.${provider}.min.mjs`);
const session = await runtime.InferenceSession.create(await model, { executionProviders: [provider] });

const context = document.querySelector("canvas").getContext("2d", { willReadFrequently: true });
Object.assign(context.canvas, { width: SIDE, height: SIDE });

window.outline = async () => {
  context.drawImage(await createImageBitmap(window.image), 0, 0, SIDE, SIDE);
  const picture = context.getImageData(0, 0, SIDE, SIDE);
  // As UNeXt's authors do: blue first, normalised, and divided by 255 once more.
  const input = Float32Array.from({ length: 3 * SIDE * SIDE }, (_, index) => {
    const [channel, pixel] = [Math.floor(index / SIDE ** 2), index % SIDE ** 2];
    return (picture.data[4 * pixel + 2 - channel] / 255 - MEAN[channel]) / DEVIATION[channel] / 255;
  });
  const started = performance.now();
  const outputs = await session.run({ [session.inputNames[0]]: new runtime.Tensor(input, [1, 3, SIDE, SIDE]) });
  const ms = performance.now() - started;
  const logits = outputs[session.outputNames[0]].data;
  if (!logits.some((logit) => logit > 0)) throw new Error("the peer found no lesion");
  logits.forEach((logit, pixel) => logit > 0 && (picture.data[4 * pixel + 2] = 255));
  context.putImageData(picture, 0, 0);
  performance.mark("limn:mask", { detail: { engine, model: "unext", ms } });
};
await window.outline();
