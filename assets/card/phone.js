// A figure on a narrow screen. Its panels stack, and what is still too wide to read scrolls.

import { element } from "./dom.js";

const SMALLEST_TEXT = 9.05; // pixels
const USUAL_ZOOM = SMALLEST_TEXT / 11;
const SQUEEZE = 1.25; // a plot that is only this much too wide is laid out narrower
const TITLE_HEIGHT = 26;

export function legibleZoom(texts) {
  const sizes = [...texts].filter((text) => text.textContent.trim()).map((text) => parseFloat(getComputedStyle(text).fontSize));
  return SMALLEST_TEXT / Math.min(Infinity, ...sizes);
}

// The panels that gptcore/figures/parts.py put side by side go under each other.
export function stackPlot({ data, layout }, [minWidth, minHeight], room) {
  const { margin } = layout;
  const panels = Object.keys(layout).filter((name) => /^xaxis\d*$/.test(name)).map((name) => name.slice(5));
  const legend = layout.showlegend ? 10 * new Set(data.map(({ name }) => name)).size : 0;
  const fitted = (needed) => Math.floor(Math.max(room, needed < (SQUEEZE * room) / USUAL_ZOOM ? Math.min(needed, room / USUAL_ZOOM) : needed));
  if (panels.length < 2 || minWidth <= room || layout.meta === "one table") {
    return { data, layout: { ...layout, width: fitted(minWidth), height: minHeight + 60 + legend } };
  }

  const across = minWidth - margin.l - margin.r;
  const domains = panels.map((n) => layout[`xaxis${n}`].domain);
  margin.l = Math.max(margin.l, Math.round(across * (domains[1][0] - domains[0][1])));
  const width = fitted(across * Math.max(...domains.map(([from, to]) => to - from)) + margin.l + margin.r);
  const [gap, pitch] = [margin.b + 12, minHeight];
  const inner = panels.length * pitch - gap;
  const titles = layout.annotations.map(({ x }) => domains.findIndex(([from, to]) => from <= x && x <= to));
  panels.forEach((n, place) => {
    const title = layout.annotations[titles.indexOf(place)];
    const top = 1 - (place * pitch + (title ? TITLE_HEIGHT : 0)) / inner;
    const bottom = Math.max(0, 1 - ((place + 1) * pitch - gap) / inner);
    layout[`xaxis${n}`].domain = [0, 1];
    layout[`yaxis${n}`].domain = [bottom, top];
    if (title) Object.assign(title, { x: 0.5, y: top });
    for (const { xaxis, colorbar } of data) if (xaxis === `x${n}` && colorbar) Object.assign(colorbar, { y: bottom, len: top - bottom });
  });
  return { data, layout: { ...layout, width, height: inner + margin.t + margin.b + legend } };
}

// A label that lies across panels becomes a line of ordinary text, in the same colours.
function caption(text) {
  const spans = [...text.childNodes].map((part) =>
    element("span", { style: `color: ${getComputedStyle(part instanceof Element ? part : text).fill}` }, part.textContent),
  );
  return element("p", {}, ...spans);
}

// One copy of the diagram for each panel that it lists, cut down to that. Returns whether all fit.
export function stackDiagram(svg, room) {
  const whole = svg.viewBox.baseVal;
  const [marks, texts] = [[...svg.querySelectorAll("rect, path, circle, text")], svg.querySelectorAll("text")];
  const isStacked = svg.dataset.panels && whole.width * legibleZoom(texts) > room;
  const panels = isStacked ? JSON.parse(svg.dataset.panels) : [[0, 0, whole.width, whole.height]];
  svg.style.cssText = `width: ${whole.width}px; height: ${whole.height}px`;
  const [origin, boxes] = [svg.getBoundingClientRect(), marks.map((mark) => mark.getBoundingClientRect())];
  const isIn = (index, [left, top, right, bottom]) => {
    const { x, y, width, height } = boxes[index];
    if (!isStacked || !(width || height)) return true; // hidden until its token is pointed at
    const [across, down] = [x - origin.x, y - origin.y];
    if (marks[index].tagName !== "text") return across < right && across + width > left && down < bottom && down + height > top;
    return across > left - 3 && across + width < right + 3 && down + height / 2 > top && down + height / 2 < bottom;
  };

  let allFit = true;
  const nodes = panels.map((panel) => {
    const [left, top, right, bottom] = panel;
    const own = marks.filter((mark, index) => mark.tagName === "text" && isIn(index, panel));
    const zoom = Math.max(Math.min(1, room / (right - left)), legibleZoom(own));
    const copy = svg.cloneNode(true);
    copy.querySelectorAll("rect, path, circle, text").forEach((mark, index) => isIn(index, panel) || mark.remove());
    for (const group of copy.querySelectorAll("g[tabindex]:empty")) group.remove();
    copy.setAttribute("viewBox", [left, top, right - left, bottom - top].join(" "));
    copy.style.cssText = `width: ${zoom * (right - left)}px; height: ${zoom * (bottom - top)}px`;
    allFit &&= zoom * (right - left) < room + 2;
    return element("div", { className: "lab-panel" }, copy);
  });
  const loose = marks.filter((mark, index) => mark.tagName === "text" && !panels.some((panel) => isIn(index, panel)));
  svg.replaceWith(...nodes, ...loose.map(caption));
  return allFit;
}
