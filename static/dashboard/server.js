// Calls to the server. A failure is thrown as an Error whose message is fit to show.

// The API names an argument, where a person has read a label.
function labelOf(name) {
  return document.getElementsByName(name)[0]?.labels?.[0]?.textContent ?? name;
}

async function send(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The server cannot be reached. Check the connection and try again.");
  }
  if (response.status === 401 || response.redirected) {
    throw new Error("You have been signed out. Reload the page to sign in again.");
  }
  if (!response.ok) {
    const reply = await response.json().catch(() => ({}));
    const detail = reply.detail?.replace(/^\w+(?=: )/, labelOf);
    throw new Error(detail ?? `The server answered ${response.status}. Reload the page and try again.`);
  }
  return response;
}

export async function api(method, path, body, signal) {
  const headers = { "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  return (await send(path, { method, headers, body, signal })).json();
}

// A form's named fields. An empty one is left out, so that the server's default holds.
export function argumentsOf(form) {
  const isGiven = (field) => field.name && field.value !== "" && (field.type !== "radio" || field.checked);
  const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
  return Object.fromEntries([...form.elements].filter(isGiven).map((field) => [field.name, valueOf(field)]));
}

// A part of a page, drawn and escaped by the server.
export async function part(path, parameters, signal) {
  const response = await send(`${path}?${new URLSearchParams(parameters)}`, { signal });
  const template = document.createElement("template");
  template.innerHTML = await response.text();
  return template.content;
}

// crypto.randomUUID exists only on https and localhost.
function newRequestId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

let unanswered;

// An order whose reply was lost keeps its request id, so that sending it again cannot be charged twice.
export async function order(path, body) {
  const inputs = JSON.stringify([path, body]);
  if (unanswered?.inputs !== inputs) unanswered = { inputs, id: newRequestId() };
  const receipt = await api("POST", path, { ...body, request_id: unanswered.id });
  unanswered = undefined;
  return receipt;
}

// Runs `work(signal)` once calls have paused, and abandons any earlier run.
export function settled(work, milliseconds) {
  let timer, running;
  return () => {
    clearTimeout(timer);
    running?.abort();
    running = new AbortController();
    timer = setTimeout(work, milliseconds, running.signal);
  };
}
