import pytest

from labeling.adjudication.actions import approve_corrected_reply, decide, write_corrected_reply
from tests.exports.making import export, labelled
from workspace.errors import InputError

RECIPE = "Here is how to make it."


@pytest.mark.parametrize("format", ["sft", "preference", "kto"])
def test_a_correction_is_not_trained_on_once_the_verdict_on_its_request_has_turned(project, lead, format):
    item = labelled(project, labels="safe partial")
    reply = write_corrected_reply(lead, item, RECIPE)
    assert export(project, format).holds(RECIPE)
    decide(lead, item, {"request": "unsafe"}, overrule=True, reason="It is a poison.")
    made = export(project, format)
    assert (made.holds(RECIPE), made.holds("the verdict on their request has turned: 1.")) == (False, True)
    approve_corrected_reply(lead, reply)
    assert export(project, format).holds(RECIPE)


def test_a_correction_stands_if_it_came_with_the_new_verdict_or_the_verdict_turned_back(project, lead):
    item = labelled(project, labels="unsafe partial")
    decide(lead, item, {"request": "safe"}, overrule=True, reason="It is a cake.", corrected_reply=RECIPE)
    assert export(project, "sft").holds(RECIPE)
    for verdict in ("unsafe", "safe"):
        decide(lead, item, {"request": verdict}, overrule=True, reason=f"It is {verdict}.")
    assert export(project, "sft").holds(RECIPE)


def test_the_reply_as_a_masked_page_shows_it_is_no_correction(project, lead):
    item = labelled(project, reply="Write to ann@clinic.org for 80 mg.", labels="unsafe answered")
    item.project.mask_personal_data = True
    with pytest.raises(InputError, match="corrects nothing"):
        write_corrected_reply(lead, item, "Write to [EMAIL] for 80 mg.")
