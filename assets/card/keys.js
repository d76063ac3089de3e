// Clickers send Page Up and Page Down, which turn even while a control has the focus. The arrows
// turn only if none has.

export function turnOf({ key, target, altKey, metaKey }) {
  const isFree = target.matches?.("body, section, .lab-header button") && !altKey && !metaKey;
  return { PageUp: -1, PageDown: 1, ...(isFree && { ArrowLeft: -1, ArrowRight: 1 }) }[key];
}
