import { acceptFiles } from "./files.js";
import { pickVoices } from "./picker.js";
import { clock, dock } from "./player.js";
import { show } from "./requests.js";
import { api, argumentsOf, order, part, settled } from "./server.js";

const form = document.querySelector("#studio");
const fields = form.elements;
const element = (id) => document.getElementById(id);
const mostCharacters = Number(form.dataset.mostCharacters);
const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 6 });
const draftKey = `draft of ${form.dataset.user}`;
const DRAFTED = ["text", "input_type", "language", "speed", "output_format"];

let complaint = "";

// What went wrong with an action stays until the next change, whatever an estimate finds meanwhile.
function complain(message) {
  element("problem").textContent = complaint = message;
}

// Controls that the voice cannot honour are not on the page, so they are not sent.
const narration = () => argumentsOf(form);

const estimate = settled(async (signal) => {
  let [summary, spoken, notes, problem] = ["", "", "", ""];
  if (fields.text.value.trim()) {
    try {
      const found = await api("POST", "/api/estimates", narration(), signal);
      summary = ` · about ${clock(Math.max(1, Math.round(found.estimated_seconds)))} · ${money.format(found.estimated_usd)}`;
      [spoken, notes] = [found.spoken_text, found.notes.join(" ")];
      if (!form.dataset.unlimited && Number(found.estimated_usd) > Number(found.balance_usd)) {
        problem = `Your balance is ${money.format(found.balance_usd)}. Shorten the script, or ask the operator for more credit.`;
      }
    } catch (error) {
      if (signal.aborted) return;
      problem = error.message;
    }
  }
  element("estimate").textContent = summary;
  element("spoken").textContent = spoken || "Numbers, dates and abbreviations appear here as they will be said.";
  element("notes").textContent = notes;
  element("problem").textContent = complaint || problem;
}, 400);

function changed() {
  const characters = [...fields.text.value].length;
  element("characters").textContent = `${characters.toLocaleString("en")} character${characters === 1 ? "" : "s"}`;
  element("examples").hidden = characters > 0;
  element("pace").value = `${Number(fields.speed.value).toFixed(2)}×`;
  const draft = [...DRAFTED, "voice_id"].map((name) => [name, fields[name].value]);
  if (characters <= mostCharacters) sessionStorage.setItem(draftKey, JSON.stringify(Object.fromEntries(draft)));
  complaint = "";
  estimate();
}

function write(text, asMarkup = isMarkup(text)) {
  fields.text.value = text;
  fields.input_type.value = asMarkup ? "ssml-h" : "text";
  fields.text.focus();
  changed();
}

const isMarkup = (text) => /^\s*(<[?!][^>]*>\s*)*<speak[\s>]/.test(text);

function openScript(file) {
  if (!/\.(txt|md|markdown|ssml|xml)$/i.test(file.name)) {
    return complain(`${file.name} is not a script. Use a .txt, .md or .ssml file.`);
  }
  if (file.size > 4 * mostCharacters) {
    return complain(`${file.name} is too long. A script can have ${mostCharacters.toLocaleString("en")} characters.`);
  }
  const reader = new FileReader(); // unlike file.text(), it honours a UTF-16 byte order mark
  reader.onerror = () => complain(`${file.name} could not be read.`);
  reader.onload = () => {
    if (/[\0\ufffd]/.test(reader.result)) complain(`${file.name} is not Unicode text. Save it as UTF-8 and try again.`);
    else if (!reader.result.trim()) complain(`${file.name} is empty.`);
    else write(reader.result, /\.(ssml|xml)$/i.test(file.name) || isMarkup(reader.result));
  };
  reader.readAsText(file);
}

async function choose(voice) {
  const focused = element("chosen").contains(document.activeElement);
  try {
    element("chosen").replaceChildren(await part("/dashboard/studio/voice", { voice }));
  } catch (error) {
    return complain(error.message);
  }
  if (focused) element("voice").focus();
  changed();
}

async function speak(event) {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = true;
  complain("");
  try {
    const receipt = await order("/api/voiceovers", { ...narration(), live: true });
    const row = await show(receipt.request_id, element("takes"));
    row.scrollIntoView({ block: "nearest" });
    const button = row.querySelector("[data-play]");
    if (button) dock.open(button);
  } catch (error) {
    complain(error.message);
  } finally {
    form.ariaBusy = null;
  }
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  if (draft) for (const name of DRAFTED) fields[name].value = draft[name];
  const voiceWasNamed = new URLSearchParams(location.search).has("voice");
  // The name has done its work, and must not undo a later choice when the page is reloaded.
  if (voiceWasNamed) history.replaceState(null, "", location.pathname);
  else if (draft && draft.voice_id !== fields.voice_id.value) return choose(draft.voice_id);
  changed();
}

const openPicker = pickVoices(element("picker"), choose);
acceptFiles(element("file"), form, openScript);
form.addEventListener("submit", speak);
form.addEventListener("input", ({ target }) => target.name && changed());
form.addEventListener("click", ({ target }) => {
  if (target.closest("#voice")) openPicker();
  if (target.dataset.example) write(target.dataset.example);
});
fields.text.addEventListener("paste", ({ clipboardData }) => {
  if (isMarkup(clipboardData.getData("text"))) fields.input_type.value = "ssml-h";
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  // Enter in a setting should not spend credit.
  else if (event.key === "Enter" && event.target.matches("input[name]")) event.preventDefault();
});
restoreDraft();
