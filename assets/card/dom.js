// Text always goes in as text, never as markup.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function button(label, onclick) {
  return element("button", { type: "button", onclick }, label);
}

// Writes only what differs, since every write costs the browser a new layout.
export function update(node, properties) {
  for (const [name, value] of Object.entries(properties)) if (String(node[name]) !== String(value)) node[name] = value;
}

const drawn = new WeakMap();

// Refills a node only if `value` differs from the last time, so focus and clicks survive a redraw.
export function fill(node, value, make) {
  const text = JSON.stringify(value);
  if (drawn.get(node) !== text) node.replaceChildren(...make(value));
  drawn.set(node, text);
}

// A button that says for a moment what it has done. `attempt` returns those words, or nothing.
export function tellingButton(label, attempt) {
  const node = button(label, async () => {
    if (node.ariaBusy) return;
    node.ariaBusy = true;
    node.textContent = (await attempt(node)) ?? label;
    setTimeout(() => (node.ariaBusy = null), 300); // a double click does it once
    setTimeout(() => (node.textContent = label), 1500);
  });
  return node;
}

export function copyButton(label, text, copied) {
  return tellingButton(label, async (node) => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      // There is no clipboard API over plain http, or in a frame on another site.
      const box = element("textarea", { value: text() });
      node.after(box);
      box.select();
      document.execCommand("copy");
      box.remove();
    }
    copied?.();
    return "✓ Copied";
  });
}

export function checkbox(label, properties = {}) {
  return element("label", { className: "lab-check" }, element("input", { type: "checkbox", ...properties }), label);
}

export function inWords(error) {
  return error instanceof TypeError ? "No connection, so that was not done." : error.message;
}
