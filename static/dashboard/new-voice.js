// Cloning a voice, making a likeness again as a true clone, and designing a voice.

import { acceptFiles } from "./files.js";
import { recordWith } from "./microphone.js";
import { narrated, show } from "./requests.js";
import { api, argumentsOf, order } from "./server.js";

const element = (id) => document.getElementById(id);
const form = element("new-voice");
const complain = (message) => (element("problem").textContent = message);
const say = (message) => (element("status").textContent = message);

let file, referenceId;

function take(chosen) {
  if (chosen.size > form.dataset.mostBytes) {
    return complain(`${chosen.name} is over ${form.dataset.mostBytes / 2 ** 20} MiB. Use a shorter clip, or an MP3.`);
  }
  [file, referenceId] = [chosen, undefined];
  complain("");
  URL.revokeObjectURL(element("reference").src);
  Object.assign(element("reference"), { src: URL.createObjectURL(file), hidden: false });
  element("file-name").textContent = file.name;
}

async function upload() {
  if (!file) throw new Error("Choose a recording of the speaker, or make one, first.");
  const body = new FormData();
  body.append("file", file);
  say("Sending the recording…");
  return (await api("POST", "/api/references", body)).reference_id;
}

async function clone() {
  const given = argumentsOf(form);
  given.reference_id ??= referenceId ??= await upload();
  const receipt = await order("/api/clones", given);
  element("requests").hidden = false;
  (await show(receipt.request_id, element("requests"))).scrollIntoView({ block: "nearest" });
}

async function design() {
  say("Designing the voice…");
  const voice = await narrated(api("POST", "/api/designs", argumentsOf(form)), "voice", say);
  location.assign(`/dashboard/voices/${voice.id}`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy || document.querySelector("[data-follow]")) return;
  form.ariaBusy = true;
  complain("");
  await { clone, design }[form.dataset.makes]().catch((error) => complain(error.message));
  say("");
  form.ariaBusy = null;
});
form.addEventListener("finished", ({ target }) => {
  const result = target.querySelector("[data-result]");
  if (result) location.assign(result.href);
});
form.addEventListener("click", ({ target }) => {
  if (target.dataset.example) form.elements.description.value = target.dataset.example;
});
if (element("file")) {
  acceptFiles(element("file"), element("drop"), take);
  recordWith(element("record"), form.dataset.mostSeconds, take, complain);
}
