// Which questions apply, which one is in focus, and choosing an option by its key.
const all = () => [...document.querySelectorAll("#answers .question")];
const asked = () => all().filter((question) => !question.hidden);
const chosen = (question) => [...question.querySelectorAll("input:checked")].map((input) => input.value);
const needsAnswer = (question) => !question.matches("[data-optional]") && !chosen(question).length;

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
  input.checked = input.type === "radio" || !input.value || !input.checked;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  moveOnFrom(input);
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

// Where several options can be chosen, the reviewer says when they are done.
export function moveOnFrom(input) {
  const question = input.closest(".question");
  const questions = asked();
  const later = questions.slice(questions.indexOf(question) + 1);
  const isDone = input.type === "radio" || (!input.value && input.checked);
  const next = later.find((other) => needsAnswer(other) || other.matches("[data-optional]")) ?? firstUnanswered();
  focus((isDone && next) || question);
}
