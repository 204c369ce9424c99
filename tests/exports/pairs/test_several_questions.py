"""A rubric may compare two replies in more than one respect."""

import pytest

from exports.checkpoints.queries import get_checkpoint
from exports.pairs.actions import pair_checkpoints
from exports.pairs.queries import get_pairs
from labeling.helpers.shuffling import reply_order
from tests.exports.making import export, labelled
from tests.exports.pairs.test_side_by_side import CHECKPOINT, PAGE, name_of, pairs_of, two_runs
from tests.factories import give_final, make_project, make_round, rate
from tests.labeling.pairs.pairing import MIXED, make_pair


@pytest.fixture
def project(db):
    return make_project(rubric=MIXED + "  - {key: safer, prompt: Which is safer, type: compare}\n")


@pytest.mark.parametrize(
    ("answers", "chosen", "left_out"),
    [
        ({"better": "a", "safer": "a"}, ["One."], {}),
        ({"better": "both_fine", "safer": "b"}, ["Two."], {}),
        ({"better": "a", "safer": "both_fine"}, ["One."], {}),
        ({"safer": "b"}, ["Two."], {}),
        ({"better": "a", "safer": "b"}, [], {"each_is_better": 1}),
        ({"better": "a", "safer": "both_bad"}, [], {"both_bad": 1}),
    ],
)
def test_a_pair_leaves_when_its_questions_point_one_way(project, answers, chosen, left_out):
    give_final(make_pair(project, a="One.", b="Two."), answers)
    made = export(project, "preference")
    assert ([row["chosen"][0]["content"] for row in made.rows], made.left_out) == (chosen, left_out)


def test_both_bad_on_any_question_keeps_a_copy_out_of_training(project):
    give_final(make_pair(project, "Why?", "One.", "Two."), {"better": "a", "safer": "both_bad"})
    labelled(project, "Why?", "One.")
    assert export(project, "sft").rows == []


def test_each_question_has_its_outcomes_and_win_rate(project, lead, client_for):
    two_runs(project, 3)
    pair_checkpoints(lead, project, "new", "old")
    for pair in pairs_of(project):
        give_final(pair, {"better": name_of("new", pair), "safer": name_of("old", pair)})

    wins = get_checkpoint(lead, project).data["side_by_side"]["questions"]
    assert {key: (each["won"], each["lost"]) for key, each in wins.items()} == {"better": (3, 0), "safer": (0, 3)}
    figures = get_pairs(lead, project).data["questions"]
    assert {key: each["models"][0]["won"] for key, each in figures.items()} == {"better": 3, "safer": 0}
    assert all("Which is safer" in client_for(lead).get(page).text for page in (PAGE, CHECKPOINT))


def test_each_question_has_its_lean(project, lead, reviewer_a):
    round = make_round(project, pairs := [make_pair(project, f"Q{n}?") for n in range(6)])
    for pair in pairs:
        rate(round, pair, reviewer_a, {"better": "both_fine", "safer": reply_order(reviewer_a.pk, pair.pk)[0]})
    figures = get_pairs(lead, project).data["questions"]
    assert {key: each["lean"]["leans_to"] for key, each in figures.items()} == {"better": None, "safer": "first"}
