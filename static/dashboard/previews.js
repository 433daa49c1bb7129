// A voice's preview, which the server makes the first time that anyone asks for it.

import { dock } from "./player.js";
import { narrated } from "./requests.js";
import { api } from "./server.js";

let wanted;

export async function preview(button) {
  wanted = button;
  if (button.ariaBusy) return;
  // A dialog covers the player, so it has a line of its own.
  const line = button.closest("dialog")?.querySelector("[data-preview-status]");
  const say = (text) => wanted === button && (line ? (line.textContent = text) : dock.say(text));
  dock.close();
  button.ariaBusy = true;
  say(`Getting the preview of ${button.dataset.title}…`);
  try {
    const call = api("POST", `/api/voices/${encodeURIComponent(button.dataset.preview)}/preview`);
    // Links may name the server's public address, and this page plays only from its own.
    button.dataset.play = new URL((await narrated(call, "preview", say)).preview.url).pathname;
    say("");
    if (wanted === button && !dock.source && button.checkVisibility()) dock.open(button);
  } catch (error) {
    say(error.message);
  } finally {
    button.ariaBusy = null;
  }
}
