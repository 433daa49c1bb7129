// Records until the button is pressed again or the time is up, then gives `take` the recording.

import { clock } from "./player.js";

export function recordWith(button, mostSeconds, take, complain) {
  const label = button.querySelector("span");
  let recorder;

  async function start() {
    // The browser's own clean-up would change the voice that is to be copied.
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    const stream = await navigator.mediaDevices.getUserMedia({ audio });
    const started = Date.now();
    const tick = () => {
      const seconds = (Date.now() - started) / 1000;
      label.textContent = `Stop (${clock(seconds)})`;
      if (seconds >= mostSeconds) recorder.stop();
    };
    const timer = setInterval(tick, 250);
    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = ({ data }) => {
      clearInterval(timer);
      for (const track of stream.getTracks()) track.stop();
      button.classList.replace("danger", "secondary");
      label.textContent = "Record again";
      take(new File([data], "Your recording", { type: data.type }));
    };
    recorder.start();
    button.classList.replace("secondary", "danger");
    tick();
  }

  button.addEventListener("click", async () => {
    if (recorder?.state === "recording") return recorder.stop();
    if (!navigator.mediaDevices) {
      return complain("Browsers lend the microphone only on https and localhost. Choose a file instead.");
    }
    if (button.ariaBusy) return;
    button.ariaBusy = true;
    await start().catch(() => complain("The microphone cannot be used. Allow it for this site, or choose a file."));
    button.ariaBusy = null;
  });
}
