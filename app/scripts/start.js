// The first mask waits for two workers and a model, so they are set going before the page, whose start keeps this thread
// busy.

// A worker made from a blob inherits the page's content security policy; one made from an address would need the server
// to send it again. The import is dynamic, since Firefox sends a static one past the service worker, and so fails offline.
const stub = `const loading = import(${JSON.stringify(new URL("worker.js", location).href)});
  onmessage = ({ data }) => loading.then(({ receive }) => receive(data), reportError);`;
const script = new Blob([stub], { type: "text/javascript" });
const address = URL.createObjectURL(script);
const makeWorker = (name) => new Worker(address, { type: "module", name });

const early = new Map(["engine-cpu", "photos"].map((name) => [name, makeWorker(name)]));
// One that fails before the page has it is made again, and then fails where the page can report it.
early.forEach((worker, name) => worker.addEventListener("error", () => early.delete(name)));
window.takeWorker = (name) => {
  const worker = early.get(name) ?? makeWorker(name);
  early.delete(name);
  return worker;
};

const query = new URLSearchParams(location.search);
const isWanted = ({ name, tasks }) =>
  [null, name].includes(query.get("model")) && [null, ...tasks].includes(query.get("task"));
// The page meets any fault here again, and reports it.
const preloading = fetch("models/index.json")
  .then((response) => response.json())
  .then((models) => {
    early.get("engine-cpu").postMessage(models.find(isWanted).file);
    window.modelList = JSON.stringify(models);
  })
  .catch(() => {});

const message = document.getElementById("starting");
Promise.all([import("./page.js"), preloading])
  .then(([page]) => page.default())
  .then(
    () => message.remove(),
    (error) =>
      (message.textContent = `Limn could not start. It needs a browser from 2023 or later. (${error.message})`),
  );
