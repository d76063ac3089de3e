// Presenting: the next and the previous slide of a deck or, outside one, view of the dashboard.

import { freeArrows, turnOf } from "./keys.js";

export function parts(link) {
  const [page, query] = link.split("?");
  return [page, Object.fromEntries(new URLSearchParams(query))];
}

export class Clicker {
  constructor(card) {
    this.card = card;
    this.early = [];
  }

  // With each screen, the server lists the slides or the stops.
  learn({ display, presentation: { slides, stops } }) {
    const { link } = (this.deck === display.deck && this.slides?.[display.slide - 1]) || {};
    Object.assign(this, { deck: display.deck, slides, stops });
    const hasMoved = link && slides && slides[display.slide - 1].link !== link; // in the editor
    const number = (hasMoved && slides.findIndex((slide) => slide.link === link) + 1) || display.slide;
    // A link with no `present` has only the deck's name, and not the slide's settings.
    if (hasMoved || (slides && !display.present)) this.open(display.deck, slides, number, { replaces: true });
    for (const by of this.early.splice(0)) this.turn(by);
  }

  open(deck, slides, number, { asks = true, notes = this.card.address.asked.notes, replaces = false } = {}) {
    Object.assign(this, { deck, slides });
    const { link, ask_first } = slides[number - 1];
    const [page, own] = parts(link);
    const display = { present: true, settings: this.card.address.asked.settings, deck, slide: number, ask: ask_first && asks, notes };
    const chosen = Object.entries(display).filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
    this.card.arriving = true; // so that a value which does not fit is explained
    this.card.turnTo(page, { ...own, ...Object.fromEntries(chosen) }, { alone: true, replaces });
  }

  get number() {
    return Number(this.card.address.asked.slide ?? 1);
  }

  reset() {
    this.open(this.deck, this.slides, this.number, { asks: Boolean(this.card.address.asked.ask) });
  }

  turn(by) {
    const { page, asked, isPresenting } = this.card.address;
    if (!isPresenting) return;
    freeArrows();
    if (this.deck !== (asked.deck ?? "") || !(this.slides ?? this.stops?.length)) return this.early.push(by);
    if (this.slides && by > 0 && asked.ask) this.card.change({ ask: null });
    else if (this.slides) this.slides[this.number + by - 1] && this.open(this.deck, this.slides, this.number + by, { asks: by > 0 });
    else {
      const own = this.stops.filter(([name]) => name === page);
      const here = own.find(([, view]) => view === asked.view) ?? own[0];
      const [to, view] = this.stops[this.stops.indexOf(here) + by] ?? [];
      if (to) this.card.turnTo(to, { view });
    }
  }

  onKey(event) {
    const by = turnOf(event);
    if (!by || !this.card.address.isPresenting || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    this.turn(by);
  }
}
