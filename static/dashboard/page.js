// What every page has: the reader's time zone, live rows, previews, dialogs, confirmation and copying.

import { preview } from "./previews.js";
import { follow } from "./requests.js";

function shareTimeZone() {
  const cookie = `voicebooth_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  const isSet = () => document.cookie.split("; ").includes(cookie);
  if (isSet()) return;
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  const drawnInAnotherZone = document.querySelector("time, [type=date]");
  if (isSet() && drawnInAnotherZone && !document.querySelector("[data-shown-once]")) location.reload();
}

async function copy(button) {
  const text = button.parentElement.querySelector("pre");
  const label = button.querySelector("span");
  try {
    await navigator.clipboard.writeText(text.textContent);
    label.textContent = "Copied";
  } catch {
    // Browsers lend the clipboard only on https and localhost.
    getSelection().selectAllChildren(text);
    label.textContent = "Selected";
  }
  document.querySelector("#announcement").textContent = label.textContent;
  setTimeout(() => (label.textContent = "Copy"), 2000);
}

function confirmFirst(event) {
  const form = event.target;
  if (!form.dataset.confirm) return;
  event.preventDefault();
  const dialog = document.querySelector("#confirmation");
  dialog.querySelector("#question").textContent = form.dataset.confirm;
  dialog.querySelector("[value=yes]").textContent = event.submitter.textContent;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue && form.submit();
  dialog.showModal();
}

document.addEventListener("submit", confirmFirst);
document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches("[data-preview]:not([data-play])")) preview(button);
  if (button?.matches("[data-close]")) button.closest("dialog").close();
  if (button?.dataset.open) document.getElementById(button.dataset.open).showModal();
});
document.querySelectorAll("[data-follow]").forEach(follow);
// Reloading would otherwise send the form again.
if (document.querySelector("[data-shown-once]")) history.replaceState(null, "", location.href);
shareTimeZone();
