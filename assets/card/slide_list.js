// The slides of one deck, in the editor. A row keeps its node as it moves.

import { button, checkbox, element, update } from "./dom.js";

export class SlideList {
  constructor(decks) {
    this.decks = decks;
    this.node = element("ol");
    this.rows = new Map();
  }

  show({ name, own, slides }) {
    const focused = document.activeElement;
    const rows = slides.map((slide, place) => {
      const key = `${name} ${slide.key}`;
      const row = this.rows.get(key) ?? this.row(slide.key, own);
      row.show(slide, place, slides.length);
      return [key, row];
    });
    this.rows = new Map(rows);
    const nodes = rows.map(([, { node }]) => node);
    if (nodes.length === this.node.children.length && nodes.every((node, place) => node === this.node.children[place])) return;
    this.node.replaceChildren(...nodes);
    if (this.node.contains(focused)) focused.focus();
  }

  row(key, own) {
    const { decks } = this;
    let slide, place;
    const box = (tag, name, placeholder, maxLength) => {
      const node = element(tag, { placeholder, maxLength, readOnly: !own, dir: "auto" });
      node.oninput = () => decks.type(node, "write", key, name, node.value);
      return node;
    };
    const boxes = { title: box("input", "title", "Title, or the question to ask", 120), notes: box("textarea", "notes", "Notes", 4000) };
    const asks = checkbox("Ask first", { disabled: !own, onchange: () => decks.type(asks, "write", key, "ask_first", asks.control.checked) });
    asks.title = "Hide the finding until the next click";
    const [view, settings, problem] = [button("", () => decks.visit(slide.link)), element("small"), element("p", { className: "lab-error" })];
    const isKept = () => (slide.title || slide.notes) && !confirm(`Remove slide ${place + 1}, with its title and notes?`);
    // A double click's second half would land on the slide that has taken this one's place.
    const once = (label, act) => button(label, ({ detail }) => detail > 1 || act());
    const tools = {
      "Present from": button("▶", () => decks.present(place + 1)),
      ...(own && {
        "Move up": once("↑", () => decks.edit("move", key, --place)),
        "Move down": once("↓", () => decks.edit("move", key, ++place)),
        Remove: once("✕", () => isKept() || decks.edit("remove", key)),
      }),
    };
    const number = element("b", { draggable: own, title: own ? "Drag to reorder" : "" });
    const node = element("li", {},
      number,
      element("div", {}, Object.assign(view, { className: "lab-link", title: "Open this view" }), settings, element("div", {}, ...Object.values(tools), asks)),
      element("div", {}, ...Object.values(boxes), problem),
    );
    number.ondragstart = ({ dataTransfer }) => (dataTransfer.setDragImage(node, 10, 10), (this.dragged = key));
    number.ondragend = () => (this.dragged = null);
    node.ondragover = (event) => this.dragged && event.preventDefault();
    node.ondrop = (event) => this.dragged && (event.preventDefault(), decks.edit("move", this.dragged, place));

    const show = (newer, at, count) => {
      [slide, place] = [newer, at];
      for (const [part, textContent] of [[number, at + 1], [view, slide.label], [settings, slide.settings], [problem, slide.problem]]) update(part, { textContent });
      for (const [name, each] of Object.entries(boxes)) {
        // Words that are not saved yet stay.
        update(each, { ariaLabel: `Slide ${at + 1} ${name}`, ...((each.saved ?? "") === each.value && { value: slide[name], saved: slide[name] }) });
      }
      update(asks.control, { checked: slide.ask_first });
      const atEnd = { "Move up": at === 0, "Move down": at === count - 1 };
      for (const [verb, tool] of Object.entries(tools)) update(tool, { ariaLabel: `${verb} slide ${at + 1}`, title: verb.replace("from", "from here"), disabled: Boolean(atEnd[verb]) });
    };
    return { node, show };
  }
}
