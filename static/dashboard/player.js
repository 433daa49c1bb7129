// A player over a plain audio element, and the docked one that any [data-play] button uses.

const ARROW_SECONDS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5 };

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(whole % 60)}` : `${minutes}:${two(whole % 60)}`;
}

export class Player {
  constructor(root) {
    this.root = root;
    this.audio = root.querySelector("audio");
    this.button = root.querySelector(".plays");
    this.position = root.querySelector("[type=range]");
    this.time = root.querySelector("output");
    this.button.addEventListener("click", () => this.toggle());
    this.position.addEventListener("keydown", (event) => {
      if (!(event.key in ARROW_SECONDS)) return;
      event.preventDefault();
      this.seek(Math.max(0, this.audio.currentTime + ARROW_SECONDS[event.key]));
    });
    this.position.addEventListener("input", () => this.seek(this.position.valueAsNumber));
    for (const event of ["play", "playing", "waiting", "pause", "timeupdate", "durationchange", "emptied", "error"]) {
      this.audio.addEventListener(event, () => this.draw());
    }
  }

  get playing() {
    return !this.audio.paused && !this.audio.error;
  }

  get length() {
    return this.audio.duration;
  }

  seek(seconds) {
    this.audio.currentTime = seconds;
  }

  // A refusal leaves the button showing Play, and a broken source fires "error".
  play() {
    this.audio.play().catch(() => this.draw());
  }

  toggle() {
    if (this.playing) this.audio.pause();
    else this.play();
  }

  mark(button) {
    button.toggleAttribute("data-playing", this.playing);
    button.ariaBusy = this.playing && this.audio.readyState < HTMLMediaElement.HAVE_FUTURE_DATA;
  }

  draw() {
    const { currentTime, error } = this.audio;
    const known = Number.isFinite(this.length);
    this.mark(this.button);
    this.button.ariaLabel = this.playing ? "Pause" : "Play";
    // Audio that is still being made has no length, and cannot be sought in.
    this.position.disabled = !known;
    this.position.max = known ? this.length : 0;
    this.position.value = currentTime;
    this.position.ariaValueText = clock(currentTime);
    this.time.value = error ? "Cannot be played" : clock(currentTime) + (known ? ` / ${clock(this.length)}` : "");
  }
}

class Dock extends Player {
  source = null;

  constructor(root) {
    super(root);
    root.querySelector("[data-dismiss]").addEventListener("click", () => {
      const source = this.source;
      this.close();
      source?.focus();
    });
    document.addEventListener("click", ({ target }) => {
      const button = target.closest("[data-play]");
      if (button && button === this.source) this.toggle();
      else if (button) this.open(button);
    });
  }

  open(button) {
    this.follow(button);
    this.say(button.dataset.title);
    this.audio.src = button.dataset.play;
    this.play();
  }

  say(text) {
    this.root.querySelector("[data-title]").textContent = text;
    this.root.hidden = false;
  }

  // The button that stands for what is playing. A finished recording's takes over from its stream's.
  follow(button) {
    this.source?.removeAttribute("data-playing");
    this.source?.removeAttribute("aria-busy");
    this.source = button;
    this.draw();
  }

  toggle() {
    if (!this.source) return;
    if (this.playing) return this.audio.pause();
    if (this.audio.error || this.isStale) this.seek(this.audio.ended ? 0 : this.audio.currentTime);
    this.play();
  }

  get length() {
    return Number(this.source?.dataset.seconds ?? super.length);
  }

  // A stream plays on undisturbed after its recording is saved, until the listener wants more of it.
  get isStale() {
    return this.audio.getAttribute("src") !== this.source.dataset.play;
  }

  seek(seconds) {
    if (this.isStale || this.audio.error) {
      const wasPlaying = this.playing;
      this.audio.src = this.source.dataset.play;
      if (wasPlaying) this.play();
    }
    super.seek(seconds);
  }

  close() {
    this.follow(null);
    this.root.hidden = true;
    this.audio.removeAttribute("src");
    this.audio.load();
  }

  draw() {
    super.draw();
    if (this.source) this.mark(this.source);
  }
}

const root = document.querySelector("#dock");
export const dock = root && new Dock(root);
