import start from "./page.js";

const message = document.getElementById("starting");
start().then(
  () => message.remove(),
  (error) => (message.textContent = `Limn could not start. It needs a browser from 2023 or later. (${error.message})`),
);
