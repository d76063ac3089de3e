// Lays out what pages/ui/card.py sends: title, controls, finding, figure, facts and exports.

import { button, copyButton, element, fill, update } from "./dom.js";
import { Figure } from "./figure.js";
import { Widgets } from "./widgets.js";

const GROUPS = ["header", "controls", "sidebar", "below"];

export class Stage {
  constructor(card) {
    this.card = card;
    const part = (name, tag = "div", properties = {}, ...children) =>
      (this[name] = element(tag, { className: `lab-${name}`, ...properties }, ...children));
    for (const name of GROUPS) this[name] = new Widgets(card, name);
    this.figure = new Figure((point) => card.press("pick", point));
    const exports = ["PNG", "SVG", "CSV"].map((kind) => button(kind, () => card.download(kind.toLowerCase())));
    this.node = element("div", { className: "lab-card" },
      part("stage", "div", {},
        part("top", "div", {}, part("title", "h1"), this.header.node),
        this.controls.node,
        part("strip", "div", { role: "toolbar", ariaLabel: "Choose a token with the arrow keys" }),
        part("finding", "h2"),
        part("notes", "div", { role: "status" }),
        part("error", "p", { role: "alert" }),
        this.figure.node,
        part("facts"),
        part("footer", "div", {},
          part("caption", "span"),
          part("activity", "div", {}, part("progress", "progress", { ariaLabel: "Progress", hidden: true }), part("status", "span"), part("actions", "span")),
          part("exports", "div", {}, ...exports, copyButton("Copy link", () => card.address.url(location.pathname), () => this.warnIfPrivate())),
        ),
      ),
      this.below.node,
    );
    part("notebook", "details", {},
      element("summary", {}, "Take it to a notebook"),
      element("pre", {}, part("code", "code")),
      copyButton("Copy code", () => this.code.textContent),
    );
    this.nodes = { card: this.node, sidebar: this.sidebar.node, notebook: this.notebook };
    this.strip.onkeydown = (event) => this.walkStrip(event);
  }

  // `isLatest` is false while a held control has already moved on: the figure follows it, and the
  // controls are left in the viewer's hand.
  async show(screen, title, corrections, isLatest) {
    const { activity } = screen;
    document.documentElement.classList.toggle("presenting", screen.display.present);
    document.documentElement.classList.toggle("with-settings", screen.display.settings);
    const texts = { title, finding: screen.finding, error: screen.error, caption: screen.caption, status: activity.text, code: screen.code };
    for (const [name, textContent] of Object.entries(texts)) update(this[name], { textContent });
    for (const name of GROUPS) this[name].show(screen[name], isLatest);
    update(this.progress, { hidden: activity.fraction === null, value: activity.fraction ?? 0 });

    const action = (name) => (name ? [button(name, () => this.card.press(name))] : []);
    fill(this.actions, activity.action, action);
    fill(this.notes, [screen.pinned, corrections, screen.notes].flat(), (notes) =>
      notes.filter(Boolean).map((note) => element("p", { className: note === screen.pinned ? "pinned" : "" }, note)),
    );
    fill(this.facts, screen.facts, (facts) => facts.map((fact) =>
      element("div", { className: fact.tone },
        element("small", {}, fact.label), element(fact.is_code ? "code" : "b", {}, fact.value), ...action(fact.action)),
    ));
    this.node.classList.toggle("with-list", screen.below.some(({ heads }) => heads?.[0] === "Draw"));
    this.figure.node.classList.toggle("empty", !screen.figure && screen.facts.length > 0);
    this.drawStrip(screen.strip);
    await this.figure.draw(screen);
    this.node.dataset.drawn = `${screen.finding} | ${screen.caption}`;
  }

  warnIfPrivate() {
    if (!this.figure.screen.private) return;
    this.card.corrections = ["This view uses your own run, text or file. Others who open the link will not see that."];
    this.card.fetchScreen();
  }

  drawStrip(strip) {
    const [text, cells] = [strip?.text ?? [], this.strip.children];
    this.strip.classList.toggle("pieces", text.some((piece) => piece.length > 2));
    while (cells.length > text.length) this.strip.lastChild.remove();
    while (cells.length < text.length) this.strip.append(element("button", { type: "button", title: `position ${cells.length}` }));
    [...cells].forEach((cell, place) => {
      cell.onclick = () => this.card.change({ [strip.setting]: place }, this.strip);
      const chosen = place === strip.position;
      const className = strip.dims_future && place > strip.position ? "future" : "";
      update(cell, { textContent: text[place], ariaPressed: chosen, tabIndex: chosen ? 0 : -1, className });
      cell.style.setProperty("--shade", `${100 * (strip.shades[place] ?? 0)}%`);
    });
  }

  walkStrip(event) {
    const { previousSibling, nextSibling } = event.target;
    const { firstChild, lastChild } = this.strip;
    const next = { ArrowLeft: previousSibling, ArrowRight: nextSibling, Home: firstChild, End: lastChild }[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  }
}
