// Unsent work, kept in this browser by person and item. It holds no transcript text.
// A draft is only the fields that its author changed, each with what it changed from, so it overwrites nothing else.
const PREFIX = "doubleread.draft.";
const KEEP_FOR_MS = 7 * 24 * 3600 * 1000;
const { reviewer, desk } = document.getElementById("main").dataset;

const nameOf = (form) => `${PREFIX}${reviewer}.${form.dataset.draft}`;
const fieldsOf = (form) => [...form.elements].filter((field) => field.name && field.name !== "csrfmiddlewaretoken");
const named = (form, name) => fieldsOf(form).filter((field) => field.name === name);
const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const ticked = (fields, property) => fields.filter((field) => field[property]).map((field) => field.value).sort();
const valueOf = (fields) => (isChoice(fields[0]) ? ticked(fields, "checked") : fields[0].value);
// A hidden field forgets what the server sent as soon as it is set.
const givenValueOf = (fields) => (isChoice(fields[0]) ? ticked(fields, "defaultChecked") : (fields[0].dataset.given ??= fields[0].defaultValue));

// Storage can be full or switched off. The desk then works without drafts.
function withStorage(use) {
  try {
    return use(window.localStorage);
  } catch {
    return undefined;
  }
}
const read = (name) => withStorage((storage) => JSON.parse(storage.getItem(name)));
const write = (name, draft) => withStorage((storage) => storage.setItem(name, JSON.stringify(draft)));
const storedNames = () => withStorage((storage) => Object.keys(storage).filter((name) => name.startsWith(PREFIX))) ?? [];
export const forget = (name) => withStorage((storage) => storage.removeItem(name));

function inWords(fields) {
  if (!isChoice(fields[0])) return fields[0].type === "hidden" ? "" : fields[0].value.trim();
  const labels = fields.filter((field) => field.checked).map((field) => field.closest("label").lastChild.textContent);
  return [fields[0].closest(".question")?.querySelector("legend").firstChild.textContent, labels.join(", ")].join(" ").trim();
}

export function changesIn(form) {
  return [...new Set(fieldsOf(form).map((field) => field.name))]
    .map((name) => named(form, name))
    .map((fields) => ({ name: fields[0].name, was: givenValueOf(fields), now: valueOf(fields), words: inWords(fields) }))
    .filter(({ was, now }) => !same(was, now));
}

// `state` is "sent" from the first try at sending it, and "parked" when its author has passed the item on.
export function save(form, state = read(nameOf(form))?.state === "sent" ? "sent" : "") {
  const [changes, { draftAddress: address, seen }] = [changesIn(form), form.dataset];
  if (!changes.length) return discard(form);
  return write(nameOf(form), { at: Date.now(), desk, address, seen, state, isCorrection: "correction" in form.dataset, changes });
}

export const discard = (form) => forget(nameOf(form));

// Version 0.1.0 stored every field, touched or not. Those fill only what is empty.
function changesFromEveryField(form, values) {
  return [...new Set(fieldsOf(form).map((field) => field.name))].flatMap((name) => {
    const fields = named(form, name);
    const now = isChoice(fields[0]) ? fields.map((field) => field.value).filter((value) => values[`${name}=${value}`]).sort() : values[name];
    return now?.length ? [{ name, was: isChoice(fields[0]) ? [] : fields[0].defaultValue, now, words: "" }] : [];
  });
}

// Whether the change is now in the form, or has been replaced by a newer one.
function putBack(fields, { was, now }) {
  if (!fields.length) return false;
  const [given, entered] = [givenValueOf(fields), valueOf(fields)];
  // What was entered while the scripts were loading is newer than the draft. A choice replaces it, and text adds to it.
  const isEntered = !same(given, entered);
  if (isChoice(fields[0])) {
    if (isEntered || same(given, now)) return true;
    if (!same(given, was) || now.some((value) => !fields.some((field) => field.value === value))) return false;
    for (const field of fields) field.checked = now.includes(field.value);
  } else if (isEntered) {
    fields[0].value = `${now}\n${entered}`;
  } else if (given === was || now.includes(given)) {
    fields[0].value = now;
  } else if (fields[0].type !== "hidden" && !given.includes(now.trim())) {
    fields[0].value = `${given}\n${now}`;
  }
  return true;
}

// Returns null if there was no draft. `leftOut` is what no longer fits the form, in words.
export function restore(form) {
  const [draft, entered] = [read(nameOf(form)), changesIn(form)];
  const changes = draft?.changes ?? changesFromEveryField(form, draft?.values ?? {});
  const leftOut = changes.filter((change) => !putBack(named(form, change.name), change));
  const isBack = !same(changesIn(form), entered);
  // What was left out stays stored until its author has done something else here.
  if (entered.length || !leftOut.length) save(form);
  return draft && { isBack, isStale: draft.seen !== form.dataset.seen, leftOut: leftOut.map(({ words }) => words).filter(Boolean) };
}

// This desk's drafts that the queue has moved away from, and that hold more than a choice or two.
export function leftBehind(form) {
  const isEditing = form && !("locked" in form.dataset);
  return storedNames()
    .filter((name) => name.startsWith(`${PREFIX}${reviewer}.`) && !(isEditing && name === nameOf(form)))
    .map((name) => ({ name, ...read(name) }))
    .filter((draft) => draft.desk === desk && draft.state !== "parked")
    .filter((draft) => draft.state === "sent" || draft.isCorrection || draft.changes.some(({ now, words }) => typeof now === "string" && words));
}

for (const name of storedNames()) {
  if (!(read(name)?.at > Date.now() - KEEP_FOR_MS)) forget(name);
}
