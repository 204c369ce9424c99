// Which part of the conversation is in view.
const pane = () => document.getElementById("reading");
const turns = () => [...document.querySelectorAll("#reading .turn")];
const isInView = (turn) => turn.offsetTop + turn.offsetHeight > pane().scrollTop && turn.offsetTop < pane().scrollTop + pane().clientHeight;

export function showJudgedTurn() {
  const turn = document.querySelector("#reading .judged");
  if (!turn || turn.offsetTop + Math.min(turn.offsetHeight, pane().clientHeight / 3) < pane().clientHeight) return;
  const before = turn.previousElementSibling?.offsetTop ?? 0;
  pane().scrollTop = Math.max(before, turn.offsetTop - pane().clientHeight / 2) - 8;
}

export function pointToEarlierTurns() {
  const above = turns().filter((turn) => turn.offsetTop < pane().scrollTop);
  Object.assign(document.querySelector('[data-command="top"]'), { hidden: !above.length, textContent: `↑ ${above.length} earlier` });
}

// Call it before the conversation is replaced by another view of itself. It returns what to call afterwards.
export function keepPlace() {
  const [inView, folds] = [turns().filter(isInView), [...document.querySelectorAll("#reading .fold")]];
  const anchor = inView.find((turn) => turn.matches(".judged")) ?? inView[0];
  const wasUnblurred = Boolean(document.querySelector("#reading .content-warning[open]"));
  const unfolded = new Set(folds.filter((fold) => fold.open).map((fold) => fold.closest(".turn")));
  const open = turns().map((turn) => unfolded.has(turn) || (turn === anchor && Boolean(turn.querySelector(".formatted"))));
  const [index, below, height] = anchor ? [turns().indexOf(anchor), anchor.offsetTop - pane().scrollTop, anchor.offsetHeight] : [];
  return () => {
    document.querySelector("#reading .content-warning")?.toggleAttribute("open", wasUnblurred);
    turns().forEach((turn, at) => open[at] && turn.querySelectorAll(".fold").forEach((fold) => (fold.open = true)));
    const turn = turns()[index];
    // Someone who was halfway through a long turn is halfway through it again.
    if (turn) pane().scrollTop = turn.offsetTop - (below < 0 ? (below * turn.offsetHeight) / height : below);
  };
}
