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

export function copyButton(label, text, copied) {
  return button(label, async ({ currentTarget: target }) => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      // There is no clipboard API over plain http, or in a frame on another site.
      const box = element("textarea", { value: text() });
      target.after(box);
      box.select();
      document.execCommand("copy");
      box.remove();
    }
    target.textContent = "✓ Copied";
    copied?.();
    setTimeout(() => (target.textContent = label), 1500);
  });
}
