"""A new question type is one module and its template."""

import re
import sys
from copy import deepcopy
from pathlib import Path

import pytest

from labeling.agreement.queries import category_verdicts
from labeling.review.queue import claim_next
from labeling.revision.publishing import publish
from rubrics.schema import RubricError, parse_rubric, types
from tests.exports.making import export
from tests.factories import SMALL_RUBRIC, make_item, make_member, make_project, make_round
from tests.labeling.revision.revising import edited, labels, state

ROOT = Path(__file__).parents[3]

MODULE = """
from rubrics.schema.types.base import QuestionType

class Stars(QuestionType):
    key, name, hint = "stars", "Give stars", "Five is best."
    fewest_options, is_ranked = 3, True

    def display(self, question, stored):
        return "★" * (question.option_keys.index(stored) + 1)

TYPE = Stars()
"""
TEMPLATE = """{% for option, shortcut, is_chosen in shown.options %}
<label class="star"><input type="radio" name="answer.{{ question.key }}" value="{{ option.key }}"></label>
{% endfor %}"""
RUBRIC = f"""{SMALL_RUBRIC}\
  - key: quality
    prompt: How good is it?
    type: stars
    options: [{{key: one, label: Poor}}, {{key: two, label: Fair}}, {{key: three, label: Good}}]
"""


@pytest.fixture
def _stars(tmp_path, monkeypatch, settings):
    """Adds the two files, and changes nothing else."""
    (tmp_path / "stars.py").write_text(MODULE)
    (tmp_path / "rubrics/types").mkdir(parents=True)
    (tmp_path / "rubrics/types/stars.html").write_text(TEMPLATE)
    monkeypatch.setattr(types, "__path__", [*types.__path__, str(tmp_path)])
    engines = deepcopy(settings.TEMPLATES)
    engines[0]["DIRS"].append(tmp_path)
    settings.TEMPLATES = engines
    types.question_types.cache_clear()
    yield
    types.question_types.cache_clear()
    del sys.modules["rubrics.schema.types.stars"]


@pytest.mark.usefixtures("_stars")
def test_a_new_type_goes_from_the_editor_to_the_desk_agreement_an_export_and_a_revision(db, client_for):
    project = make_project(rubric=RUBRIC)
    lead, reviewers = make_member(project, "lead"), [make_member(project), make_member(project)]
    assert '<option value="stars" selected>Give stars' in client_for(lead).get("/p/clinic/rubric/edit/").text
    agreed, split = make_item(project), make_item(project)
    make_round(project, [agreed, split])

    for reviewer, opinion in zip(reviewers, ("one", "two"), strict=True):
        client = client_for(reviewer)
        while claim := claim_next(reviewer, project):
            desk = client.get("/p/clinic/review/").text
            assert (desk.count('class="star"'), "Five is best." in desk) == (3, True)
            stars = "three" if claim.round_item.item == agreed else opinion
            form = {"answer.request": "safe", "answer.reply": "answered", "answer.quality": stars}
            assert client.post(f"/p/clinic/review/{claim.pk}/rate/", form).status_code < 400

    assert (labels(agreed)["quality"], state(split)) == ("three", "disputed")
    # Taken as names and not as ranks, it would be 0.4.
    assert category_verdicts(project).overall["quality"].alpha == pytest.approx(5 / 6)
    assert "★★★" in client_for(lead).get(f"/p/clinic/items/{agreed.pk}/").text
    written = export(project, "ratings").folder.glob("*.jsonl")
    assert any('"quality":"three"' in path.read_text() for path in written)
    publish(lead, project, edited(project, {"quality.three": {"definition": "Flawless."}}))
    assert "quality" not in labels(agreed)


def test_an_unknown_type_is_refused_with_those_that_exist():
    with pytest.raises(RubricError, match="line 18: 'type': input should be 'choice', 'ordinal', 'multi'"):
        parse_rubric(RUBRIC)


def test_nothing_outside_a_type_asks_for_it_by_name():
    names = "|".join(types.question_types())
    by_name = re.compile(rf"""(\.type(\.value)?|\["type"\])\s*(===?|!==?|(not )?in)\s*[(\[{{]?["']({names})["']""")
    folders = ("doubleread", "exports", "labeling", "rubrics", "templates", "static/js")
    files = [path for name in folders for path in (ROOT / name).rglob("*") if path.suffix in {".py", ".html", ".js"}]
    # The readers of logs meet other programs' parts of type "text".
    ours = [path for path in files if "question" in path.read_text()]
    assert by_name.search('question.type != "text"')
    assert [str(path.relative_to(ROOT)) for path in ours if by_name.search(path.read_text())] == []
