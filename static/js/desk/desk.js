// The review desk: its commands, their keys, and what happens when a new item arrives.
import * as drafts from "./drafts.js";
import * as questions from "./questions.js";
import { isBusy, retry, send } from "./requests.js";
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
  byId("announcement").textContent = text;
}

function submit() {
  if (!isEditable()) return commands.leave();
  const missing = questions.firstUnanswered();
  if (missing) {
    missing.classList.toggle("missing", missing === questions.current());
    return questions.focus(missing);
  }
  const sent = form();
  const values = () => {
    const data = new FormData(sent);
    data.delete("csrfmiddlewaretoken");
    data.set("seconds", tick().toFixed(1));
    return data;
  };
  return send("POST", sent.getAttribute("action"), { values, done: () => drafts.discard(sent) });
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

const contentWarning = () => document.querySelector("#reading .content-warning");

let personalWords = null;
export const commands = {
  help: () => byId("help-dialog").showModal(),
  retry,
  back: () => follow("back", "GET"),
  leave: () => {
    const left = form();
    follow("leave", "GET", { done: () => left && drafts.discard(left) });
  },
  skip: () => follow("skip", "POST"),
  broken: () => button("broken") && byId("broken-dialog").showModal(),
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
    replaceConversation("GET", `${byId("reading").dataset.url}?markdown=${Number(wanted)}`, {
      done: () => {
        toggle.setAttribute("aria-pressed", wanted);
        document.cookie = `doubleread_markdown=${Number(wanted)}; path=/; samesite=lax`;
      },
    });
  },
  unfold: () => {
    const folds = [...document.querySelectorAll("#reading .fold")];
    const opening = folds.some((fold) => !fold.open);
    for (const fold of folds) fold.open = opening;
  },
  unblur: () => contentWarning()?.toggleAttribute("open"),
  top: () => byId("reading").scrollTo(0, 0),
};
export const dialogAnswers = {
  broken: (data) => follow("broken", "POST", { values: () => data }),
  personal: (data) => {
    data.set("words", JSON.stringify([personalWords]));
    replaceConversation("POST", byId("reading").dataset.markUrl, { values: () => data });
  },
};

export const KEYS = { "?": "help", b: "back", s: "skip", x: "broken", n: "note", w: "suggest", u: "unsure", h: "highlight", p: "personal", m: "markdown", e: "unfold", r: "unblur", escape: "leave" };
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
  if (key === "enter") submit();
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

function showJudgedTurn() {
  const [pane, turn] = [byId("reading"), document.querySelector("#reading .judged")];
  if (!turn || turn.offsetTop + Math.min(turn.offsetHeight, pane.clientHeight / 3) < pane.clientHeight) return;
  const before = turn.previousElementSibling?.offsetTop ?? 0;
  pane.scrollTop = Math.max(before, turn.offsetTop - pane.clientHeight / 2) - 8;
}

function pointToEarlierTurns() {
  const above = [...document.querySelectorAll("#reading .turn")].filter((turn) => turn.offsetTop < byId("reading").scrollTop);
  button("top").hidden = !above.length;
  button("top").textContent = `↑ ${above.length} earlier`;
}

let shownDesk = null;
let wasUnblurred = false;
function arrived() {
  const desk = byId("desk");
  if (desk !== shownDesk) {
    history.replaceState(null, "", desk.dataset.address);
    Object.assign(clock, { spent: 0, last: performance.now() });
    byId("announcement").textContent = [...desk.querySelectorAll("[data-announce]")].map((part) => part.textContent).join(" ");
    if (isEditable() && drafts.restore(form())) say("Your unsent answers are back.");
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
    showJudgedTurn();
    words.rememberGiven();
    shownDesk = desk;
  } else {
    contentWarning()?.toggleAttribute("open", wasUnblurred);
    if (document.querySelector("#reading [data-turn]")) button("markdown")?.setAttribute("aria-pressed", Boolean(document.querySelector("#reading .formatted")));
  }
  words.paint();
}

document.addEventListener("keydown", (event) => {
  tick();
  if (!event.isComposing && !document.querySelector("dialog[open]") && onKey(event)) event.preventDefault();
});
document.addEventListener("scroll", (event) => {
  tick();
  if (event.target.id === "reading") pointToEarlierTurns();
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
    event.target.reset();
  }
});
document.addEventListener("selectionchange", () => byId("desk").classList.toggle("has-selection", words.selected().length > 0));
document.addEventListener("htmx:beforeSwap", () => (wasUnblurred = Boolean(contentWarning()?.open)));
document.addEventListener("htmx:afterSwap", arrived);
arrived();
