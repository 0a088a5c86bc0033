// Loads the wasm module that this worker is named after, and passes the page's requests to its `answer`.
let loading = import(`./${self.name}.js`).then(async (module) => {
  await module.default();
  return module;
});

// A lost device or a rejected shader gives no error to the code that used it, only stale numbers. Reporting either
// makes the page end this worker and turn to the CPU.
if (self.GPUAdapter) {
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    const device = await requestDevice.call(this, descriptor);
    device.lost.then(({ message }) => reportError(new Error(`the device was lost: ${message}`)));
    device.addEventListener("uncapturederror", ({ error }) => reportError(new Error(error.message)));
    return device;
  };
}

self.fetchModel = (file) => fetch(new URL(`models/${file}`, import.meta.url));

export async function receive(data) {
  // A model's name, sent on its own, has it loaded before the page asks.
  if (typeof data === "string") {
    loading = loading.then((module) => module.preload(data).then(() => module));
    return;
  }
  try {
    const [bytes, ...attachments] = [await (await loading).answer(...data)].flat();
    postMessage([bytes, ...attachments], [bytes.buffer, ...attachments.filter((each) => each instanceof ImageBitmap)]);
  } catch (error) {
    reportError(error);
  }
}
