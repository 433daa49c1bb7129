import { Player } from "./player.js";
import { show } from "./requests.js";
import { api, order } from "./server.js";

const element = (id) => document.getElementById(id);
const stage = element("stage");
const player = new Player(stage);
const { audio } = player;
const sentences = [...document.querySelectorAll(".sentence")];
const textOf = (sentence) => sentence.querySelector("[data-text]");
const complain = (error) => (element("problem").textContent = error.message);

async function drawWaveform() {
  const { levels } = await api("GET", stage.dataset.waveform);
  const bars = levels.map((level, bar) => `M${bar + 0.5} ${49 - level * 0.49}V${51 + level * 0.49}`).join("");
  for (const path of stage.querySelectorAll(".wave path")) path.setAttribute("d", bars);
}

// Where each of `pieces` lies in `text`, given that they come in order. Null for one that markup has split.
function spans(text, pieces) {
  let from = 0;
  return pieces.map((piece) => {
    const start = text.indexOf(piece, from);
    return start < 0 ? null : [start, (from = start + piece.length)];
  });
}

let current, currentWord;

function markWord(sentence, seconds) {
  const words = JSON.parse(sentence.dataset.words);
  const index = words.findLastIndex(([, start]) => start <= seconds);
  if (index === currentWord) return;
  currentWord = index;
  const text = textOf(sentence).textContent;
  const [start, end] = spans(text, words.map(([word]) => word))[index] ?? [0, 0];
  const mark = Object.assign(document.createElement("mark"), { textContent: text.slice(start, end) });
  textOf(sentence).replaceChildren(text.slice(0, start), mark, text.slice(end));
}

function followPlayback() {
  // A seek can land a hair before the time that was asked for.
  const seconds = audio.currentTime + 0.005;
  stage.querySelector(".wave").style.setProperty("--played", `${(100 * audio.currentTime) / audio.duration || 0}%`);
  const sentence = audio.ended ? undefined : sentences.findLast((each) => each.dataset.start <= seconds);
  if (sentence !== current) {
    const { top = 0, bottom = 0 } = current?.getBoundingClientRect() ?? {};
    // Somebody who has scrolled away to read is left there.
    if (bottom > 0 && top < innerHeight) sentence?.scrollIntoView({ block: "nearest" });
    current?.removeAttribute("aria-current");
    if (current) textOf(current).replaceChildren(textOf(current).textContent);
    sentence?.setAttribute("aria-current", "true");
    [current, currentWord] = [sentence, undefined];
  }
  if (sentence) markWord(sentence, seconds);
}

function animate() {
  followPlayback();
  if (player.playing) requestAnimationFrame(animate);
}

async function retake(changes) {
  element("problem").textContent = "";
  const receipt = await order(stage.dataset.retake, changes);
  element("retakes").hidden = false;
  (await show(receipt.request_id, element("retakes"))).scrollIntoView({ block: "nearest" });
}

function edit(sentence) {
  const script = element("script");
  element("editor").showModal();
  const span = spans(script.value, sentences.map((each) => textOf(each).textContent))[sentences.indexOf(sentence)];
  // Focusing is what scrolls a text area to its caret.
  script.blur();
  script.setSelectionRange(span?.[0] ?? 0, span?.[0] ?? 0);
  script.focus();
  if (span) script.setSelectionRange(...span);
}

async function whileBusy(button, work, onError) {
  if (button.ariaBusy) return;
  button.ariaBusy = true;
  await work().catch(onError);
  button.ariaBusy = null;
}

async function share() {
  const { voiceover } = await api("GET", stage.dataset.voiceover);
  const until = new Date(voiceover.audio.expires_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  element("sharing").querySelector("pre").textContent = voiceover.audio.url;
  element("expiry").textContent = until;
  element("sharing").showModal();
}

audio.addEventListener("play", animate);
audio.addEventListener("timeupdate", followPlayback);
element("transcript").addEventListener("click", ({ target }) => {
  const [button, sentence] = [target.closest("button"), target.closest(".sentence")];
  if (button?.matches(".seek")) {
    player.seek(sentence.dataset.start);
    player.play();
  }
  if (button?.matches("[data-edit]")) edit(sentence);
  if (button?.dataset.again) whileBusy(button, () => retake({ sentences: [Number(button.dataset.again)] }), complain);
});
element("editor").addEventListener("submit", (event) => {
  event.preventDefault();
  const submit = () => retake({ text: element("script").value }).then(() => element("editor").close());
  whileBusy(event.submitter, submit, (error) => (element("editor-problem").textContent = error.message));
});
element("retakes").addEventListener("finished", ({ target }) => {
  const result = target.querySelector("[data-result]");
  // Somebody who is already writing the next change keeps it, and has the link.
  if (result && !(element("editor").open && !element("editor").querySelector("[aria-busy]"))) location.assign(result.href);
});
element("share").addEventListener("click", () => share().catch(complain));
if (audio.readyState) player.draw();
drawWaveform().catch(complain);
