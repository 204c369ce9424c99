// What was typed into a form comes back if the form was refused, or its author had been signed out.
(() => {
  const notice = document.getElementById("typed-text")?.content.firstElementChild;
  const NAME = "doubleread.typed";
  const here = () => `${notice?.dataset.author} ${location.pathname}`;
  const addressOf = (form) => new URL(form.getAttribute("action") ?? "", location.href).pathname;
  const textFields = (form) => [...form.elements].filter((field) => field.name && ["textarea", "text"].includes(field.type) && field.autocomplete !== "one-time-code");

  // Storage can be full or switched off. Forms then work without it.
  function withStorage(use) {
    try {
      return use(window.sessionStorage);
    } catch {
      return undefined;
    }
  }
  const keep = (typed) => withStorage((storage) => (typed ? storage.setItem(NAME, JSON.stringify(typed)) : storage.removeItem(NAME)));

  window.addEventListener("submit", ({ defaultPrevented, target: form }) => {
    if (defaultPrevented || form.method !== "post" || !notice || "keepsOwnText" in form.dataset) return;
    const fields = textFields(form);
    const changes = fields
      .map((field) => ({ name: field.name, nth: fields.filter(({ name }) => name === field.name).indexOf(field), was: field.defaultValue, now: field.value }))
      .filter(({ was, now }) => was !== now && now.trim());
    if (changes.length) keep({ page: here(), address: addressOf(form), changes });
  });

  function fieldFor(address, { name, nth }) {
    const forms = [...document.forms].filter((form) => addressOf(form) === address);
    const fields = forms.map((form) => textFields(form).filter((field) => field.name === name)[nth]).filter(Boolean);
    return fields.length === 1 ? fields[0] : null;
  }

  // Text goes back only over what its author replaced, never over a colleague's newer words.
  function putBack(field, { was, now }) {
    if (![was, now].includes(field?.value)) return false;
    field.value = now;
    for (let fold = field.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    return true;
  }

  const typed = withStorage((storage) => JSON.parse(storage.getItem(NAME)));
  if (!typed) return;
  typed.isUnsaved ||= !notice || Boolean(document.querySelector("[data-refusal]"));
  if (!typed.isUnsaved || typed.page !== here()) return keep(typed.isUnsaved && typed);
  keep(null);
  const missing = typed.changes.filter((change) => fieldFor(typed.address, change)?.defaultValue !== change.now);
  if (!missing.length) return;
  const leftOut = missing.filter((change) => !putBack(fieldFor(typed.address, change), change));
  notice.querySelector(leftOut.length ? "[data-put-back]" : "[data-left-out]").remove();
  notice.append(...leftOut.map(({ now }) => Object.assign(document.createElement("blockquote"), { className: "exact", dir: "auto", textContent: now })));
  (document.querySelector("[data-refusal]") ?? document.querySelector("main > *")).after(notice);
})();
