// Rows that follow a request over a WebSocket, and give way to its result.

import { dock } from "./player.js";
import { api, part } from "./server.js";

const [ENDED, SIGNED_OUT, NOT_FOUND] = [4000, 4401, 4404];
const PATIENCE_MS = 1000;
const LONGEST_WAIT_MS = 10_000;

async function rowOf(requestId) {
  return (await part("/dashboard/request", { request_id: requestId })).firstElementChild;
}

function socketFor(request) {
  return new WebSocket(`${location.origin.replace("http", "ws")}/dashboard/live?${new URLSearchParams(request)}`);
}

function describe({ status, progress, activity }) {
  if (activity) return activity;
  if (status === "accepted") return "Waiting for a worker…";
  return progress < 1 ? `Working… ${Math.round(progress * 100)}%` : "Saving…";
}

function announce(row) {
  const outcome = row.querySelector("[data-outcome]");
  document.querySelector("#announcement").textContent = outcome?.textContent ?? "It is ready.";
  row.dispatchEvent(new CustomEvent("finished", { bubbles: true }));
}

async function finish(row) {
  const result = await rowOf(row.dataset.follow);
  const [playing, focused] = [row.contains(dock?.source ?? null), row.contains(document.activeElement)];
  row.replaceWith(result);
  const button = result.querySelector("[data-play]");
  if (playing && button) dock.follow(button);
  else if (playing) dock.close();
  if (focused) (button ?? Object.assign(result, { tabIndex: -1 })).focus();
  announce(result);
}

function connect(row, failures = 0) {
  const say = (text) => (row.querySelector("[data-activity]").textContent = text);
  const socket = socketFor({ request_id: row.dataset.follow });
  const reconnect = () => {
    say("The connection was lost, but the work goes on. Reconnecting…");
    setTimeout(connect, Math.min(250 * 2 ** failures, LONGEST_WAIT_MS), row, failures + 1);
  };
  socket.onmessage = ({ data }) => {
    const state = JSON.parse(data);
    failures = 0;
    Object.assign(row.querySelector("progress"), { max: 1, value: state.progress });
    say(describe(state));
  };
  socket.onclose = ({ code }) => {
    if (code === ENDED) finish(row).catch(reconnect);
    else if (code === SIGNED_OUT) say("You have been signed out. Reload the page to sign in again.");
    else if (code === NOT_FOUND) row.remove();
    else reconnect();
  };
}

export function follow(row) {
  row.querySelector("[data-cancel]").addEventListener("click", async () => {
    if (row.contains(dock?.source ?? null)) dock.close();
    try {
      await api("DELETE", `/api/requests/${encodeURIComponent(row.dataset.follow)}`);
    } catch (error) {
      row.querySelector("[data-activity]").textContent = error.message;
    }
  });
  connect(row);
}

// For calls that answer only when their job has ended: if one is slow, `say` is told what it is waiting for.
export async function narrated(call, kind, say) {
  let socket;
  const timer = setTimeout(() => {
    socket = socketFor({ kind });
    socket.onmessage = ({ data }) => say(describe(JSON.parse(data)));
  }, PATIENCE_MS);
  try {
    return await call;
  } finally {
    clearTimeout(timer);
    if (socket) socket.onmessage = null; // the server closes it as the job ends
  }
}

// Puts a request that was just accepted at the top of a list.
export async function show(requestId, list) {
  const row = await rowOf(requestId);
  list.prepend(row);
  if (row.dataset.follow) follow(row);
  else announce(row);
  return row;
}
