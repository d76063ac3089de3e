// A deck or a view as one file. Each figure is asked of the server as if it were on the screen.

import { parts } from "./clicker.js";
import { button, element, inWords } from "./dom.js";
import { imageOf, save } from "./files.js";

const HEADERS = { "X-Lab-Export": "1" };
const BYTES_PER_SLIDE = 800_000; // with Plotly's 5 MB, twelve stay under 15 MB
const MODULES = ["dom", "keys", "diagram", "phone", "figure", "sheet", "table", "widgets", "handout"];
const SHOWN = ["finding", "error", "figure", "minSize", "strip", "caption", "pinned", "notes"];

export const fileName = (title, ending) => `${title.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").toLowerCase() || "deck"}.${ending}`;

// Shows how it is going, lets the viewer cancel, and ends with the slides that have no figure.
class Packing {
  constructor(card) {
    const stop = new AbortController();
    Object.assign(this, { card, signal: stop.signal, problems: [] });
    this.words = element("p", { role: "status" });
    this.bar = element("progress", { ariaLabel: "Progress" });
    this.closer = button("Cancel", () => this.node.close());
    this.node = element("dialog", { className: "lab-dialog lab-packing", ariaLabel: "Export" }, this.words, this.bar, this.closer);
    this.node.onclose = () => (stop.abort(), this.node.remove());
    card.stage.node.append(this.node);
    this.node.showModal();
  }

  async run(work) {
    try {
      const [file, name] = await work();
      this.signal.throwIfAborted();
      save(file, name);
      if (!this.problems.length) return this.node.close();
      this.words.textContent = [`Saved ${name}.`, ...this.problems].join("\n\n");
    } catch (error) {
      this.words.textContent = inWords(error);
    }
    this.bar.remove();
    this.closer.textContent = "Close";
  }

  ask(route, page, settings) {
    return this.card.ask(`${route}/${page}?${new URLSearchParams(settings)}`, { signal: this.signal, headers: HEADERS });
  }

  async finished(page, settings) {
    for (;;) {
      const screen = await (await this.ask("screen", page, settings)).json();
      const { poll_ms, text, action } = screen.activity;
      this.words.textContent = `${this.place}\n${text}`;
      if (action === "Retry") return { ...screen, figure: null, finding: "", error: text };
      if (!poll_ms) return screen;
      await new Promise((wake) => setTimeout(wake, poll_ms));
    }
  }

  async each(deck, make) {
    const made = [];
    for (const [index, slide] of deck.slides.entries()) {
      const [page, own] = parts(slide.link);
      const settings = { ...own, ...(deck.name && { deck: deck.name, slide: index + 1 }) };
      this.place = `Slide ${index + 1} of ${deck.slides.length}, ${slide.label}`;
      this.bar.value = index / deck.slides.length;
      const screen = await this.finished(page, settings);
      const why = screen.error || screen.finding;
      if (!screen.figure && !deck.name) throw new Error(why);
      if (!screen.figure) this.problems.push(`${this.place}, has no figure. ${why}`);
      made.push(await make(slide, screen, page, settings));
    }
    return made;
  }

  async powerpoint(deck) {
    const sheets = await this.each(deck, async ({ link, title, label, notes, ask_first }, screen, page, settings) => ({
      title, label, notes, ask_first,
      finding: screen.error || screen.finding,
      facts: screen.figure ? screen.facts : [],
      footer: screen.footer ?? "",
      address: new URL(this.card.address.pathOf(page) + link.slice(page.length), location).href,
      png: screen.figure ? (await imageOf(await this.ask("export/picture", page, settings), "png", 3)).split(",")[1] : "",
    }));
    const reply = await this.card.decks.post("powerpoint", deck.title, JSON.stringify(sheets), this.signal);
    return [await reply.blob(), fileName(deck.title, "pptx")];
  }

  async webPage(deck, withNotes) {
    let first;
    let hasPlots = false;
    const slides = await this.each(deck, async ({ title, label, notes, ask_first }, screen, page, settings) => {
      first ??= screen;
      hasPlots ||= screen.figure?.startsWith("{");
      const { values: [own, ...others] = [{ place: 0 }], ...control } = screen.main ?? {};
      const frames = [{ ...own, packed: await packed(screen) }];
      let room = BYTES_PER_SLIDE - frames[0].packed.length;
      for (const value of others) {
        const other = await this.finished(page, { ...settings, [control.name]: value.text });
        const frame = { ...value, packed: await packed(other) };
        if ((room -= frame.packed.length) < 0) break;
        if (other.figure) frames.push(frame);
      }
      frames.sort((a, b) => a.place - b.place);
      const start = frames.findIndex(({ place }) => place === own.place);
      return { title: title || label, notes: withNotes ? notes : "", ask_first, control, frames, start };
    });
    const page = await this.assembled({ title: deck.title, dark: first.dark, slides }, hasPlots);
    return [new Blob([page], { type: "text/html" }), deck.name ? fileName(deck.title, "html") : `${first.file}.html`];
  }

  // The page runs the dashboard's own modules, joined into one script.
  async assembled(deck, hasPlots) {
    const source = async (name) => (await this.card.ask(name, { signal: this.signal })).text();
    const modules = await Promise.all(MODULES.map((name) => source(`${name}.js`)));
    const pieces = {
      style: await source("style.css"),
      plotly: hasPlots ? await source("plotly.min.js") : "",
      deck: JSON.stringify(deck).replaceAll("<", "\\u003c"),
      script: modules.join("\n").replace(/^import .*|^export /gm, ""),
    };
    return (await source("handout.html")).replace(/\/\*(\w+)\*\//g, (_, name) => pieces[name]);
  }
}

async function packed(screen) {
  const shown = Object.fromEntries(SHOWN.map((name) => [name, screen[name]]));
  const facts = screen.figure ? screen.facts.map((fact) => ({ ...fact, action: "" })) : [];
  const stream = new Blob([JSON.stringify({ ...shown, facts })]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export function exportDeck(card, deck, kind, withNotes) {
  const packing = new Packing(card);
  return packing.run(() => (kind === "pptx" ? packing.powerpoint(deck) : packing.webPage(deck, withNotes)));
}

export function exportView(card) {
  const { page, query } = card.address;
  const label = card.stage.title.textContent;
  return exportDeck(card, { title: label, slides: [{ link: `${page}?${query}`, label }] }, "html");
}
