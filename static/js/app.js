// What every page needs: the CSRF header, visible request errors, no double clicks, and what data attributes ask for.
(() => {
  const toast = () => document.getElementById("request-error");

  const showError = (event, text) => {
    // A page that keeps input across failures reports them itself.
    if (event.target.closest?.("[data-own-errors]")) return;
    Object.assign(toast(), { textContent: text, hidden: false });
  };

  document.addEventListener("htmx:configRequest", (event) => {
    event.detail.headers["X-CSRFToken"] = document.getElementById("csrf-token")?.value ?? "";
  });
  // After an idle sign-out the answer is the sign-in page, which must not land inside a part of this one.
  const isSignInPage = (xhr) => /\/accounts\/login\/(\?|$)/.test(xhr.responseURL);
  document.addEventListener("htmx:beforeSwap", (event) => {
    if (isSignInPage(event.detail.xhr)) event.detail.shouldSwap = false;
  });
  document.addEventListener("htmx:afterRequest", (event) => {
    if (isSignInPage(event.detail.xhr)) showError(event, "You have been signed out. Sign in again in another tab, or reload this page.");
    else if (event.detail.successful) toast().hidden = true;
  });
  document.addEventListener("htmx:sendError", (event) => showError(event, "The server cannot be reached. Try again."));
  document.addEventListener("htmx:responseError", (event) => {
    const { xhr } = event.detail;
    const isPlain = !xhr.responseText.trimStart().startsWith("<");
    showError(event, isPlain && xhr.responseText ? xhr.responseText : `That did not work (error ${xhr.status}). Try again.`);
  });

  // htmx starts listening once the page is read, so it is told again of what was changed before that.
  const changedEarly = new Set();
  const remember = (event) => event.target.closest("[hx-trigger]") && changedEarly.add(event.target);
  document.addEventListener("change", remember);
  document.addEventListener("DOMContentLoaded", () => document.removeEventListener("change", remember));
  document.addEventListener("htmx:load", () => {
    for (const field of changedEarly) field.dispatchEvent(new Event("change", { bubbles: true }));
  }, { once: true });

  // The second click of a double click would make the browser drop the first answer, and with it a new sign-in.
  const DOUBLE_CLICK_MS = 2000;
  let sent = null;
  document.addEventListener("submit", (event) => {
    const isRepeat = sent && sent.button === event.submitter && performance.now() - sent.at < DOUBLE_CLICK_MS;
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (isRepeat || (question && !window.confirm(question))) event.preventDefault();
  });
  window.addEventListener("submit", ({ defaultPrevented, submitter, target }) => {
    if (!defaultPrevented && submitter && target.method === "post") sent = { button: submitter, at: performance.now() };
  });
  // A page that came back with errors is the answer to a POST, which Back cannot show. This makes Back ask for it anew.
  window.addEventListener("submit", ({ defaultPrevented, target }) => {
    const action = new URL(target.getAttribute("action") ?? "", location.href);
    if (!defaultPrevented && action.pathname === location.pathname) history.replaceState(history.state, "", location.href);
  });
  window.addEventListener("pageshow", () => (sent = null));
  document.addEventListener("change", (event) => {
    if (event.target.closest("[data-submit-on-change]")) event.target.form?.requestSubmit();
    // Using a field that belongs to one radio button chooses that button.
    if (event.target.dataset.checks) document.getElementById(event.target.dataset.checks).checked = true;
  });
  document.addEventListener("click", async (event) => {
    if (event.target.closest("[data-print]")) window.print();
    const button = event.target.closest("[data-copy]");
    if (!button) return;
    const field = document.getElementById(button.dataset.copy);
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl+C"; // the clipboard is closed to pages served without TLS
    }
  });
})();
