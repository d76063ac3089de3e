// The deck editor. Every change goes to the server at once, which keeps the decks.

import { parts } from "./clicker.js";
import { button, checkbox, element, fill, inWords, update } from "./dom.js";
import { save } from "./files.js";
import { exportDeck, fileName } from "./packing.js";
import { SlideList } from "./slide_list.js";

const [CHOSEN, VISITED] = ["lab-deck", "lab-visited"];
const RETRY_MS = 1000;

// A frame on another site may have no storage.
function remembered(name, value) {
  try {
    return value === undefined ? localStorage.getItem(name) : localStorage.setItem(name, value);
  } catch {
    return null;
  }
}

export class Decks {
  constructor(card) {
    Object.assign(this, { card, decks: [], unsent: new Map(), sending: Promise.resolve() });
    this.isNew = !remembered(VISITED) && !card.address.hasSettings;
    remembered(VISITED, "yes");
    addEventListener("beforeunload", (event) => this.unsent.size && event.preventDefault());
    addEventListener("focus", () => this.node?.open && this.send("list", "", "[]", true)); // another tab may have edited
  }

  get offersTour() {
    const { page, names } = this.card.address;
    return this.isNew && page === names[0];
  }

  get deck() {
    return this.decks.find(({ name }) => name === this.chosen) ?? this.decks[0];
  }

  post(action, name = "", body = "[]", signal = null) {
    return this.card.ask(`decks/${action}?${new URLSearchParams({ name })}`, { method: "POST", body, signal });
  }

  tour() {
    this.isNew = false;
    this.card.change({ deck: "short", notes: true });
  }

  async addView() {
    const { deck, title, slides } = await this.card.act("Add to deck", remembered(CHOSEN) ?? "");
    remembered(CHOSEN, (this.chosen = deck));
    this.card.say(`Added to “${title}”, as slide ${slides}. It is under Decks, in the sidebar.`);
    return "✓ Added";
  }

  // In order, and what was typed first. Typing that could not be sent is kept, and tried again.
  send(action, name, body, isQuiet = false) {
    return (this.sending = this.sending.then(async () => {
      try {
        if (!action && !this.unsent.size) return;
        const problems = [];
        for (const [box, typed] of this.unsent) await this.sendTyped(box, typed).catch((error) => {
          if (!error.isRefusal) throw error;
          this.unsent.delete(box);
          problems.push(error.message);
        });
        if (action) problems.push(...(await this.request(action, name, body)));
        if (problems.length || !isQuiet) this.say(problems);
        if (!this.unsent.size) this.draw();
      } catch (error) {
        this.say([inWords(error)]);
        clearTimeout(this.retrying);
        if (this.unsent.size) this.retrying = setTimeout(() => this.send(), RETRY_MS);
      }
    }));
  }

  async sendTyped(box, typed) {
    const [action, name, ...details] = typed;
    await this.request(action, name, JSON.stringify(action === "write" ? [...details, box.saved] : details));
    box.saved = details.at(-1);
    if (this.unsent.get(box) === typed) this.unsent.delete(box);
  }

  async request(...asked) {
    const { made, problems, decks } = await (await this.post(...asked)).json();
    this.decks = decks;
    if (made) this.choose(made);
    return problems;
  }

  // Both of these are for the deck that is drawn, which another may be about to replace.
  edit(action, ...details) {
    return this.send(action, this.drawn, JSON.stringify(details));
  }

  // Only the latest text of each box is sent.
  type(box, action, ...details) {
    this.unsent.set(box, [action, this.drawn, ...details]);
    this.send();
  }

  choose(name) {
    this.chosen = name;
    if (this.deck.own) remembered(CHOSEN, name);
  }

  say(problems) {
    update(this.message, { textContent: problems.join("\n") });
  }

  async show() {
    if (!this.node) this.build();
    this.chosen ??= remembered(CHOSEN);
    await this.send("list");
    this.node.showModal();
  }

  // Once all that was typed has been saved.
  async using(work) {
    await this.send("list");
    try {
      await work(this.deck);
    } catch (error) {
      this.say([inWords(error)]);
    }
  }

  present(number) {
    return this.using(({ name, slides }) => {
      this.node.close();
      this.card.clicker.open(name, slides, number, { notes: false });
    });
  }

  visit(link) {
    this.node.close();
    this.card.turnTo(...parts(link), { alone: true });
  }

  build() {
    const picker = element("input", { type: "file", ariaLabel: "Deck file", hidden: true });
    picker.onchange = async () => {
      await this.send("open", picker.files[0].name, picker.files[0].slice(0, 2 ** 24)); // the server refuses far less
      picker.value = "";
    };
    this.menu = element("select", { ariaLabel: "Deck" });
    this.menu.onchange = () => (this.choose(this.menu.value), this.draw(), this.send("list"));
    this.title = element("input", { ariaLabel: "Deck title", maxLength: 120, dir: "auto" });
    this.title.oninput = () => this.type(this.title, "retitle", this.title.value);
    this.message = element("p", { className: "lab-error", role: "alert" });
    this.list = new SlideList(this);
    this.deleter = button("Delete", () => confirm(`Delete “${this.deck.title}” for good?`) && this.edit("delete"));
    const withNotes = checkbox("Notes in HTML");
    this.uses = [
      Object.assign(button("Present deck", () => this.present(1)), { className: "primary" }),
      button("PowerPoint", () => this.using((deck) => exportDeck(this.card, deck, "pptx"))),
      button("HTML page", () => this.using((deck) => exportDeck(this.card, deck, "html", withNotes.control.checked))),
    ];
    const saver = button("Save file", () => this.using(async ({ name, title }) => save(await (await this.post("save", name)).blob(), fileName(title, "toml"))));
    const worksheet = element("a", { href: new URL("worksheet.html", import.meta.url), target: "_blank" }, "Student worksheet");
    this.node = element("dialog", { className: "lab-dialog lab-decks", ariaLabel: "Decks" },
      element("header", {},
        element("h2", {}, "Decks"), this.menu,
        button("New", () => this.send("new")), button("Make a copy", () => this.edit("copy")), this.deleter,
        button("Open file", () => picker.click()), saver, picker,
        Object.assign(button("✕", () => this.node.close()), { ariaLabel: "Close" }),
      ),
      this.message,
      element("section", {}, this.title, (this.remark = element("p")), this.list.node),
      element("footer", {}, ...this.uses, withNotes, worksheet),
    );
    this.card.stage.node.append(this.node);
  }

  draw() {
    const { name, title, own, slides } = this.deck;
    this.drawn = name;
    fill(this.menu, this.decks.map((deck) => [deck.name, `${deck.title || "Untitled"} (${deck.slides.length})`]), (options) =>
      options.map(([value, label]) => element("option", { value }, label)),
    );
    update(this.menu, { value: name });
    update(this.title, { readOnly: !own, value: title });
    const empty = slides.length ? "" : "No slides yet. Open any view, and press “Add to deck” under its figure.";
    update(this.remark, { textContent: own ? empty : "This lecture ships with the dashboard. Make a copy to change it." });
    update(this.deleter, { disabled: !own });
    for (const use of this.uses) update(use, { disabled: !slides.length });
    this.list.show(this.deck);
  }
}
