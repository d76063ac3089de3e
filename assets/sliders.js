// Streamlit reports a slider when it is let go. This reports it while it is held, so the figure
// follows the hand. One report is under way at a time, and only once the thumb has slowed down.

const PAUSE_MS = 25;

export class SliderWatch {
  constructor(report) {
    this.report = report;
    this.listeners = new AbortController();
    const options = { capture: true, signal: this.listeners.signal };
    addEventListener("pointerdown", (event) => this.grab(event.target), options);
    addEventListener("pointermove", () => this.lookSoon(), options);
    addEventListener("pointerup", () => this.release(), options);
    addEventListener("pointercancel", () => this.release(), options);
  }

  get value() {
    return this.held.querySelector("input").ariaValueText;
  }

  grab(target) {
    this.held = this.enabled && target.closest('[data-testid="stSlider"]');
    if (!this.held) return;
    this.name = this.held.closest(".stElementContainer").className.match(/st-key-(\w+)-setting/)[1];
    this.start = this.reported = this.value;
    this.waiting = this.previewed = false;
    this.lookSoon();
  }

  lookSoon() {
    clearTimeout(this.timer);
    if (this.held) this.timer = setTimeout(() => this.look(), PAUSE_MS);
  }

  look() {
    if (this.waiting || this.value === this.reported) return;
    this.waiting = this.previewed = true;
    this.report({ [this.name]: (this.reported = this.value) });
  }

  answered(enabled) {
    this.enabled = enabled;
    this.waiting = false;
    this.lookSoon();
  }

  release() {
    // Back where it began, the slider reports no change, and the preview would stay up.
    if (this.held && this.previewed && this.value === this.start) this.report({});
    this.held = null;
    clearTimeout(this.timer);
  }

  stop() {
    this.listeners.abort();
    clearTimeout(this.timer);
  }
}
