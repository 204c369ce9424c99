// The desk's requests, one at a time. Only the server's own answer replaces what is on screen.
const main = document.getElementById("main");
const trouble = document.getElementById("trouble");
const TIMEOUT_MS = 45_000;
let pending = null;
// What has failed and not yet been made good, oldest first.
let failures = [];

// Nothing is animated, so a new item should take no class or style from the one before.
htmx.config.attributesToSettle = [];

// A change that was not stored matters more than a view that did not load.
const worstFailure = () => failures.findLast(({ isChange }) => isChange) ?? failures.at(-1);

export const isBusy = () => pending !== null;
export const retry = () => worstFailure()?.again?.();

// `values` is a function, so that a retry sends the form as it then stands.
// `unanswered` is called when nobody knows whether the server carried it out.
export function send(method, url, options = {}) {
  if (pending) return;
  const { target = "#desk", values = () => ({}) } = options;
  pending = { ...options, url, target, isChange: method === "POST", again: () => send(method, url, options) };
  document.getElementById("desk").setAttribute("aria-busy", "true");
  htmx.ajax(method, url, { source: main, target, swap: "outerHTML settle:0ms", values: values() }).catch(() => {});
}

function showTrouble() {
  const failure = worstFailure();
  trouble.hidden = !failure;
  if (!failure) return;
  const [signIn, reload] = trouble.querySelectorAll("a");
  trouble.querySelector("span").textContent = failure.text;
  trouble.querySelector("button").hidden = !(failure.remedy === "retry" && failure.again);
  Object.assign(reload, { hidden: failure.remedy !== "reload", href: location.pathname + location.search });
  signIn.hidden = failure.remedy !== "sign in";
  signIn.href = `${main.dataset.signIn}?next=${encodeURIComponent(location.pathname + location.search)}`;
  if (!signIn.hidden) signIn.focus();
}

function diagnose({ status, responseText }) {
  if (status === 0) return { text: "The server cannot be reached. Your answers are still here.", remedy: "retry" };
  if ([200, 401].includes(status)) return { text: "You have been signed out. Your answers are kept in this browser.", remedy: "sign in" };
  if (status === 403) return { text: "Your sign-in or your role has changed. Your answers are kept in this browser.", remedy: "sign in" };
  if (status === 404) return { text: "This item is gone, or you are no longer a member of the project. Nothing was stored.", remedy: "reload" };
  const isPlain = responseText && !responseText.trimStart().startsWith("<");
  const text = isPlain ? responseText : `That did not work (error ${status}). Your answers are still here.`;
  return { text, remedy: status >= 500 ? "retry" : status === 409 && "reload" };
}

// A button in the conversation sends its own request, which must not pass for the pending one.
const requestOf = (event) => (event.detail.requestConfig.elt === main ? pending : { url: event.detail.requestConfig.path });
const isFromDesk = (xhr) => xhr.status === 200 && xhr.getResponseHeader("Doubleread-Desk") !== null;

main.addEventListener("htmx:configRequest", (event) => {
  event.detail.timeout = TIMEOUT_MS;
  // Signing in again in another tab changes the token.
  const token = document.cookie.match(/(?:^|; )doubleread_csrf=([^;]+)/)?.[1];
  if (token) document.getElementById("csrf-token").value = token;
});

// Not at the swap, because an answer that leads to another page has none.
main.addEventListener("htmx:beforeOnLoad", (event) => {
  if (!isFromDesk(event.detail.xhr)) return;
  const request = requestOf(event);
  request.done?.();
  failures = request.target === "#desk" ? [] : failures.filter(({ url, isChange }) => isChange && url !== request.url);
  showTrouble();
});

main.addEventListener("htmx:beforeSwap", (event) => (event.detail.shouldSwap = isFromDesk(event.detail.xhr)));

main.addEventListener("htmx:afterRequest", (event) => {
  const [{ xhr }, request] = [event.detail, requestOf(event)];
  if (request === pending) {
    pending = null;
    document.getElementById("desk").removeAttribute("aria-busy");
  }
  if (isFromDesk(xhr)) return;
  const failure = { ...request, ...diagnose(xhr) };
  if (failure.remedy === "retry") request.unanswered?.();
  failures = [...failures.filter(({ url }) => url !== request.url), failure];
  showTrouble();
});
