// Draws what pages/ui/frame.py sends. All text goes in as textContent, never as markup.

import { SliderWatch } from "./sliders.js";

const plotlyReady = new Promise((resolve) => {
  const script = document.createElement("script");
  script.src = new URL("plotly.js", import.meta.url);
  script.onload = resolve;
  document.head.append(script);
});
const CONFIG = { displayModeBar: false, showTips: false, doubleClick: false };
const PRESENTATION_ZOOM = 1.35;
const frames = new WeakMap();

// Clickers send these keys. They turn the page even while a slider or a text box has the focus.
addEventListener("keydown", (event) => {
  const way = { PageUp: "previous", PageDown: "next" }[event.key];
  const target = way && document.querySelector(`.st-key-${way} button`);
  if (!target) return;
  event.preventDefault();
  event.stopPropagation();
  target.click();
}, { capture: true });

function element(tag, className = "", text = "", ...children) {
  const node = Object.assign(document.createElement(tag), { className, textContent: text });
  node.append(...children);
  return node;
}

function button(label, onclick) {
  return Object.assign(element("button", "", label), { type: "button", onclick });
}

function save(name, href) {
  Object.assign(element("a"), { download: name, href }).click();
}

function saveText(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  save(name, href);
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function download({ kind, name, content }) {
  if (kind === "csv") return saveText(name, "text/csv", content);
  await plotlyReady;
  const figure = JSON.parse(content);
  const size = { width: figure.layout.width, height: figure.layout.height, scale: 2 };
  const image = await Plotly.toImage(figure, { format: kind, ...size, imageDataOnly: kind === "svg" });
  if (kind === "svg") saveText(name, "image/svg+xml", image);
  else save(name, image);
}

async function copyLink({ target }) {
  if (navigator.clipboard) await navigator.clipboard.writeText(location.href);
  else {
    // A room served over plain http has no clipboard API.
    const box = Object.assign(element("textarea"), { value: location.href });
    target.after(box);
    box.select();
    document.execCommand("copy");
    box.remove();
  }
  target.textContent = "✓ Copied";
  setTimeout(() => (target.textContent = "Copy link"), 1500);
}

class Frame {
  constructor(parent) {
    const part = (name, tag = "div") => (this[name] = element(tag, `lab-${name}`));
    this.last = {};
    part("room").append(part("plot"));
    part("activity").append(part("progress", "progress"), part("status", "span"), part("actions", "span"));
    part("exports").append(
      ...["PNG", "SVG", "CSV"].map((kind) => button(kind, () => this.send({ export: kind.toLowerCase() }))),
      button("Copy link", copyLink),
    );
    part("footer").append(part("caption", "span"), this.activity, this.exports);
    part("frame").append(
      part("strip"), part("finding", "h2"), part("notes"), this.room, part("facts"), this.footer,
    );
    this.room.role = "img";
    this.notes.role = "status";
    this.strip.role = "toolbar";
    this.strip.ariaLabel = "Choose a character with the arrow keys";
    this.strip.onkeydown = (event) => this.walkStrip(event);
    this.progress.ariaLabel = "Progress";
    parent.append(this.frame);
    this.resizes = new ResizeObserver(() => this.drawFigure());
    this.resizes.observe(this.room);
    this.sliders = new SliderWatch((drag) => this.send({ drag }));
  }

  send(event) {
    this.component.setTriggerValue("event", event);
  }

  // Runs `draw` only if `value` differs from the last time, so focus and clicks survive a redraw.
  whenChanged(name, value, draw) {
    const text = JSON.stringify(value);
    if (text !== this.last[name]) draw(value);
    this.last[name] = text;
  }

  // Each update comes twice, by pages/ui/express.py and by Streamlit. The first to arrive is drawn.
  update(data) {
    const repeated = data.line === this.data?.line && data.serial <= this.data.serial;
    if (repeated) return this.drawFigure(); // the theme may have changed
    if (data.line !== this.data?.line) this.listen(data.line);
    this.data = data;
    this.sliders.answered(data.followsDrags);
    const action = (name) => button(name, () => this.send({ action: name }));
    this.finding.textContent = this.room.ariaLabel = data.finding;
    this.caption.textContent = this.caption.title = data.caption;
    this.status.textContent = data.status;
    this.progress.hidden = data.fraction === null;
    this.progress.value = data.fraction ?? 0;
    this.whenChanged("actions", data.actions, (names) => this.actions.replaceChildren(...names.map(action)));
    this.whenChanged("notes", [data.pinned, data.notes], ([pinned, notes]) =>
      this.notes.replaceChildren(
        ...(pinned ? [element("p", "pinned", pinned)] : []),
        ...notes.map((note) => element("p", "", note)),
      ),
    );
    this.whenChanged("facts", data.facts, (facts) =>
      this.facts.replaceChildren(
        ...facts.map((fact) =>
          element("div", fact.tone, "", element("small", "", fact.label),
            element(fact.is_code ? "code" : "b", "", fact.value), fact.action && action(fact.action)),
        ),
      ),
    );
    this.drawStrip(data.strip);
    if (data.download) download(data.download);
    this.drawFigure();
    clearTimeout(this.timer);
    if (data.poll) this.timer = setTimeout(() => this.component.setTriggerValue("tick", true), data.poll);
  }

  listen(secret) {
    this.line?.close();
    const line = (this.line = new WebSocket(new URL("express", import.meta.url.replace(/^http/, "ws"))));
    line.onopen = () => line.send(secret);
    line.onmessage = (message) => {
      const data = JSON.parse(message.data);
      const tooLate = data.isPreview && !this.sliders.held;
      if (!tooLate && String(data.view) === String(this.data.view)) this.update(data);
    };
  }

  drawStrip(strip) {
    this.whenChanged("strip", strip?.text ?? [], (text) =>
      this.strip.replaceChildren(
        ...text.map((symbol, character) =>
          Object.assign(button(symbol, () => this.send({ character })), { title: `position ${character}` }),
        ),
      ),
    );
    this.whenChanged("choice", strip, () =>
      [...this.strip.children].forEach((cell, index) => {
        const chosen = index === strip.position;
        cell.ariaPressed = chosen;
        cell.tabIndex = chosen ? 0 : -1;
        cell.className = strip.dims_future && index > strip.position ? "future" : "";
        cell.style.setProperty("--shade", `${100 * (strip.shades[index] ?? 0)}%`);
      }),
    );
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

  // The figure is laid out at its own size, then scaled: up for the back row, down for a phone.
  async drawFigure() {
    if (!window.Plotly) await plotlyReady;
    const { figure, minSize, presenting, dark, finding, caption } = this.data;
    this.plot.hidden = !figure;
    const { clientWidth: width } = this.room;
    if (!figure || !width) return;
    const narrow = innerWidth < 768;
    const wanted = Math.max(presenting ? PRESENTATION_ZOOM : 1, width / (presenting ? 920 : 1100));
    let zoom = Math.min(wanted, width / minSize[0]);
    this.room.style.height = narrow ? `${Math.round(zoom * (minSize[1] + 40))}px` : "";
    const height = this.room.clientHeight;
    zoom = Math.min(zoom, height / minSize[1]);
    const isDark = getComputedStyle(this.frame).colorScheme === "dark";
    const size = { width: Math.floor(width / zoom), height: Math.floor(Math.min(height / zoom, 620)) };

    const drawn = [size.width, size.height, zoom, isDark, figure].join();
    if (drawn !== this.drawn) {
      this.drawn = drawn;
      const themed = isDark ? figure.replace(/#[0-9a-f]{6}/g, (colour) => dark[colour] ?? colour) : figure;
      const { data, layout } = JSON.parse(themed);
      this.plot.style.transform = `scale(${zoom})`;
      await Plotly.react(this.plot, data, { ...layout, ...size }, CONFIG);
      this.listening ??= this.plot.on("plotly_click", ({ points: [point] }) => {
        if (this.data.pickable) this.send({ point: { x: point.x, y: point.y, pick: point.customdata, part: point.data.meta } });
      });
    }
    this.frame.dataset.drawn = `${finding} | ${caption}`;
  }

  destroy() {
    clearTimeout(this.timer);
    this.resizes.disconnect();
    this.sliders.stop();
    this.line?.close();
    this.frame.remove();
  }
}

export default function (component) {
  const parent = component.parentElement;
  if (!frames.has(parent)) frames.set(parent, new Frame(parent));
  frames.get(parent).component = component;
  frames.get(parent).update(JSON.parse(new TextDecoder().decode(component.data)));
  return () => {
    frames.get(parent)?.destroy();
    frames.delete(parent);
  };
}
