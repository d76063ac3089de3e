// The figure on the screen: a Plotly chart or an SVG diagram.

import { Diagram } from "./diagram.js";
import { element, update } from "./dom.js";
import { legibleZoom, stackDiagram, stackPlot } from "./phone.js";

const CONFIG = { displayModeBar: false, showTips: false, doubleClick: false };
const PRESENTATION_ZOOM = 1.35;
const TAP_PIXELS = 10;

export class Figure {
  constructor(onPick) {
    this.onPick = (point) => this.isGesture || onPick(point);
    this.plot = element("div", { className: "lab-plot" });
    this.drawing = new Diagram((pick) => this.onPick({ pick }));
    this.diagram = this.drawing.node;
    this.node = element("div", { className: "lab-room", role: "img" }, this.plot, this.diagram);
    this.hint = element("p", { className: "lab-swipe", hidden: true }, "Swipe the figure sideways for the rest ⇄");
    new ResizeObserver(() => this.measure()).observe(this.node);
    this.watchFingers();
  }

  // Plotly takes the end of any touch for a click, even of a pinch or a swipe.
  watchFingers() {
    const listen = (type, handle) => this.node.addEventListener(type, handle, { capture: true, passive: true });
    let start;
    listen("touchstart", ({ touches }) => {
      [start] = touches;
      this.isGesture = touches.length > 1;
    });
    for (const type of ["touchmove", "touchend"]) listen(type, ({ touches, changedTouches: [{ screenX, screenY }] }) => {
      this.isGesture ||= touches.length > (type === "touchmove") || Math.hypot(screenX - start.screenX, screenY - start.screenY) > TAP_PIXELS;
    });
    listen("pointerdown", ({ pointerType }) => (this.isGesture &&= pointerType === "touch"));
    listen("keydown", () => (this.isGesture = false));
  }

  // Only when the room or the theme changes: asking before every figure would force a layout.
  measure() {
    const { clientWidth: width, clientHeight: height } = this.node;
    const style = getComputedStyle(this.node);
    this.room = { width, height, isDark: style.colorScheme === "dark", isPhone: Boolean(style.getPropertyValue("--phone")) };
    this.draw();
  }

  draw(screen = this.screen) {
    if (!(this.screen = screen)) return;
    const { figure, minSize, display, dark, finding } = screen;
    const isDiagram = figure?.startsWith("<svg");
    update(this.plot, { hidden: !figure || isDiagram });
    update(this.diagram, { hidden: !isDiagram });
    update(this.node, { ariaLabel: display.ask ? "Figure" : finding, role: isDiagram && figure.includes("tabindex") ? "group" : "img" });
    const { width, height, isDark, isPhone } = this.room ?? {};
    const drawn = [width, isPhone || height, display.present, isDark, figure].join();
    if (!width || drawn === this.drawn) return;
    this.drawn = drawn;
    update(this.node.style, { height: "" });
    update(this.hint, { hidden: true });
    if (!figure) return;

    const themed = isDark ? figure.replace(/#[0-9a-f]{6}/g, (colour) => dark[colour] ?? colour) : figure;
    if (!isDiagram) return isPhone ? this.plotOnPhone(JSON.parse(themed)) : this.plotToFit(JSON.parse(themed), minSize, display);
    this.drawing.show(themed, isPhone && ((svg) => (this.hint.hidden = stackDiagram(svg, width))));
  }

  // It is laid out at its own size, then scaled up for the back row.
  plotToFit({ data, layout }, minSize, { present }) {
    const { width, height } = this.room;
    const wanted = Math.max(present ? PRESENTATION_ZOOM : 1, width / (present ? 920 : 1100));
    const zoom = Math.min(wanted, width / minSize[0], height / minSize[1]);
    this.plot.style.transform = `scale(${zoom})`;
    return this.react(data, { ...layout, width: Math.floor(width / zoom), height: Math.floor(Math.min(height / zoom, 620)) });
  }

  async plotOnPhone(spec) {
    const { width } = this.room;
    const { data, layout } = stackPlot(spec, this.screen.minSize, width);
    await this.react(data, layout);
    const zoom = Math.max(width / layout.width, legibleZoom(this.plot.querySelectorAll("text")));
    this.plot.style.transform = `scale(${zoom})`;
    this.node.style.height = `${Math.ceil(zoom * layout.height)}px`;
    this.hint.hidden = zoom * layout.width < width + 2;
  }

  react(data, layout) {
    const drawing = Plotly.react(this.plot, data, layout, CONFIG);
    this.listening ??= this.plot.on("plotly_click", ({ points: [point] }) =>
      this.onPick({ x: point.x, y: point.y, part: point.data.meta }),
    );
    return drawing;
  }
}
