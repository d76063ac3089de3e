// A table that sorts by any column. A cell is text, a number, or a widget that `make` draws.

import { button, element, fill, update } from "./dom.js";

const compare = new Intl.Collator("en", { numeric: true }).compare;

export function table(spec, make) {
  const [head, body] = [element("tr"), element("tbody")];
  const made = new Map();
  let sort = null;

  function order([, a], [, b]) {
    const [x, y] = [a, b].map((cells) => cells[sort.column]?.value ?? cells[sort.column]);
    if (x === null || y === null) return (x === null) - (y === null);
    return sort.way * (Number.isFinite(x - y) ? x - y : compare(x, y));
  }

  function cellFor(value) {
    const cell = element("td");
    if (!value?.kind) return [cell, (newer) => update(cell, { textContent: written(newer) })];
    const [node, show] = make(value);
    cell.append(node);
    return [cell, show];
  }

  function show(newer = spec) {
    const { heads, rows } = (spec = newer);
    fill(head, heads, () => heads.map((label, column) => element("th", {}, label && button(label, () => {
      sort = { column, way: sort?.column === column ? -sort.way : 1 };
      [...head.children].forEach((th, place) => (th.ariaSort = place === column ? ["descending", , "ascending"][sort.way + 1] : null));
      show();
    }))));
    const nodes = (sort ? rows.toSorted(order) : rows).map(([key, values]) => {
      if (made.get(key)?.cells.length !== values.length) {
        const cells = values.map(cellFor);
        made.set(key, { cells, node: element("tr", {}, ...cells.map(([cell]) => cell)) });
      }
      made.get(key).cells.forEach(([, showCell], column) => showCell(values[column]));
      return made.get(key).node;
    });
    if (nodes.length !== body.children.length || nodes.some((node, place) => node !== body.children[place])) body.replaceChildren(...nodes);
  }

  return [element("div", {}, element("table", { className: "lab-table", ariaLabel: spec.label }, element("thead", {}, head), body)), show];
}

function written(value) {
  if (typeof value !== "number") return value ?? "";
  return Number.isInteger(value) ? value.toLocaleString("en") : value.toFixed(3);
}
