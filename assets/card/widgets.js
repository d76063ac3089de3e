// Draws the controls that pages/ui/widgets.py describes, as the browser's own form elements.
// Each kind returns its node and a function that shows a newer description.

import { button, element, fill, update } from "./dom.js";
import { table } from "./table.js";

const labelled = (spec, ...children) => element("label", {}, element("span", {}, spec.label), ...children);

function typed(tag, spec, card) {
  const input = element(tag, { ariaLabel: spec.label, autocomplete: "off", spellcheck: false, autocapitalize: "off", dir: "auto" });
  const resets = Object.fromEntries(spec.resets.map((name) => [name, null]));
  input.oninput = () => card.change({ ...resets, [spec.name]: input.value.replaceAll("↵", "\n") }, input);
  const shown = (text) => (tag === "input" ? text.replaceAll("\n", "↵") : text); // an input drops newlines
  return [labelled(spec, input), ({ hint, value, most }) => {
    update(input, { placeholder: shown(hint), ...(most > 1 && { maxLength: most }) });
    if (card.address.gesture !== input) update(input, { value: shown(value) });
  }];
}

const KINDS = {
  text: (spec, card) => typed("input", spec, card),
  lines: (spec, card) => typed("textarea", spec, card),

  slider(spec, card) {
    const input = element("input", { type: "range", ariaLabel: spec.label });
    const shown = element("b", { ariaHidden: true });
    const show = () => {
      const text = spec.labels?.[input.value] ?? input.value;
      update(shown, { textContent: text });
      update(input, { ariaValueText: text });
      return text;
    };
    input.oninput = () => card.change({ [spec.name]: show() }, input);
    return [labelled(spec, shown, input), (newer) => {
      const { min, max, step, value, disabled } = (spec = newer);
      update(input, { min, max, step, value, disabled });
      show();
    }];
  },

  number(spec, card) {
    const input = element("input", { type: "number", required: true, ariaLabel: spec.label });
    input.oninput = () => input.value && card.change({ [spec.name]: input.value }, input);
    input.onblur = input.onchange = () => input.validity.valid || update(input, { value: spec.value });
    const steppers = [["−", -1, "Decrease"], ["+", 1, "Increase"]].map(([sign, by, verb]) =>
      Object.assign(button(sign, () => (input.stepUp(by), input.oninput())), { ariaLabel: verb, tabIndex: -1 }),
    );
    return [labelled(spec, element("div", {}, input, ...steppers)), (newer) => {
      const { min, max, value, disabled } = (spec = newer);
      for (const each of [input, ...steppers]) update(each, { disabled });
      update(input, card.address.gesture === input && input.matches(":focus") ? { min, max } : { min, max, value });
    }];
  },

  switch(spec, card) {
    const input = element("input", { type: "checkbox", role: "switch" });
    input.onchange = () => card.change({ [spec.name]: input.checked });
    return [element("label", {}, input, spec.label), ({ value, disabled }) => update(input, { checked: value, disabled })];
  },

  menu(spec, card) {
    const select = element("select", { ariaLabel: spec.label });
    select.onchange = () => card.change(spec.options[select.selectedIndex - (spec.value < 0)][1]);
    return [labelled(spec, select), (newer) => {
      const { options, value, otherwise, disabled } = (spec = newer);
      fill(select, [options.map(([label]) => label), value < 0], ([labels, isOther]) => [
        ...(isOther ? [element("option", { disabled: true }, otherwise)] : []),
        ...labels.map((label) => element("option", {}, label)),
      ]);
      update(select, { selectedIndex: Math.max(0, value), disabled: Boolean(disabled) });
    }];
  },

  segments(spec, card) {
    const group = element("div", { role: "radiogroup", ariaLabel: spec.label });
    return [group, ({ options, value }) => {
      fill(group, options, () => options.map(([label, changes]) =>
        element("label", {}, element("input", { type: "radio", name: spec.name, onchange: () => card.change(changes) }), label),
      ));
      group.classList.toggle("many", options.length > 5);
      for (const label of group.children) update(label.control, { checked: label.textContent === value });
    }];
  },

  button(spec, card) {
    const node = button("", () => {
      if (spec.plays) card.stage.figure.drawing.playsNext = true;
      if (spec.changes) card.change(spec.changes);
      else if (spec.download) card.download(spec.download);
      else if (!spec.confirm || confirm(spec.confirm)) card.press(spec.does ?? spec.label, ...(spec.item ? [spec.item] : []));
    });
    return [node, (newer) => {
      update(node, { textContent: (spec = newer).label, title: spec.hint ?? "", disabled: Boolean(spec.disabled) });
      node.classList.toggle("primary", Boolean(spec.primary));
    }];
  },

  // More controls, in a row of their own that the button opens. It covers nothing.
  popover(spec, card) {
    const inside = new Widgets(card, "more");
    inside.node.hidden = true;
    const opener = button(spec.label, () => (opener.ariaExpanded = !(inside.node.hidden = !inside.node.hidden)));
    opener.ariaExpanded = false;
    return [element("div", {}, opener, inside.node), (newer, isLatest) => inside.show(newer.inside, isLatest)];
  },

  fold(spec, card) {
    const [summary, inside] = [element("summary"), new Widgets(card, "sidebar")];
    return [element("details", {}, summary, inside.node), (newer, isLatest) => {
      update(summary, { textContent: newer.label });
      inside.show(newer.inside, isLatest);
    }];
  },

  table: (spec, card) => table(spec, (cell) => KINDS[cell.kind](cell, card)),

  tick(spec, card) {
    const input = element("input", { type: "checkbox", onchange: () => card.change(spec.changes) });
    return [input, (newer) => update(input, { ariaLabel: (spec = newer).label, checked: spec.value, disabled: spec.disabled })];
  },

  name(spec, card) {
    const input = element("input", { ariaLabel: spec.label, title: "Click to rename" });
    input.onchange = () => card.press("Rename", spec.item, input.value);
    return [input, ({ value }) => input.matches(":focus") || update(input, { value })];
  },

  axes() {
    const node = element("span");
    return [node, ({ value }) => fill(node, value, () => value.flatMap(([text, color], place) =>
      [place ? " × " : "", element("b", { style: `color: ${color}` }, text)]))];
  },

  remark() {
    const node = element("p");
    return [node, ({ value }) => update(node, { textContent: value })];
  },

  count() {
    const [number, state] = [element("b"), element("span")];
    return [element("p", {}, number, " parameters", state), ({ value, label }) => {
      update(number, { textContent: value });
      update(state, { textContent: label });
    }];
  },
};

// A row or column of controls. One that stays keeps its node, and so its focus and its drag.
export class Widgets {
  constructor(card, name) {
    this.card = card;
    this.node = element("div", { className: `lab-widgets lab-${name}` });
    this.made = new Map();
  }

  show(specs, isLatest) {
    const keyOf = ({ kind, name, label }) => `${kind} ${name} ${["button", "count", "fold"].includes(kind) ? "" : label}`;
    const keyed = new Map(specs.map((spec) => [keyOf(spec), spec]));
    const { gesture } = this.card.address;
    for (const [key, [node]] of this.made) {
      if (keyed.has(key)) continue;
      node.remove();
      this.made.delete(key);
    }
    [...keyed].forEach(([key, spec], place) => {
      if (!this.made.has(key)) this.made.set(key, KINDS[spec.kind](spec, this.card));
      const [node, show] = this.made.get(key);
      if (!node.dataset.name) Object.assign(node.dataset, { kind: spec.kind, name: spec.name });
      if (this.node.children[place] !== node) this.node.insertBefore(node, this.node.children[place] ?? null);
      const inHand = !isLatest && !spec.inside && gesture instanceof Node && node.contains(gesture);
      if (!inHand) show(spec, isLatest);
    });
  }
}
