// Clickers send Page Up and Page Down, which turn even while a control has the focus. The arrows
// turn only if none that uses them has.

// A control must not keep the arrows on the next slide.
export function freeArrows() {
  if (!document.activeElement.matches(".lab-header button")) document.activeElement.blur();
}

export function turnOf({ key, target, altKey, metaKey }) {
  const isFree = target.matches?.("body, section, [type=checkbox], button:not(.lab-strip *)") && !altKey && !metaKey;
  return { PageUp: -1, PageDown: 1, ...(isFree && { ArrowLeft: -1, ArrowRight: 1 }) }[key];
}
