// Lays out what pages/ui/card.py sends: the controls and the exports, around the sheet.

import { button, copyButton, element, fill, update } from "./dom.js";
import { Exports } from "./exports.js";
import { Sheet } from "./sheet.js";
import { Widgets } from "./widgets.js";

const GROUPS = ["header", "controls", "sidebar", "below"];

export class Stage extends Sheet {
  constructor(card) {
    super(card);
    const part = this.part.bind(this);
    for (const name of GROUPS) this[name] = new Widgets(card, name);
    this.exports = new Exports(card);
    this.tour = Object.assign(button("New here? Take the tour", () => card.decks.tour()), { className: "lab-tour" });
    this.node = element("div", { className: "lab-card" },
      part("stage", "div", {},
        part("top", "div", {}, this.title, this.header.node, this.tour),
        part("aside"),
        this.controls.node,
        ...this.middle,
        part("footer", "div", {},
          this.caption,
          part("activity", "div", {}, part("progress", "progress", { ariaLabel: "Progress", hidden: true }), part("status", "span"), part("actions", "span")),
          this.exports.node,
        ),
      ),
      this.below.node,
    );
    part("notebook", "details", {},
      element("summary", {}, "Take it to a notebook"),
      element("pre", {}, part("code", "code")),
      copyButton("Copy code", () => this.code.textContent),
    );
    this.tour.hidden = true;
    this.nodes = { card: this.node, sidebar: this.sidebar.node, notebook: this.notebook };
  }

  // Streamlit's sidebar may be folded away, so a presentation has one of its own.
  settle(places = this.places) {
    this.places = places;
    const own = this.isPresenting && { sidebar: this.aside };
    for (const [name, parent] of Object.entries({ ...places, ...own })) {
      if (this.nodes[name].parentNode !== parent) parent.append(this.nodes[name]);
    }
  }

  // `isLatest` is false while a held control has already moved on: the figure follows it, and the
  // controls are left in the viewer's hand.
  show(screen, title, corrections, isLatest) {
    const { activity, display } = screen;
    document.documentElement.classList.toggle("presenting", display.present);
    document.documentElement.classList.toggle("with-settings", display.settings);
    this.isPresenting = display.present;
    this.settle();
    update(this.status, { textContent: activity.text });
    update(this.code, { textContent: screen.code });
    update(this.tour, { hidden: !this.card.decks.offersTour || display.present });
    for (const name of GROUPS) this[name].show(screen[name], isLatest);
    update(this.progress, { hidden: activity.fraction === null, value: activity.fraction ?? 0 });
    fill(this.actions, activity.action, (name) => this.action(name));
    this.node.classList.toggle("with-list", screen.below.some(({ heads }) => heads?.[0] === "Draw"));
    return this.draw(screen, title, corrections);
  }
}
