// Draws the controls that pages/ui/widgets.py describes, as the browser's own form elements.
// Each kind returns its node and a function that shows a newer description.

import { button, element, fill, update } from "./dom.js";

const labelled = (spec, ...children) => element("label", {}, element("span", {}, spec.label), ...children);

function typed(tag, spec, card) {
  const input = element(tag, { ariaLabel: spec.label, autocomplete: "off", spellcheck: false, autocapitalize: "off" });
  const resets = Object.fromEntries(spec.resets.map((name) => [name, null]));
  input.oninput = () => card.change({ ...resets, [spec.name]: input.value }, input);
  return [labelled(spec, input), ({ hint, value }) => {
    update(input, { placeholder: hint });
    if (card.address.gesture !== input) update(input, { value });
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
    input.onblur = () => update(input, { value: spec.value });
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
    select.onchange = () => card.change(spec.options[select.selectedIndex][1]);
    return [labelled(spec, select), (newer) => {
      const labels = (spec = newer).options.map(([label]) => label);
      fill(select, [labels, labels.includes(spec.value) || spec.value], ([, known]) => [
        ...labels.map((label) => element("option", {}, label)),
        ...(known === true ? [] : [element("option", { hidden: true, disabled: true }, known)]),
      ]);
      update(select, { value: spec.value, disabled: Boolean(spec.disabled) });
    }];
  },

  segments(spec, card) {
    const group = element("div", { role: "radiogroup", ariaLabel: spec.label });
    return [group, ({ options, value }) => {
      fill(group, options, () => options.map(([label, changes]) =>
        element("label", {}, element("input", { type: "radio", name: spec.name, onchange: () => card.change(changes) }), label),
      ));
      for (const label of group.children) update(label.control, { checked: label.textContent === value });
    }];
  },

  button(spec, card) {
    const node = button("", () => (spec.changes ? card.change(spec.changes) : card.press(spec.does ?? spec.label)));
    return [node, (newer) => {
      update(node, { textContent: (spec = newer).label, disabled: Boolean(spec.disabled) });
      node.classList.toggle("primary", Boolean(spec.primary));
    }];
  },

  popover(spec, card) {
    const inside = new Widgets(card, "popover");
    inside.node.popover = "auto";
    const opener = Object.assign(button(spec.label), { popoverTargetElement: inside.node });
    return [element("div", {}, opener, inside.node), (newer) => inside.show(newer.inside)];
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

  show(specs, isLatest = true) {
    const keyed = new Map(specs.map((spec) => [`${spec.kind} ${spec.name} ${spec.kind === "button" || spec.kind === "count" || spec.label}`, spec]));
    for (const [key, [node]] of this.made) {
      if (keyed.has(key)) continue;
      node.remove();
      this.made.delete(key);
    }
    [...keyed].forEach(([key, spec], place) => {
      const inHand = !isLatest && this.made.get(key)?.[0].contains(this.card.address.gesture?.nodeType ? this.card.address.gesture : null);
      if (!this.made.has(key)) this.made.set(key, KINDS[spec.kind](spec, this.card));
      const [node, show] = this.made.get(key);
      if (!node.dataset.name) Object.assign(node.dataset, { kind: spec.kind, name: spec.name });
      if (this.node.children[place] !== node) this.node.insertBefore(node, this.node.children[place] ?? null);
      if (!inHand) show(spec);
    });
  }
}
