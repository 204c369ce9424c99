// The review desk's keys and requests, with an adjudicator's commands in place of a reviewer's.
import { ask, commands, dialogAnswers, follow, KEYS, park } from "./desk/desk.js";
import { isSettled } from "./desk/questions.js";
import { send } from "./desk/requests.js";

const byId = (id) => document.getElementById(id);

// Tells the server to return to the item's page, where the desk was opened for one item.
function withOrigin(data = new FormData()) {
  if (byId("answers").elements.alone) data.set("alone", "1");
  return data;
}

for (const key of ["u", "h", "p"]) delete KEYS[key];
Object.assign(KEYS, { b: "sendBack", g: "correct", x: "example" });
Object.assign(commands, {
  skip: () => follow("skip", "POST", { values: withOrigin, done: park }),
  sendBack: () => byId("send-back-dialog") && ask("send-back-dialog"),
  example: () => byId("worked-example")?.requestSubmit(),
  correct: () => {
    byId("correction")?.setAttribute("open", "");
    byId("corrected-reply")?.focus();
    byId("corrected-reply")?.scrollIntoView({ block: "nearest" });
  },
});
dialogAnswers.sendBack = (data) => {
  send("POST", byId("send-back-dialog").querySelector("form").dataset.url, { values: () => withOrigin(data), done: park });
};

// A restored draft must not hide a reply that Enter would approve.
function showDraftReply() {
  if (byId("corrected-reply")?.value) byId("correction").open = true;
}
document.addEventListener("htmx:afterSwap", showDraftReply);
showDraftReply();

// A final label is overruled only where the page says so.
function markOverruled() {
  for (const question of [...document.querySelectorAll("#answers .question")].filter(isSettled)) {
    question.classList.toggle("overruled", [...question.querySelectorAll("input")].some((input) => input.checked !== input.defaultChecked));
  }
}
for (const name of ["input", "htmx:afterSwap"]) document.addEventListener(name, markOverruled);
markOverruled();
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.dataset.decision === "disputed") formData.set("overrule", target.querySelector(".overruled:enabled") ? "1" : "0");
});
