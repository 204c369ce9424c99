// Which questions apply, which one is in focus, and choosing an option by its key.
const all = () => [...document.querySelectorAll("#answers .question")];
const asked = () => all().filter((question) => !question.hidden);
const chosen = (question) => [...question.querySelectorAll("input:checked")].map((input) => input.value);
const needsAnswer = (question) => !question.matches("[data-optional]") && !chosen(question).length;
export const isSettled = (question) => Boolean(question.closest("[data-decision]") && question.querySelector("input[checked]"));
// Answered by hand since the item came up, unlike those that a correction or a draft filled in.
const touched = new WeakSet();
// A question with several answers that the digit keys have moved on to. They then give its answer afresh.
let retyped = null;

export const current = () => document.querySelector("#answers .question.current");
export const firstUnanswered = () => asked().find(needsAnswer);

// A question that does not apply is disabled, so it is not sent, but it keeps its choice in case it comes back.
export function showThoseThatApply() {
  const answers = new Map();
  for (const question of all()) {
    const conditions = Object.entries(JSON.parse(question.dataset.when ?? "{}"));
    const applies = conditions.every(([key, accepted]) => answers.get(key)?.some((value) => accepted.includes(value)));
    question.hidden = question.disabled = !applies;
    if (applies) answers.set(question.dataset.question, chosen(question));
  }
}

export function makeCurrent(question) {
  if (!question || question === current()) return;
  retyped = null;
  for (const other of all()) other.classList.toggle("current", other === question);
  for (const guide of document.querySelectorAll("[data-guide]")) {
    guide.hidden = guide.dataset.guide !== question.dataset.question;
  }
  document.getElementById("guide").scrollTop = 0;
}

export function focus(question = current() ?? firstUnanswered() ?? asked()[0]) {
  if (!question) return;
  makeCurrent(question);
  (question.querySelector("textarea") ?? question).focus({ preventScroll: true });
  question.scrollIntoView({ block: "nearest" });
}

export function step(by) {
  const questions = asked();
  focus(questions[questions.indexOf(current()) + by] ?? current() ?? undefined);
}

export function choose(key) {
  const input = [...(current()?.querySelectorAll("input:enabled") ?? [])].find((option) => option.dataset.key === key);
  if (!input) return false;
  if (retyped === current() && !touched.has(retyped)) for (const other of retyped.querySelectorAll("input")) other.checked = false;
  input.checked = input.type === "radio" || !input.value || !input.checked;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  const from = current();
  moveOnFrom(input);
  if (current() !== from && current().matches("[data-takes-several]") && !isSettled(current())) retyped = current();
  return true;
}

export function changed(input) {
  const question = input.closest(".question");
  if (!question) return;
  // "None of these" has an empty value, and rules out the others.
  for (const other of input.checked ? question.querySelectorAll("[type=checkbox]") : []) {
    if (!other.value !== !input.value) other.checked = false;
  }
  question.classList.remove("missing");
  showThoseThatApply();
}

// The same keys lead through the questions whether or not they came filled in. Only final labels are passed over.
function after(question) {
  const later = asked().slice(asked().indexOf(question) + 1).filter((other) => !isSettled(other));
  const open = later.find((other) => needsAnswer(other) || !touched.has(other));
  return open ?? firstUnanswered() ?? later[0];
}

// Where several options can be chosen, the reviewer says when they are done.
export function moveOnFrom(input) {
  const question = input.closest(".question");
  const isDone = input.type === "radio" || (!input.value && input.checked);
  touched.add(question);
  focus((isDone && after(question)) || question);
}

// They say so with Enter, which moves on as it would if the later questions were empty. Returns whether it did.
export function leaveRetyped() {
  const later = retyped && touched.has(retyped) ? asked().slice(asked().indexOf(retyped) + 1) : [];
  const next = later.find((other) => !other.matches("[data-free-text]") && !isSettled(other) && !touched.has(other));
  if (!next) return false;
  focus(next);
  if (next.matches("[data-takes-several]")) retyped = next;
  return true;
}
