// The settings, kept in the address. Streamlit owns its path, and this file its query.

const PASSED_ON = ["embed", "embed_options"]; // Streamlit's own

export class Address {
  constructor(names, shared, opened) {
    this.names = names;
    this.shared = shared;
    this.base = new URL(".", location.href).pathname;
    this.left = {}; // each page's settings, as it was last seen
    this.unlinked = [];
    this.passedOn = [...new URLSearchParams(location.search)].filter(([name]) => PASSED_ON.includes(name));
    this.read();
    // A page link that is clicked before this script has loaded must not lose the first settings.
    if (!this.hasSettings) this.asked = this.only(opened, true);
  }

  get hasSettings() {
    return /[?&](?!embed)/.test(location.search);
  }

  only(settings, shared) {
    return Object.fromEntries(Object.entries(settings ?? {}).filter(([name]) => this.shared.includes(name) === shared));
  }

  get pageInPath() {
    const name = location.pathname.slice(this.base.length).toLowerCase();
    return this.names.includes(name) ? name : this.names[0];
  }

  get paths() {
    return [this.base, ...this.names.map((name) => this.base + name)];
  }

  get isPresenting() {
    return /^(true|1)$/i.test(this.asked.present);
  }

  pathOf(page) {
    return this.base + (page === this.names[0] ? "" : page);
  }

  get query() {
    return new URLSearchParams(this.asked).toString();
  }

  // `asked` is what the viewer chose, and `fitted` what the server made of it. Keeping both lets
  // a width come back when trained weights are put away.
  read() {
    if (this.page) this.left[this.page] = this.asked;
    this.page = this.pageInPath;
    this.asked = Object.fromEntries(new URLSearchParams(location.search));
    this.fitted = this.gesture = this.adding = null;
  }

  // Streamlit has added an entry for another page. A link of its own brings no settings.
  followPath() {
    if (!this.hasSettings) {
      this.carryTo(this.pageInPath);
      this.write();
    } else this.read();
  }

  // With `alone`, these are all the settings, and none is carried along.
  turnTo(page, settings, { alone = false, replaces = false } = {}) {
    this.write();
    this.carryTo(page);
    this.asked = { ...(!alone && this.asked), ...settings };
    history[replaces ? "replaceState" : "pushState"](null, "", this.url(this.pathOf(page)));
  }

  // The shared settings go along, and the page's own are as they were left.
  carryTo(page) {
    this.left[this.page] = this.asked;
    const own = this.only(this.left[page], false);
    if (this.left[page]?.text !== this.asked.text) delete own.position;
    this.asked = { ...own, ...this.only(this.asked, true) };
    this.page = page;
    this.fitted = this.gesture = this.adding = null;
  }

  // One gesture, such as a drag or a typed sentence, makes one history entry.
  change(changes, gesture = Symbol()) {
    const before = this.query;
    const merged = Object.entries({ ...this.asked, ...changes }).filter(([, value]) => value !== null);
    this.asked = Object.fromEntries(merged.map(([name, value]) => [name, String(value)]));
    if (this.query === before) return;
    this.adding ||= gesture !== this.gesture;
    this.gesture = gesture;
    this.fitted = null;
  }

  forget(names) {
    for (const settings of Object.values(this.left)) for (const name of names) delete settings[name];
  }

  url(pathname) {
    const linked = Object.entries(this.fitted ?? this.asked).filter(
      ([name]) => !this.unlinked.includes(name) && !PASSED_ON.includes(name),
    );
    const search = new URLSearchParams([...linked, ...this.passedOn]);
    return Object.assign(new URL(location.href), { pathname, search }).href;
  }

  write() {
    const isAstray = this.page !== this.pageInPath;
    if (isAstray && !this.isPresenting) return; // a page link was clicked
    const url = this.url(isAstray ? this.pathOf(this.page) : location.pathname);
    if (url !== location.href) history[this.adding ? "pushState" : "replaceState"](null, "", url);
    this.adding = false;
  }
}
