// The review desk: its commands, their keys, and what happens when a new item arrives.
import * as drafts from "./drafts.js";
import * as questions from "./questions.js";
import * as reading from "./reading.js";
import { isBusy, retry, send } from "./requests.js";
import * as unsent from "./unsent.js";
import * as words from "./words.js";

const byId = (id) => document.getElementById(id);
const form = () => byId("answers");
const button = (command) => document.querySelector(`[data-command="${command}"]`);
const isEditable = () => Boolean(form()) && !("locked" in form().dataset);
const PROGRESS_EVERY_MS = 3000;
const LONGEST_PAUSE_MS = 120_000;

// Time with the item, leaving out long breaks.
const clock = { spent: 0, last: 0 };
function tick() {
  clock.spent += Math.min(performance.now() - clock.last, LONGEST_PAUSE_MS);
  clock.last = performance.now();
  return clock.spent / 1000;
}

function say(text) {
  const status = document.querySelector(".desk-status");
  if (status) status.textContent = text;
  status?.scrollIntoView({ block: "nearest" });
  byId("announcement").textContent = text;
}

// Tries at sending this form that got no answer. If one was stored, the server takes the next as its correction.
const unanswered = new Set();
const MOST_UNANSWERED = 10;

function submit() {
  if (!isEditable()) return commands.leave();
  const missing = questions.firstUnanswered();
  if (missing) {
    missing.classList.toggle("missing", missing === questions.current());
    return questions.focus(missing);
  }
  const sent = form();
  let changes, asText;
  const values = () => {
    const data = new FormData(sent);
    data.delete("csrfmiddlewaretoken");
    [changes, asText] = [JSON.stringify(drafts.changesIn(sent)), String(new URLSearchParams([...data].filter(([name]) => !name.endsWith("_reply"))))];
    drafts.save(sent, "sent");
    data.set("seconds", tick().toFixed(1));
    for (const earlier of [...unanswered].slice(-MOST_UNANSWERED)) data.append("sent_before", earlier);
    return data;
  };
  // What was typed while the request was on its way has not been stored.
  const done = () => JSON.stringify(drafts.changesIn(sent)) === changes && drafts.discard(sent);
  return send("POST", sent.getAttribute("action"), { values, done, unanswered: () => unanswered.add(asText) });
}

export function follow(command, method, options) {
  if (button(command)) send(method, button(command).dataset.url, options);
}

function withSelection(use) {
  if (!byId("reading")) return;
  const selections = words.selected();
  if (selections.length) use(selections);
  else say(document.querySelector("#reading .formatted") ? "Press M for the exact text, then select words." : "Select some words first.");
}

function replaceConversation(method, url, options) {
  send(method, url, { target: "#reading .transcript", ...options });
}

// A dialog that asks for words starts from the note, so that what was typed there is not left behind.
export function ask(id) {
  const field = byId(id).querySelector("[data-starts-from-note]");
  if (field && !field.value) field.value = byId("note")?.value.replaceAll("\n", " ") ?? "";
  byId(id).showModal();
}

// The draft waits in case the item comes back. After a try that may have been stored, it is shown instead.
export function park() {
  if (form() && !unanswered.size) drafts.save(form(), "parked");
}

let personalWords = null;
export const commands = {
  help: () => byId("help-dialog").showModal(),
  retry,
  back: () => follow("back", "GET"),
  leave: () => {
    const left = form();
    if (isEditable() && button("leave") && drafts.changesIn(left).length && !confirm("Discard your changes to this rating?")) return;
    follow("leave", "GET", { done: () => isEditable() && drafts.discard(left) });
  },
  skip: () => follow("skip", "POST", { done: park }),
  broken: () => button("broken") && ask("broken-dialog"),
  optOut: () => button("optOut") && ask("opt-out-dialog"),
  note: () => byId("note")?.focus(),
  suggest: () => {
    byId("suggestion")?.setAttribute("open", "");
    form()?.elements.suggested_reply?.focus();
    byId("suggestion")?.scrollIntoView({ block: "nearest" });
  },
  unsure: () => form()?.elements.unsure.click(),
  highlight: () => isEditable() && withSelection(words.mark),
  personal: () => withSelection(([first]) => {
    personalWords = first;
    byId("personal-words").textContent = words.rangeOf(first).toString().slice(0, 200);
    byId("personal-dialog").showModal();
  }),
  markdown: () => {
    const toggle = button("markdown");
    if (!toggle) return;
    const wanted = toggle.getAttribute("aria-pressed") !== "true";
    const address = new URL(byId("reading").dataset.url, location.href);
    address.searchParams.set("markdown", Number(wanted));
    replaceConversation("GET", address.pathname + address.search, {
      done: () => (document.cookie = `doubleread_markdown=${Number(wanted)}; path=/; samesite=lax`),
    });
  },
  unfold: () => {
    const folds = [...document.querySelectorAll("#reading .fold")];
    const opening = folds.some((fold) => !fold.open);
    for (const fold of folds) fold.open = opening;
  },
  unblur: () => document.querySelector("#reading .content-warning")?.toggleAttribute("open"),
  top: () => byId("reading").scrollTo(0, 0),
};
export const dialogAnswers = {
  broken: (data) => follow("broken", "POST", { values: () => data, done: park }),
  optOut: () => follow("optOut", "POST", { done: park }),
  personal: (data) => {
    data.set("words", JSON.stringify([personalWords]));
    replaceConversation("POST", byId("reading").dataset.markUrl, { values: () => data });
  },
};

export const KEYS = { "?": "help", b: "back", s: "skip", x: "broken", g: "optOut", n: "note", w: "suggest", u: "unsure", h: "highlight", p: "personal", m: "markdown", e: "unfold", r: "unblur", escape: "leave" };
const SCROLLS = { j: 1, pagedown: 1, k: -1, pageup: -1 };
const STEPS = { arrowdown: 1, arrowup: -1 };

// Digits go by the physical key, so that they work with Num Lock off and on layouts that need Shift for them.
const keyOf = (event) => (event.key === "?" ? "?" : event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? event.key.toLowerCase());

function whileTyping(event, key) {
  if (key === "escape") {
    event.target.blur();
    if (!questions.current()?.matches("[data-free-text]")) questions.focus();
  } else if (key === "enter" && (event.ctrlKey || event.metaKey || (event.target.closest(".question") && !event.shiftKey))) {
    submit();
  } else {
    return false;
  }
  return true;
}

function onKey(event) {
  const key = keyOf(event);
  const { target } = event;
  if (target.matches("textarea")) return whileTyping(event, key);
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "enter")) return false;
  if (key === "enter" && target.matches("a, button, summary")) return false;
  if (key in SCROLLS) {
    const pane = byId(event.shiftKey ? "guide" : "reading");
    pane?.scrollBy(0, SCROLLS[key] * pane.clientHeight * 0.7);
    return true;
  }
  if (key in STEPS && !target.matches("input, #reading, #guide")) {
    questions.step(STEPS[key]);
    return true;
  }
  // A key that is held down, or pressed before the next item has arrived, must not answer for an unread item.
  if (event.repeat || isBusy()) return key === "enter";
  if (key === "enter") questions.leaveRetyped() || submit();
  else if (key in KEYS) commands[KEYS[key]]();
  else return questions.choose(key);
  return true;
}

let progressTimer = null;
function refreshProgress(delay) {
  if (!delay) progressTimer = clearTimeout(progressTimer);
  progressTimer ??= setTimeout(async () => {
    progressTimer = null;
    const response = await fetch(`${byId("progress").dataset.url}?of=${byId("desk").dataset.round}`, { redirect: "manual" }).catch(() => null);
    if (response?.ok) byId("progress").innerHTML = await response.text();
  }, delay);
}

let shownDesk = null;
let backToPlace = null;
function arrived() {
  const desk = byId("desk");
  if (desk !== shownDesk) {
    history.replaceState(null, "", desk.dataset.address);
    Object.assign(clock, { spent: 0, last: performance.now() });
    unanswered.clear();
    if (shownDesk) for (const dialog of document.querySelectorAll("dialog form")) dialog.reset();
    if (unsent.bringBack(form())) desk.querySelector(".desk-status").append(" Your unsent answers are back.");
    byId("announcement").textContent = [...desk.querySelectorAll("[data-announce]")].map((part) => part.textContent).join(" ");
    if (form()?.elements.suggested_reply?.value) byId("suggestion").open = true;
    const count = document.querySelector("[data-rated]");
    if (count && "justRated" in desk.dataset) count.textContent = (++count.dataset.rated).toLocaleString("en");
    refreshProgress(form() && shownDesk?.dataset.round === desk.dataset.round ? PROGRESS_EVERY_MS : 0);
    for (const input of desk.querySelectorAll(".question [type=checkbox]:checked:not([value=''])")) questions.changed(input);
    questions.showThoseThatApply();
    desk.classList.add("ready");
    for (const waiting of desk.querySelectorAll("[data-needs-script]")) waiting.disabled = false;
    // Someone who began typing before this script ran must not have their next letters taken as commands.
    if (!shownDesk && document.activeElement.matches("textarea")) questions.makeCurrent(questions.firstUnanswered());
    else questions.focus();
    // On a phone the page itself scrolls, and an item starts with its conversation.
    window.scrollTo(0, 0);
    reading.showJudgedTurn();
    words.rememberGiven();
    shownDesk = desk;
  } else {
    backToPlace();
    button("markdown")?.setAttribute("aria-pressed", "formatted" in document.querySelector("#reading .transcript").dataset);
  }
  words.paint();
}

document.addEventListener("keydown", (event) => {
  tick();
  if (!event.isComposing && !document.querySelector("dialog[open]") && onKey(event)) event.preventDefault();
});
document.addEventListener("scroll", (event) => {
  tick();
  if (event.target.id === "reading") reading.pointToEarlierTurns();
}, { capture: true, passive: true });
// Pressing a button would otherwise clear the selection that it acts on.
document.addEventListener("mousedown", (event) => event.target.closest("[data-command]") && event.preventDefault());
document.addEventListener("click", (event) => {
  tick();
  const command = event.target.closest("[data-command]")?.dataset.command;
  if (command) commands[command]();
  // Arrow keys within a group of options also click, and should not move on.
  if (event.detail && event.target.matches(".question input")) setTimeout(() => questions.moveOnFrom(event.target));
});
document.addEventListener("input", (event) => {
  if (!form()?.contains(event.target)) return;
  questions.changed(event.target);
  drafts.save(form());
});
document.addEventListener("focusin", (event) => {
  const question = event.target.closest("#answers .question");
  if (question) questions.makeCurrent(question);
});
document.addEventListener("submit", (event) => {
  if (event.target === form()) {
    event.preventDefault();
    submit();
  } else if (event.target.dataset.then && event.submitter?.value) {
    dialogAnswers[event.target.dataset.then](new FormData(event.target));
  }
});
document.addEventListener("selectionchange", () => byId("desk").classList.toggle("has-selection", words.selected().length > 0));
document.addEventListener("htmx:beforeSwap", () => (backToPlace = reading.keepPlace()));
document.addEventListener("htmx:afterSwap", arrived);
arrived();
