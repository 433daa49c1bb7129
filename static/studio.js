const form = document.querySelector("#studio");
const status = document.querySelector("#status");
const player = document.querySelector("#player");
const button = form.querySelector("button");

async function call(path, options) {
  const response = await fetch(path, options);
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

async function speak(fields) {
  const requestId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  let receipt = await call("/api/voiceovers", {
    method: "POST",
    headers: { "X-CSRFToken": fields.get("csrfmiddlewaretoken"), "Idempotency-Key": requestId },
    body: JSON.stringify({ text: fields.get("text"), voice_id: fields.get("voice"), wait_seconds: 1 }),
  });
  while (receipt.outcome === "pending") {
    status.textContent = receipt.activity || `Speaking… ${Math.round(receipt.progress * 100)}%`;
    receipt = await call(`/api/requests/${requestId}?wait_seconds=1`);
  }
  if (!receipt.voiceover) throw new Error(receipt.error?.message ?? "The request was cancelled.");
  return receipt.voiceover;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  status.className = "";
  status.textContent = "Speaking…";
  try {
    const voiceover = await speak(new FormData(form));
    status.textContent = `${voiceover.seconds.toFixed(1)} s by ${voiceover.voice_name}`;
    Object.assign(player, { src: voiceover.audio.url, hidden: false, autoplay: true });
  } catch (error) {
    status.className = "error";
    status.textContent = error.message;
  } finally {
    button.disabled = false;
  }
});
