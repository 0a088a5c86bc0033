import start from "./page.js";

// The model is most of the download, so it is asked for before the page has started.
const query = new URLSearchParams(location.search);
const isWanted = ({ name, tasks }) =>
  [null, name].includes(query.get("model")) && [null, ...tasks].includes(query.get("task"));
function preload(models) {
  const [href, link] = [`models/${models.find(isWanted).file}`, document.createElement("link")];
  document.head.append(Object.assign(link, { rel: "preload", as: "fetch", crossOrigin: "anonymous", href }));
}
// The page meets any fault here again, and reports it.
fetch("models/index.json")
  .then((response) => response.json())
  .then(preload)
  .catch(() => {});

const message = document.getElementById("starting");
start().then(
  () => message.remove(),
  (error) => (message.textContent = `Limn could not start. It needs a browser from 2023 or later. (${error.message})`),
);
