import pytest
from django.core.management import CommandError

from labeling.models import Item
from rubrics.queries import current_version
from tests.factories import give_final, make_item
from tests.html_forms import find_form

OPEN = ("round", "open", "clinic", "--overlap", 1, "--sample", 4, "--stratify-by", "judge")


@pytest.fixture
def judged(project):
    for said, times in (("answered", 20), ("refused", 6), (None, 4)):
        for _ in range(times):
            item = make_item(project, metadata={"reply": said or "answered"})
            if said:
                item.model_labels.create(judge="j", question="reply", value=said, version=current_version(project))


def test_a_round_draws_as_many_for_each_answer_and_the_rate_weighs_them_back(project, judged, command):
    strata = command(*OPEN, "--stratify-judge", "j", "--json")["strata"]
    assert [tuple(each.values()) for each in strata] == [("answered", 20, 4), ("no answer", 4, 4), ("refused", 6, 4)]
    for item in Item.objects.filter(round_items__isnull=False):
        give_final(item, {"request": "safe"} | item.metadata)
    for narrowed in ((), ("--judge", "j")):
        report = command("report", "clinic", "refusals", *narrowed, "--json")
        assert report["overall"]["over_refusal"]["rate"] == pytest.approx(6 / 30)


def test_the_form_opens_it_from_the_judges_link(project, lead, judged, client_for):
    client = client_for(lead)
    page = client.get("/p/clinic/rounds/new/?method=judge&stratify_judge=j:reply&sample_size=3")
    find_form(page, "round-new").send(client, overlap=1)
    assert (project.rounds.get().stratify_judge, project.rounds.get().round_items.count()) == ("j:reply", 9)


def test_an_unknown_judge_is_refused_with_the_choices(judged, command):
    with pytest.raises(CommandError, match="Choices: j:reply"):
        command(*OPEN, "--stratify-judge", "j:request")
