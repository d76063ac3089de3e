// An exported page. Its figures were all worked out beforehand; a control only chooses among them.

import { element } from "./dom.js";
import { freeArrows, turnOf } from "./keys.js";
import { Sheet } from "./sheet.js";
import { Widgets } from "./widgets.js";

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

class Handout {
  constructor(deck) {
    Object.assign(this, { deck, address: {}, showsNotes: false });
    const sheet = (this.sheet = new Sheet(this));
    [this.header, this.controls] = ["header", "controls"].map((name) => new Widgets(this, name));
    sheet.node = element("div", { className: "lab-card" },
      sheet.part("stage", "div", {},
        sheet.part("top", "div", {}, sheet.title, this.header.node),
        this.controls.node,
        ...sheet.middle,
        sheet.part("footer", "div", {}, sheet.caption, element("span", {}, "Transformer Lab · worked out beforehand")),
      ),
    );
    document.title = deck.title;
    document.body.append(sheet.node);
    const dark = matchMedia("(prefers-color-scheme: dark)");
    (dark.onchange = () => {
      document.documentElement.style.colorScheme = dark.matches ? "dark" : "light";
      sheet.figure.measure();
    })();
    addEventListener("keydown", (event) => {
      if (!turnOf(event)) return;
      event.preventDefault();
      this.press(turnOf(event) > 0 ? "next" : "previous");
    });
    (onhashchange = () => this.open(parseInt(location.hash.slice(1)) || 1))();
  }

  open(number, asks = true) {
    this.number = Math.max(1, Math.min(number, this.deck.slides.length));
    freeArrows();
    this.slide = this.deck.slides[this.number - 1];
    [this.frame, this.ask] = [this.slide.start, asks && this.slide.ask_first];
    this.show();
  }

  press(name) {
    const number = this.number + ({ next: 1, previous: -1 }[name] ?? 0);
    if (name === "next" && this.ask) {
      this.ask = false;
      this.show();
    } else if (name !== "pick" && this.deck.slides[number - 1]) {
      history.replaceState(null, "", `${location.href.split("#")[0]}#${number}`);
      this.open(number, name === "next" || (name === "reset" && this.ask));
    }
  }

  change({ notes = this.showsNotes, ...changes }) {
    const { control, frames } = this.slide;
    const frame = frames.findIndex(({ text }) => text === String(changes[control.name]));
    [this.showsNotes, this.frame] = [notes, frame < 0 ? this.frame : frame];
    this.show();
  }

  get control() {
    const { control, frames } = this.slide;
    const kinds = {
      slider: { min: 0, max: frames.length - 1, step: 1, labels: frames.map(({ text }) => text), value: this.frame, disabled: false },
      menu: { options: frames.map(({ label, text }) => [label, { [control.name]: text }]), value: this.frame },
      switch: { value: frames[this.frame].text === "true", disabled: false },
    };
    return frames.length > 1 ? [{ ...control, ...kinds[control.kind] }] : [];
  }

  async show() {
    const { deck, slide, number, ask, showsNotes } = this;
    const button = (label) => ({ kind: "button", name: label, label, does: label.toLowerCase() });
    const place = { kind: "remark", name: "place", value: `${number} / ${deck.slides.length}` };
    this.header.show([
      ...(deck.slides.length > 1 ? [place, button("Previous"), button("Next")] : []),
      { ...button("Reset"), disabled: slide.frames.length < 2 },
      ...(deck.slides.some(({ notes }) => notes) ? [{ kind: "switch", name: "notes", label: "Notes", value: showsNotes, disabled: false }] : []),
    ], true);
    this.controls.show(this.control, true);
    const unpacking = (this.unpacking = unpacked(slide.frames[this.frame].packed));
    const screen = await unpacking;
    if (unpacking !== this.unpacking) return;
    const display = { present: true, ask, notes: showsNotes };
    await this.sheet.draw({ ...screen, dark: deck.dark, display, presentation: { ...slide, slides: deck.slides } });
  }
}

new Handout(JSON.parse(document.getElementById("deck").textContent));
