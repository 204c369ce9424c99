"""For every kind of job: how to queue one, and how to see that its work is done."""

import io
import json

from exports.datasets.actions import start_export
from exports.datasets.options import Options
from exports.erasure.actions import start_erasure
from exports.erasure.targets import Target
from labeling.groups.actions import set_deciding_group, set_group
from labeling.intake.actions import start_import, undo_import, upload_file
from labeling.items.actions import change_items
from labeling.items.text_index import narrowed
from labeling.judges.actions import add_judge
from labeling.judges.endpoints import add_endpoint
from labeling.judges.runs import plan_run, start_run
from labeling.models import CachedFigures, Dispute, Embedding, FinalLabel, Item, ItemText, ModelLabel, Rating
from labeling.projects.actions import update_settings
from labeling.revision.publishing import publish
from labeling.rounds.actions import close_round, open_round
from labeling.rounds.picking import feed_in_jobs
from labeling.rounds.plan import RoundPlan
from labeling.similarity.actions import turn_on
from rubrics.schema import parse_rubric
from tests import factories
from tests.mock_judge import standing_mock
from workspace.accounts.actions import command_line_actor
from workspace.jobs.actions import start_job

ITEMS = 3


def _items(project):
    return [factories.make_item(project, f"Secret {number}?") for number in range(ITEMS)]


def _rated(project, *replies):
    items = _items(project)
    round = factories.make_round(project, items, overlap=len(replies))
    for reply in replies:
        reviewer = factories.make_member(project)
        for item in items:
            factories.rate(round, item, reviewer, {"request": "safe", "reply": reply})
    return items


def importing(project, lead):
    lines = [json.dumps({"id": n, "messages": [{"role": "user", "content": f"Hi {n}"}]}) for n in range(ITEMS)]
    start_import(lead, upload_file(lead, project, io.BytesIO("\n".join(lines).encode()), "chats.jsonl"), {})
    return lambda: Item.objects.of(project).count() == ITEMS


def undoing(project, lead):
    undo_import(lead, _items(project)[0].source_import)
    return lambda: not Item.objects.exists()


def changing_items(project, lead):
    _items(project)
    change_items(lead, project, {}, category="Moved")
    return lambda: Item.objects.filter(category="Moved").count() == ITEMS


def embedding(project, lead):
    _items(project)
    turn_on(lead, project)
    return lambda: Embedding.objects.count() == ITEMS


def indexing(project, lead):
    first, *_ = _items(project)
    start_job(lead, project, "items.index", "Indexing", {})
    return lambda: list(narrowed(Item.objects.all(), project, "secret 0")) == [first]


def filling_a_round(project, lead):
    _items(project)
    round = open_round(lead, project, RoundPlan(overlap=1))
    return lambda: round.round_items.count() == ITEMS


def picking(project, lead):
    _items(project)
    turn_on(lead, project, wait=True)
    round = factories.make_round(project, [], pick="borderline", is_picking=True, sample_size=ITEMS)
    feed_in_jobs()
    return round.round_items.exists


def closing_a_round(project, lead):
    close_round(lead, factories.make_round(project, _items(project)))
    return lambda: not Item.objects.filter(state="in_review").exists()


def withdrawing_majorities(project, lead):
    project.accept_majority = True
    project.save()
    _rated(project, "answered", "answered", "refused")
    update_settings(lead, project, {"accept_majority": False})
    return lambda: not FinalLabel.objects.current().filter(basis="majority").exists()


def publishing_a_never_event(project, lead):
    _rated(project, "partial", "partial")
    text = factories.SMALL_RUBRIC.replace("means: partial", "means: never_event")
    publish(lead, project, parse_rubric(text + "changes: {wording: [reply.partial]}"))
    return lambda: Dispute.objects.filter(never_event=True).count() == ITEMS


def letting_a_group_decide(project, lead):
    _rated(project, "answered", "refused")
    group = set_group(lead, project, "Experts", [Rating.objects.first().reviewer])
    set_deciding_group(lead, project, "reply", group)
    return lambda: FinalLabel.objects.current().filter(basis="group").count() == ITEMS


def erasing(project, lead):
    start_erasure(lead, project, Target(item=_items(project)[0].pk))
    return lambda: project.erasures.get().finished_at and "Secret 0" not in str(list(ItemText.objects.values()))


def exporting(project, lead):
    _rated(project, "answered", "answered")
    start_export(lead, project, "labels", Options())
    return lambda: project.exports.get().state == "ready"


def running_a_judge(project, lead):
    _items(project)
    judge = add_judge(lead, project, "judge", add_endpoint(command_line_actor(), "mock", standing_mock().url), "small")
    start_run(lead, plan_run(lead, judge, {}))
    return lambda: ModelLabel.objects.filter(question="reply").count() == ITEMS


def figures(kind, params):
    def renewing(project, lead):
        _rated(project, "answered", "refused")
        start_job(lead, project, kind, "Figures", params)
        return CachedFigures.objects.exists

    return renewing


SCENARIOS = {
    "agreement": figures("agreement", {"scope": {}}),
    "count": figures("count", {"count": "exports.cases.queries.COVERAGE"}),
    "erasure": erasing,
    "export": exporting,
    "groups.settle": letting_a_group_decide,
    "import": importing,
    "import-undo": undoing,
    "items.change": changing_items,
    "items.index": indexing,
    "items.embed": embedding,
    "judge.run": running_a_judge,
    "report": figures("report", {"kind": "refusals", "options": {}}),
    "round.apply": closing_a_round,
    "round.fill": filling_a_round,
    "round.pick": picking,
    "settle-after-publishing": publishing_a_never_event,
    "settle_again": withdrawing_majorities,
}
