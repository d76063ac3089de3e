// A figure on a narrow screen. Its panels stack, and what is still too wide to read scrolls.

import { element } from "./dom.js";

const SMALLEST_TEXT = 9.05; // pixels
const PANEL_WIDTH = 448; // its 11 px labels can still be read on a screen of 390
const [TITLE_HEIGHT, PLACEHOLDER_HEIGHT] = [26, 110];

export function legibleZoom(texts) {
  const sizes = [...texts].filter((text) => text.textContent.trim()).map((text) => parseFloat(getComputedStyle(text).fontSize));
  return SMALLEST_TEXT / Math.min(Infinity, ...sizes);
}

// The panels that gptcore/figures/parts.py put side by side go under each other, unless the layout
// names a width to draw them at as they are.
export function stackPlot({ data, layout }, [minWidth, minHeight], room) {
  const { margin } = layout;
  const panels = Object.keys(layout).filter((name) => /^xaxis\d*$/.test(name)).map((name) => name.slice(5));
  const legend = layout.showlegend ? 10 * new Set(data.map(({ name }) => name)).size : 0;
  const fitted = (needed) => Math.floor(Math.max(room, needed));
  if (panels.length < 2 || minWidth <= room || layout.meta) {
    const needed = data.filter(({ meta }) => meta !== "wide only");
    return { data: needed, layout: { ...layout, width: fitted(layout.meta?.phone_width ?? minWidth), height: minHeight + 60 + legend } };
  }

  const across = minWidth - margin.l - margin.r;
  const domains = panels.map((n) => layout[`xaxis${n}`].domain);
  margin.l = Math.max(margin.l, Math.round(across * (domains[1][0] - domains[0][1])));
  const widest = across * Math.max(...domains.map(([from, to]) => to - from)) + margin.l + margin.r;
  const width = fitted(Math.min(widest, PANEL_WIDTH));
  const isPlaceholder = (n) => data.every(({ xaxis, mode, text }) => xaxis !== `x${n}` || (mode === "text" && text.length < 2));
  const heights = panels.map((n) => (isPlaceholder(n) ? PLACEHOLDER_HEIGHT : minHeight));
  const above = (place) => heights.slice(0, place).reduce((sum, height) => sum + height, 0);
  const gap = margin.b + 12;
  const inner = above(panels.length) - gap;
  const titles = layout.annotations.map(({ x }) => domains.findIndex(([from, to]) => from < x && x < to));
  panels.forEach((n, place) => {
    const title = layout.annotations[titles.indexOf(place)];
    const top = 1 - (above(place) + (title ? TITLE_HEIGHT : 0)) / inner;
    const bottom = Math.max(0, 1 - (above(place + 1) - gap) / inner);
    layout[`xaxis${n}`].domain = [0, 1];
    layout[`yaxis${n}`].domain = [bottom, top];
    if (title) Object.assign(title, { x: 0.5, y: top });
    for (const { xaxis, colorbar } of data) if (xaxis === `x${n}` && colorbar) Object.assign(colorbar, { y: bottom, len: top - bottom });
  });
  return { data, layout: { ...layout, width, height: inner + margin.t + margin.b + legend } };
}

// Labels that lie in no panel become a line of ordinary text, in the same colours.
function caption(texts) {
  const span = (part) => {
    const { fill, fontWeight } = getComputedStyle(part instanceof Element ? part : part.parentNode);
    return element("span", { style: `color: ${fill}; font-weight: ${fontWeight}` }, part.textContent);
  };
  return element("p", {}, ...texts.flatMap((text, place) => [place ? "\u2003" : "", ...[...text.childNodes].map(span)]));
}

// One copy of the diagram for each panel that it lists, cut down to that. Returns whether all fit.
export function stackDiagram(svg, room) {
  const whole = svg.viewBox.baseVal;
  const [marks, texts] = [[...svg.querySelectorAll("rect, path, circle, text")], svg.querySelectorAll("text")];
  const isStacked = svg.dataset.panels && whole.width * legibleZoom(texts) > room;
  const panels = isStacked ? JSON.parse(svg.dataset.panels) : [[0, 0, whole.width, whole.height]];
  if (isStacked) for (const group of svg.querySelectorAll("[data-wide]")) group.setAttribute("opacity", 0);
  svg.style.cssText = `width: ${whole.width}px; height: ${whole.height}px`;
  const [origin, boxes] = [svg.getBoundingClientRect(), marks.map((mark) => mark.getBoundingClientRect())];
  const middleOf = (index) => boxes[index].y - origin.y + boxes[index].height / 2;
  const isBeside = (index, top, bottom) => top < middleOf(index) && middleOf(index) < bottom;
  const isIn = (index, [left, top, right, bottom]) => {
    const { x, y, width, height } = boxes[index];
    if (!isStacked || !(width || height)) return true; // hidden until its token is pointed at
    const [across, down] = [x - origin.x, y - origin.y];
    if (marks[index].tagName !== "text") return across < right && across + width > left && down < bottom && down + height > top;
    return across > left - 1 && across + width < right + 1 && isBeside(index, top, bottom);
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
  const loose = [...marks.keys()].filter((index) => marks[index].tagName === "text" && !panels.some((panel) => isIn(index, panel)));
  const beside = (place) => loose
    .filter((index) => panels.findIndex(([, top, , bottom]) => isBeside(index, top, bottom)) === place)
    .sort((a, b) => boxes[a].x - boxes[b].x)
    .map((index) => marks[index]);
  svg.replaceWith(...nodes.flatMap((node, place) => [caption(beside(place)), node]), ...beside(-1).map((text) => caption([text])));
  return allFit;
}
