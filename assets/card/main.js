// The card: a control changes the address, the address fetches a screen, and the stage draws it.

import { Address } from "./address.js";
import { Clicker } from "./clicker.js";
import { Decks } from "./decks.js";
import { inWords } from "./dom.js";
import { plotlyReady, saveFigure } from "./files.js";
import { Stage } from "./stage.js";

const LATEST_WRITE_MS = 100;
const DOUBLE_CLICK_MS = 500;
const TURNS_SETTLE_MS = 150;
const RETRY_MS = 1000;
const PRESENCE_MS = 20_000;

class Card {
  constructor(component) {
    this.component = component;
    this.tab = component.data.tab;
    this.address = new Address(component.data.titles.map((title) => title.toLowerCase()), component.data.shared, component.data.opened);
    this.clicker = new Clicker(this);
    this.decks = new Decks(this);
    this.stage = new Stage(this);
    this.corrections = [];
    this.arriving = true;

    const listen = (type, handle) => addEventListener(type, handle, { capture: true });
    listen("pointerdown", ({ target }) => {
      this.address.write(); // this press may leave the page
      if (target.type !== "text" && target.type !== "textarea") this.address.gesture = null;
      this.held = target.type === "range";
    });
    listen("keydown", (event) => {
      this.held = event.repeat;
      this.clicker.onKey(event);
    });
    for (const type of ["pointerup", "pointercancel", "keyup"]) listen(type, () => this.release());
    listen("popstate", (event) => {
      if (event === this.nudge) return;
      this.address.read();
      this.changed();
    });
    addEventListener("focus", () => this.request || this.fetchScreen()); // another tab may have acted
    listen("pagehide", () => this.ask("presence", { method: "DELETE", keepalive: true }).catch(() => {}));
    setInterval(() => this.ask("presence", { method: "PUT" }).catch(() => {}), PRESENCE_MS);
    this.fetchScreen();
  }

  // Streamlit calls this after each of its reruns, and when the theme changes.
  rerun(component) {
    this.component = component;
    const { changes, tab } = component.data;
    this.tab = tab;
    if (this.address.isPresenting) {
      // Its page links are hidden, so another page here is a late reply, which rewrote the address.
      this.address.write();
      if (component.data.page.toLowerCase() !== this.address.page) this.tellStreamlit();
    } else if (this.address.page !== this.address.pageInPath) {
      this.address.followPath();
      this.changed();
    }
    if (changes && changes.serial !== this.applied) {
      this.applied = changes.serial;
      this.address.forget(Object.keys(changes.settings));
      this.change(changes.settings);
    }
    this.stage.figure.measure();
  }

  change(changes, gesture) {
    this.address.change(changes, gesture);
    this.writeAddress(LATEST_WRITE_MS);
    this.changed();
  }

  turnTo(page, settings, options) {
    const isAnother = page !== this.address.page;
    this.address.turnTo(page, settings, options);
    this.changed();
    if (isAnother) this.tellStreamlit();
  }

  // It follows the address as it does for Back. Its own switch_page would add two entries.
  tellStreamlit() {
    clearTimeout(this.telling);
    this.telling = setTimeout(() => {
      this.address.write();
      dispatchEvent((this.nudge = new PopStateEvent("popstate")));
    }, this.address.isPresenting * TURNS_SETTLE_MS);
  }

  // After the figure if that is quick, since a write keeps the browser busy for several ms. Not
  // while a control is held, since browsers ration them.
  writeAddress(delay) {
    clearTimeout(this.writing);
    this.writing = setTimeout(() => this.held || this.address.write(), delay);
  }

  // A held control has one request under way at a time, so the figure follows it at the server's
  // pace. Any other change cancels the request before it, whose reply is then never drawn.
  changed() {
    this.corrections = [];
    if (this.held && this.request) this.behind = true;
    else this.fetchScreen();
  }

  release() {
    if (!this.held) return;
    this.held = false;
    this.writeAddress(this.request ? LATEST_WRITE_MS : 0);
    if (this.behind) this.fetchScreen();
  }

  async ask(path, { headers, ...options } = {}) {
    const response = await fetch(new URL(path, import.meta.url), { ...options, headers: { "X-Lab-Tab": this.tab, ...headers } });
    if (response.ok) return response;
    const isRefusal = response.status === 400;
    throw Object.assign(new Error(isRefusal ? await response.text() : `The server answered ${response.status}.`), { isRefusal });
  }

  async fetchScreen() {
    const { address, stage } = this;
    clearTimeout(this.timer);
    this.request?.abort();
    const { signal } = (this.request = new AbortController());
    this.behind = false;
    stage.node.ariaBusy = true;
    let screen;
    try {
      const headers = this.arriving ? { "X-Lab-Arriving": "1" } : {};
      screen = await (await this.ask(`screen/${address.page}?${address.query}`, { signal, headers })).json();
      await plotlyReady;
    } catch (error) {
      if (signal.aborted) return;
      this.request = null;
      stage.node.classList.add("outdated");
      stage.status.textContent = `${error instanceof TypeError ? "No connection." : error.message} Trying again…`;
      stage.node.dataset.drawn ??= "";
      this.timer = setTimeout(() => this.fetchScreen(), RETRY_MS);
      return;
    }
    if (signal.aborted) return;
    this.request = null;
    this.arriving = false;
    const isLatest = !this.behind;
    address.unlinked = screen.unlinked;
    if (isLatest) {
      address.fitted = screen.query;
      if (screen.corrections.length) [this.corrections, address.asked] = [screen.corrections, screen.query];
      this.writeAddress(0);
      stage.node.ariaBusy = false;
      if (screen.activity.poll_ms) this.timer = setTimeout(() => this.fetchScreen(), screen.activity.poll_ms);
    } else this.fetchScreen();
    if (isLatest) this.clicker.learn(screen);
    if (isLatest && this.request) return; // it has turned to another slide
    stage.node.classList.remove("outdated");
    stage.show(screen, this.component.data.titles[address.names.indexOf(address.page)], this.corrections, isLatest);
  }

  press(name, ...details) {
    if (name === "files") return this.component.setTriggerValue("files", this.stage.figure.screen.subject);
    if (name === "decks") return this.decks.show();
    if (name === "reset") return this.clicker.reset();
    if (name === "previous" || name === "next") return this.clicker.turn(name === "next" ? 1 : -1);
    const { page } = this.address;
    if (this.acting === name) return; // a double click must not start two runs
    this.acting = name;
    return this.reporting(async () => {
      const { page: to, ...changes } = await this.act(name, ...details);
      if (page !== this.address.page) this.change(this.address.only(changes, true));
      else if (to) this.turnTo(to, changes);
      else this.change(changes);
    }).finally(() => setTimeout(() => (this.acting = null), name.startsWith("Start") ? DOUBLE_CLICK_MS : 0));
  }

  async act(...action) {
    const { page, query } = this.address;
    return (await this.ask(`act/${page}?${query}`, { method: "POST", body: JSON.stringify(action) })).json();
  }

  exported(kind) {
    const { page, query } = this.address;
    return this.ask(`export/${kind}/${page}?${query}&title=${this.stage.exports.isTitled}`);
  }

  download(kind) {
    return this.reporting(async () => saveFigure(kind, await this.exported(kind)));
  }

  async reporting(attempt) {
    try {
      return await attempt();
    } catch (error) {
      this.say(inWords(error));
    }
  }

  // Until the next change.
  say(note) {
    this.corrections = [note];
    this.fetchScreen();
  }
}

let card;
const places = {};

// Streamlit mounts a component for each of the stage's three places, in any order.
export function mount(component, shareTheme) {
  places[component.data.place] = component.parentElement;
  if (component.data.place === "card") {
    if (card) card.rerun(component);
    else card = new Card(component);
  }
  if (!card) return;
  card.stage.settle(places);
  shareTheme(card.address.paths);
}
