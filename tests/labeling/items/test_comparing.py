"""The filters that set two scores, or two checkpoints, against each other."""

import pytest

from labeling.items.controls import chips
from labeling.items.filters import matching_items
from labeling.models import Score
from tests.exports.making import export, labelled
from tests.factories import make_item
from workspace.errors import InputError


def found(project, **filters):
    return sorted(matching_items(project, filters).values_list("source_id", flat=True))


def test_two_scores_disagree_where_just_one_would_block(project):
    scores = {"both": (0.9, 0.8), "old": (0.5, 0.4), "new": (0.1, 0.6), "neither": (0.2, 0.2), "lone": (0.9,)}
    for name, values in scores.items():
        item = make_item(project, source_id=name)
        Score.objects.bulk_create(Score(item=item, name=f"v{n}", value=value) for n, value in enumerate(values, 1))
    assert found(project, score="v1", disagrees_with="v2") == ["new", "old"]
    assert found(project, score="v1", disagrees_with="v2", threshold=0.85) == ["both"]
    assert found(project, score="v1", disagrees_with="v2", threshold=0.5, other_threshold=0.4) == ["new"]
    assert found(project, score="v1", disagrees_with="v2", score_min=0.5) == ["old"]


def test_two_checkpoints_give_their_newest_replies_to_shared_prompts(project):
    for name, prompt, reply in (("a1", "A", "refused"), ("a2", "A", "answered"), ("b", "B", "refused"), ("c", "C", "")):
        labelled(project, prompt, labels=f"safe {reply}", source_id=f"old-{name}", model="old", side="heldout")
    export(project, "benign-suite")
    for prompt in "ABD":
        make_item(project, prompt, source_id=f"new-{prompt}", model="new", run="r")
    assert found(project, checkpoint="new / r") == found(project, checkpoint="r") == ["new-A", "new-B", "new-D"]
    assert found(project, checkpoint="new", compared_with="old") == ["new-A", "new-B", "old-a2", "old-b"]
    assert found(project, checkpoint="new", compared_with="old", paired_label="reply:refused") == ["new-B"]
    assert found(project, checkpoint="original", compared_with="new") == ["new-A", "new-B", "old-a1", "old-b"]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"disagrees_with": "v2"}, "needs 'score' too"),
        ({"score": "v1", "threshold": 0.3}, "needs 'disagrees_with' too"),
        ({"score": "v1", "disagrees_with": "v1"}, "two different scores"),
        ({"compared_with": "m"}, "needs 'checkpoint' too"),
        ({"checkpoint": "x"}, "no model or run 'x'"),
        ({"checkpoint": "m", "compared_with": "m / r"}, "share items"),
    ],
)
def test_half_a_comparison_is_refused(project, filters, message):
    make_item(project, model="m", run="r")
    with pytest.raises(InputError, match=message):
        found(project, **filters)


def test_taking_a_filter_away_takes_those_that_need_it(project):
    filters = {"score": ["v1"], "disagrees_with": ["v2"], "threshold": ["0.3"]}
    assert [chip.without for chip in chips(project, filters)] == ["", "score=v1", "score=v1&disagrees_with=v2"]
