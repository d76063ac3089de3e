// The figure, a Plotly chart or an SVG diagram: on the screen, and as a file.

import { Diagram } from "./diagram.js";
import { element, update } from "./dom.js";

export const plotlyReady = new Promise((onload) =>
  document.head.append(element("script", { src: new URL("plotly.min.js", import.meta.url), onload })),
);
const CONFIG = { displayModeBar: false, showTips: false, doubleClick: false };
const PRESENTATION_ZOOM = 1.35;

export class Figure {
  constructor(onPick) {
    this.onPick = onPick;
    this.plot = element("div", { className: "lab-plot" });
    this.drawing = new Diagram((pick) => onPick({ pick }));
    this.diagram = this.drawing.node;
    this.node = element("div", { className: "lab-room", role: "img" }, this.plot, this.diagram);
    new ResizeObserver(() => this.measure()).observe(this.node);
  }

  // Only when the room or the theme changes: asking before every figure would force a layout.
  measure() {
    const { clientWidth: width, clientHeight: height } = this.node;
    this.room = { width, height, isDark: getComputedStyle(this.node).colorScheme === "dark", isNarrow: innerWidth < 768 };
    this.draw();
  }

  // It is laid out at its own size, then scaled: up for the back row, down for a phone.
  draw(screen = this.screen) {
    if (!(this.screen = screen)) return;
    const { figure, minSize, display, dark, finding } = screen;
    const isDiagram = figure?.startsWith("<svg");
    update(this.plot, { hidden: !figure || isDiagram });
    update(this.diagram, { hidden: !isDiagram });
    update(this.node, { ariaLabel: finding, role: isDiagram && figure.includes("tabindex") ? "group" : "img" });
    const { width, isDark, isNarrow } = this.room ?? {};
    if (!figure || !width) return;
    const wanted = Math.max(display.present ? PRESENTATION_ZOOM : 1, width / (display.present ? 920 : 1100));
    let zoom = Math.min(wanted, width / minSize[0]);
    const height = isNarrow ? Math.round(zoom * (minSize[1] + 40)) : this.room.height;
    update(this.node.style, { height: isNarrow ? `${height}px` : "" });
    zoom = Math.min(zoom, height / minSize[1]);
    const size = { width: Math.floor(width / zoom), height: Math.floor(Math.min(height / zoom, 620)) };

    const drawn = [size.width, size.height, zoom, isDark, figure].join();
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    const themed = isDark ? figure.replace(/#[0-9a-f]{6}/g, (colour) => dark[colour] ?? colour) : figure;
    if (isDiagram) return this.drawing.show(themed);
    const { data, layout } = JSON.parse(themed);
    this.plot.style.transform = `scale(${zoom})`;
    const drawing = Plotly.react(this.plot, data, { ...layout, ...size }, CONFIG);
    this.listening ??= this.plot.on("plotly_click", ({ points: [point] }) =>
      this.onPick({ x: point.x, y: point.y, part: point.data.meta }),
    );
    return drawing;
  }
}

// A slide holds a diagram as an image. In an SVG file its shapes and text should stay editable.
function inlineDiagram(text) {
  const parse = (markup) => new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  const slide = parse(text);
  for (const image of slide.querySelectorAll(".imagelayer image")) {
    const bytes = Uint8Array.from(atob(image.href.baseVal.split(",")[1]), (byte) => byte.charCodeAt(0));
    const diagram = parse(new TextDecoder().decode(bytes));
    for (const name of ["x", "y", "width", "height"]) diagram.setAttribute(name, image.getAttribute(name));
    image.replaceWith(diagram);
  }
  return new XMLSerializer().serializeToString(slide);
}

export async function save(kind, response) {
  let file = await response.blob();
  if (kind === "png" || kind === "svg") {
    const figure = JSON.parse(await file.text());
    const { width, height } = figure.layout;
    file = await (await fetch(await Plotly.toImage(figure, { format: kind, width, height, scale: 2 }))).blob();
  }
  if (kind === "svg") file = new Blob([inlineDiagram(await file.text())], { type: file.type });
  const href = URL.createObjectURL(file);
  element("a", { download: response.headers.get("X-Lab-File"), href }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
