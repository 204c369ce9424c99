from labeling.items.actions import set_broken
from labeling.models import Item
from labeling.review.actions import report_broken
from labeling.review.queue import claim_next
from tests.factories import make_item, make_round
from tests.html_forms import find_form


def test_dismissing_a_report_does_not_bring_back_what_a_colleague_set_aside(project, lead, reviewer_a, client_for):
    make_round(project, [item := make_item(project)])
    report_broken(reviewer_a, claim_next(reviewer_a, project).pk)
    client, address = client_for(lead), f"/p/clinic/items/{item.pk}/"
    old = find_form(client.get(address), "item-broken")
    set_broken(lead, item, True)

    assert "after you opened the page" in old.send(client, broken="false").text
    assert Item.objects.get().is_broken

    find_form(client.get(address), "item-broken").send(client, broken="false")
    assert not Item.objects.get().is_broken
