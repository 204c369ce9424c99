// The rubric editor works without this. It adds room for more examples, repeats new names in the conditions,
// and keeps unsaved edits in the tab.
(() => {
  const storageKey = (owner) => `doubleread:rubric-edits:${owner}`;
  const saved = document.querySelector("[data-rubric-saved]");
  if (saved) {
    sessionStorage.removeItem(storageKey(saved.dataset.rubricSaved));
    // Coming back here must not forget edits that were made since.
    history.replaceState(null, "", location.pathname);
  }

  const form = document.getElementById("rubric-editor");
  if (!form) return;
  const key = storageKey(form.dataset.owner);
  const offer = document.getElementById("unsaved-edits");
  const kept = sessionStorage.getItem(key);

  const keep = () => {
    const fields = [...new FormData(form)].filter(([name]) => !["csrfmiddlewaretoken", "file"].includes(name));
    sessionStorage.setItem(key, JSON.stringify({ action: form.action, fields }));
  };

  // The kept form may have other questions and options than this one, or be the YAML, so the server lays it out again.
  const restore = () => {
    const { action, fields } = JSON.parse(kept);
    fields.push(["step", "show"], ["csrfmiddlewaretoken", form.csrfmiddlewaretoken.value]);
    const copy = Object.assign(document.createElement("form"), { method: "post", action });
    copy.append(...fields.map(([name, value]) => Object.assign(document.createElement("input"), { type: "hidden", name, value })));
    document.body.append(copy);
    copy.submit();
  };

  if ("unsaved" in form.dataset) {
    keep();
    // The browser keeps no answer to a POST, so Back would show its error page. This makes Back ask for the editor.
    history.replaceState(null, "", form.action);
  } else offer.hidden = !kept;
  offer.querySelector("[data-restore]").addEventListener("click", restore);
  offer.querySelector("[data-forget]").addEventListener("click", () => {
    sessionStorage.removeItem(key);
    offer.hidden = true;
  });

  form.addEventListener("input", ({ target }) => {
    if ("newExample" in target.dataset) {
      target.after(Object.assign(target.cloneNode(), { value: "" }));
      delete target.dataset.newExample;
    }
    for (const name of form.querySelectorAll(`[data-named-by="${target.name}"]`)) name.textContent = target.value || "…";
    keep();
  });

  // The preview keeps to the part that is being edited.
  const pane = document.querySelector(".editor-preview");
  if (!pane) return;
  const follow = (field) => {
    const [, question, option] = field?.name?.match(/^q(\d+)-(?:o(\d+)-)?/) ?? [];
    const card = pane.querySelectorAll(".desk-preview")[question];
    const part = card?.querySelectorAll(".definition")[option] ?? card;
    if (part) pane.scrollBy({ top: part.getBoundingClientRect().top - pane.getBoundingClientRect().top - 80 });
  };
  form.addEventListener("focusin", ({ target }) => follow(target));
  // It arrives after the page, which may have opened at a linked part or at a new option.
  pane.addEventListener("htmx:afterSwap", () => follow(form.querySelector(":focus") ?? form.querySelector(":target input")));

  // After the sign-in expires, the preview's answer is the sign-in page.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (!detail.xhr.responseURL.endsWith(detail.requestConfig.path)) detail.shouldSwap = false;
  });
})();
