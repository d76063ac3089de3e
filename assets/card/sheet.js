// A screen's words and figure: the same in the dashboard and in an exported page.

import { button, element, fill, update } from "./dom.js";
import { Figure } from "./figure.js";

export class Sheet {
  // `card` is told of a changed setting, a pressed button and a click on the figure.
  constructor(card) {
    this.card = card;
    this.figure = new Figure((point) => card.press("pick", point));
    this.part("title", "h1");
    this.part("caption", "span");
    this.middle = [
      this.part("strip", "div", { role: "toolbar", ariaLabel: "Choose a token with the arrow keys", onkeydown: (event) => this.walkStrip(event) }),
      this.part("finding", "h2", { onclick: () => this.figure.screen.display.ask && card.press("next") }),
      this.part("notes", "div", { role: "status" }),
      this.part("error", "p", { role: "alert" }),
      this.figure.hint,
      this.figure.node,
      this.part("facts"),
      this.part("script", "p", { dir: "auto" }),
    ];
  }

  part(name, tag = "div", properties = {}, ...children) {
    return (this[name] = element(tag, { className: `lab-${name}`, ...properties }, ...children));
  }

  async draw(screen, title, corrections = []) {
    const { display, presentation, finding, error, caption } = screen;
    const lines = (display.notes && presentation.notes?.split("\n")) || [];
    const script = lines.filter((line) => !display.ask || line.includes("Ask:")).join("\n");
    const texts = { title: presentation.title || title, finding, error, caption, script };
    for (const [name, text] of Object.entries(texts)) update(this[name], { textContent: text ?? "" });
    fill(this.notes, [screen.pinned, corrections, screen.notes].flat(), (notes) =>
      notes.filter(Boolean).map((note) => element("p", { className: note === screen.pinned ? "pinned" : "" }, note)),
    );
    fill(this.facts, screen.facts, (facts) => facts.map((fact) =>
      element("div", { className: fact.tone },
        element("small", {}, fact.label), element(fact.is_code ? "code" : "b", {}, fact.value), ...this.action(fact.action)),
    ));
    this.node.classList.toggle("asking", Boolean(display.ask && screen.figure));
    this.node.classList.toggle("in-deck", Boolean(presentation.slides));
    this.figure.node.classList.toggle("empty", !screen.figure && screen.facts.length > 0);
    this.drawStrip(screen.strip);
    await this.figure.draw(screen);
    this.node.dataset.drawn = `${finding} | ${caption}`;
  }

  action(name) {
    return name ? [button(name, () => this.card.press(name))] : [];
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
