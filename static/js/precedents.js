// Warns an adjudicator, before they decide, that their answer differs from a near copy's label.
function warn() {
  const form = document.getElementById("answers");
  for (const warning of form?.querySelectorAll("[data-against]") ?? []) {
    const chosen = new FormData(form).getAll(warning.dataset.against).filter(Boolean).sort().join(",");
    warning.hidden = !chosen || chosen === warning.dataset.value;
  }
}

// Keys, and a draft that is restored, choose options without a change event.
for (const name of ["change", "keyup", "focusin"]) document.addEventListener(name, warn);
warn();
