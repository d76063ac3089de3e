// The buttons under a figure that take it somewhere else.

import { button, checkbox, copyButton, element, tellingButton } from "./dom.js";
import { blobOf } from "./files.js";
import { exportView } from "./packing.js";

export class Exports {
  constructor(card) {
    this.card = card;
    this.titled = checkbox("Title in pictures", { checked: true });
    const menu = element("div", { className: "lab-menu" },
      tellingButton("Copy image", () => card.reporting(() => this.copyImage())),
      button("HTML", () => exportView(card)),
      this.titled,
    );
    const more = element("details", {}, element("summary", { role: "button", ariaLabel: "More exports" }, "More"), menu);
    addEventListener("pointerdown", ({ target }) => more.open && !more.contains(target) && (more.open = false));
    more.onkeydown = ({ key }) => key === "Escape" && (more.open = false);
    this.node = element("div", { className: "lab-exports" },
      ...["PNG", "SVG", "CSV"].map((kind) => button(kind, () => card.download(kind.toLowerCase()))),
      more,
      copyButton("Copy link", () => card.address.url(location.pathname), () => this.warnIfPrivate()),
      Object.assign(tellingButton("Add to deck", () => card.reporting(() => card.decks.addView())), { className: "lab-add" }),
    );
  }

  get isTitled() {
    return this.titled.control.checked;
  }

  // The clipboard is given a promise, since Safari takes nothing once the click has passed.
  async copyImage() {
    const image = this.card.exported("png").then((response) => blobOf("png", response));
    try {
      await navigator.clipboard.write([new ClipboardItem({ "image/png": image })]);
    } catch {
      await image;
      throw new Error("The browser did not allow the copy: it needs https or localhost, and permission. Use PNG.");
    }
    return "✓ Copied";
  }

  warnIfPrivate() {
    if (!this.card.stage.figure.screen.private) return;
    this.card.say("This view uses your own run, text, file or deck. Others who open the link will not see that.");
  }
}
