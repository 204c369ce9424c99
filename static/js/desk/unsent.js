// Puts unsent work back, or else shows it to its author. None of it goes without a word.
import * as drafts from "./drafts.js";

function notice(kind, lines = []) {
  const made = document.getElementById("unsent-notices").content.querySelector(`[data-unsent="${kind}"]`).cloneNode(true);
  made.querySelector("ul")?.append(...lines.map((line) => Object.assign(document.createElement("li"), { className: "exact", textContent: line })));
  document.querySelector("#reading, .desk-empty > .card").before(made);
  return made;
}

// Returns whether anything was put back into the form.
export function bringBack(form) {
  const restored = form && !("locked" in form.dataset) && drafts.restore(form);
  if (restored?.isStale && (restored.isBack || restored.leftOut.length)) notice("stale");
  if (restored?.leftOut?.length) notice("left-out", restored.leftOut);
  // Leaving a correction returns to the item in hand, so that one is not left behind.
  const isAside = form && "correction" in form.dataset && !("locked" in form.dataset);
  for (const draft of drafts.leftBehind(form).filter((each) => !isAside || each.isCorrection)) {
    const typedFirst = draft.changes.toSorted((one, other) => Array.isArray(one.now) - Array.isArray(other.now));
    const shown = notice("elsewhere", typedFirst.map(({ words }) => words).filter(Boolean));
    shown.querySelector("a").href = draft.address;
    shown.querySelector("button").addEventListener("click", () => {
      drafts.forget(draft.name);
      shown.remove();
    });
  }
  return Boolean(restored?.isBack);
}
