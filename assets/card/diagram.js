// An SVG diagram on the screen: its clicks, its keys, and lighting what feeds a token.
// What feeds what is written in the SVG, by gptcore/figures.

import { element } from "./dom.js";

export class Diagram {
  constructor(onPick) {
    const node = (this.node = element("div", { className: "lab-diagram" }));
    const pick = ({ target }) => {
      const { pick } = target.closest("[data-pick]")?.dataset ?? {};
      if (pick) onPick(pick);
    };
    node.onclick = pick;
    node.onkeydown = (event) => {
      const stops = [...node.querySelectorAll("[tabindex]")];
      const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
      if (by) stops[stops.indexOf(event.target) + by]?.focus();
      else if (event.key === "Enter" || event.key === " ") pick(event);
      else return;
      event.preventDefault();
    };
    const laneOf = (target) => target.closest("[data-lane]")?.dataset.lane;
    node.onpointerover = ({ target }) => this.light(laneOf(target));
    node.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && this.light(laneOf(target)));
    for (const type of ["pointerleave", "focusout"]) node.addEventListener(type, () => this.light());
  }

  show(svg, rearrange) {
    const { node } = this;
    const focused = [...node.querySelectorAll("[tabindex]")].indexOf(document.activeElement);
    node.innerHTML = svg;
    if (rearrange) rearrange(node.firstChild);
    node.classList.toggle("playing", Boolean(this.playsNext));
    node.classList.remove("lit");
    this.playsNext = this.lane = undefined;
    node.querySelectorAll("[tabindex]")[focused]?.focus();
  }

  light(lane) {
    if (lane === this.lane) return;
    this.lane = lane;
    this.node.classList.remove("playing");
    this.node.classList.toggle("lit", lane !== undefined);
    for (const { dataset, classList } of this.node.querySelectorAll("[data-feeds]")) {
      classList.toggle("own", dataset.lane === lane);
      classList.toggle("feeds", dataset.feeds.split(" ").includes(lane));
    }
    for (const part of this.node.querySelectorAll("[data-only]")) {
      part.setAttribute("display", part.dataset.only === (lane ?? part.dataset.resting) ? "inline" : "none");
    }
  }
}
