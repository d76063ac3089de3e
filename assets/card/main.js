// The card: a control changes the address, the address fetches a screen, and the stage draws it.

import { Address } from "./address.js";
import { plotlyReady, save } from "./figure.js";
import { Stage } from "./stage.js";

const LATEST_WRITE_MS = 100;
const DOUBLE_CLICK_MS = 500;
const RETRY_MS = 1000;
const PRESENCE_MS = 20_000;

class Card {
  constructor(component) {
    this.component = component;
    this.tab = component.data.tab;
    this.address = new Address(component.data.titles.map((title) => title.toLowerCase()), component.data.shared, component.data.opened);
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
      this.turnOnClicker(event);
    });
    for (const type of ["pointerup", "pointercancel", "keyup"]) listen(type, () => this.release());
    listen("popstate", () => {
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
    if (this.address.page !== this.address.pageInPath) {
      this.address.followPath();
      this.changed();
    }
    if (changes && changes.serial !== this.applied) {
      this.applied = changes.serial;
      this.address.forget(Object.keys(changes.settings));
      this.change(changes.settings);
    }
    if (this.wanted) this.turn(0);
    this.stage.figure.measure();
  }

  change(changes, gesture) {
    this.address.change(changes, gesture);
    this.writeAddress(LATEST_WRITE_MS);
    this.changed();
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
    throw new Error(response.status === 400 ? await response.text() : `The server answered ${response.status}.`);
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
    stage.node.classList.remove("outdated");
    stage.show(screen, this.component.data.titles[address.names.indexOf(address.page)], this.corrections, isLatest);
  }

  press(name, ...details) {
    if (name === "files") return this.component.setTriggerValue("files", this.stage.figure.screen.subject);
    if (name === "previous" || name === "next") return this.turn(name === "next" ? 1 : -1);
    const { page, query } = this.address;
    if (this.acting === name) return; // a double click must not start two runs
    this.acting = name;
    return this.reporting(async () => {
      const body = JSON.stringify([name, ...details]);
      const { page: to, ...changes } = await (await this.ask(`act/${page}?${query}`, { method: "POST", body })).json();
      if (page !== this.address.page) this.change(this.address.only(changes, true));
      else if (to) this.address.turnTo(to, changes);
      else this.change(changes);
    }).finally(() => setTimeout(() => (this.acting = null), name.startsWith("Start") ? DOUBLE_CLICK_MS : 0));
  }

  download(kind) {
    const { page, query } = this.address;
    return this.reporting(async () => save(kind, await this.ask(`export/${kind}/${page}?${query}`)));
  }

  async reporting(attempt) {
    try {
      await attempt();
    } catch (error) {
      this.corrections = [error instanceof TypeError ? "No connection, so that was not done." : error.message];
      this.fetchScreen();
    }
  }

  // One page at a time: until Streamlit has caught up, its reply would put the last page back.
  turn(by) {
    const { names, page } = this.address;
    this.wanted = names[names.indexOf(this.wanted ?? page) + by] ?? this.wanted;
    if (!this.wanted || page !== this.component.data.page.toLowerCase()) return;
    this.address.write();
    if (this.wanted !== page) this.address.turnTo(this.wanted);
    this.wanted = null;
  }

  // Clickers send these keys. They turn the page even while a slider or a text box has the focus.
  turnOnClicker(event) {
    const by = { PageUp: -1, PageDown: 1 }[event.key];
    if (!by || !this.stage.figure.screen?.display.present) return;
    event.preventDefault();
    this.turn(by);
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
  for (const [name, parent] of Object.entries(places)) {
    if (card.stage.nodes[name].parentNode !== parent) parent.append(card.stage.nodes[name]);
  }
  shareTheme(card.address.paths);
}
