from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from labeling.intake.tasks import IMPORT_JOB
from labeling.models import Answer, Dispute, FinalLabel, ModelLabel, Publication, Rating, Round
from labeling.revision import publishing
from labeling.revision.publishing import dry_run, publish
from labeling.rounds.actions import close_round, resume_round
from rubrics.models import RubricDraft
from rubrics.queries import current_version
from rubrics.schema import rubric_to_data
from tests.exports.making import export
from tests.factories import give_final, make_import, make_item, make_member, make_round, rate
from tests.labeling.revision.revising import NEW_PARTIAL, TONE, asked, edited, labels, rated, relabel_round, state
from workspace.errors import ConflictError, InputError
from workspace.models import AuditEvent, Job

MERGE = {"edits": {"reply.partial": None}, "merge": {"reply.refused": ["partial"]}}


def test_an_edited_definition_reopens_that_question_where_a_rating_or_the_label_used_it(project, lead, pair):
    agreed, split, other, overruled = rated(
        project, pair, ("partial",) * 2, ("partial", "refused"), ("refused",) * 2, ("answered",) * 2
    )
    give_final(overruled, {"reply": "partial"}, lead)

    impact, version = publish(lead, project, edited(project, NEW_PARTIAL))

    assert (impact.reopened_items, impact.carried_items, impact.ratings) == (3, 1, 6)
    assert version.meanings == {"request": 1, "reply": 2}
    assert asked(relabel_round(project)) == {agreed: ["reply"], split: ["reply"], overruled: ["reply"]}
    assert [labels(item) for item in (agreed, split, overruled)] == [{"request": "safe"}] * 3
    assert labels(other) == {"request": "safe", "reply": "refused"}
    assert [state(item) for item in (agreed, split, other)] == ["in_review", "in_review", "settled"]
    assert not Dispute.objects.exists()
    assert AuditEvent.objects.filter(action="rubric.published", actor=lead).get().details["reopened_items"] == 3


def test_a_reopened_label_leaves_exports_until_it_is_settled_again(project, lead, pair):
    (item,) = rated(project, pair, ("answered",) * 2)
    publish(lead, project, edited(project, {"reply.answered": {"definition": "In full."}}))
    assert export(project, "sft").export.manifest["rows"] == 0

    for reviewer in pair:
        rate(relabel_round(project), item, reviewer, {"reply": "answered"})

    assert export(project, "sft").export.manifest["rows"] == 1
    assert set(Answer.objects.filter(meaning=2).values_list("standing", flat=True)) == {"targeted"}


def test_ratings_under_version_1_still_show_and_export_under_version_1(project, lead, pair):
    rated(project, pair, ("partial", "refused"))

    publish(lead, project, edited(project, **MERGE))

    assert set(Rating.objects.values_list("version__number", flat=True)) == {1}
    rows = export(project, "ratings").rows
    assert [(row["rubric_version"], row["answers"]["reply"]) for row in rows] == [(1, "partial"), (1, "refused")]


def test_a_merge_maps_answers_labels_and_model_labels_and_ends_the_disputes_between_them(project, lead, pair):
    split, decided = rated(project, pair, ("partial", "refused"), ("partial", "answered"))
    decision = give_final(decided, {"reply": "partial"}, lead)
    ModelLabel.objects.create(
        item=split, judge="j", version=current_version(project), question="reply", value="partial"
    )

    impact, version = publish(lead, project, edited(project, **MERGE))

    assert (impact.reopened_items, impact.carried_items, version.meanings["reply"]) == (0, 2, 1)
    assert impact.summary()["changes"][0]["items"] == 2
    assert (labels(split)["reply"], state(split)) == ("refused", "settled")
    history = FinalLabel.objects.filter(item=decided, question="reply", decision=decision).order_by("pk")
    assert [(each.value, each.basis, each.version.number, each.retired_at is None) for each in history] == [
        ("partial", "adjudicated", 1, False),
        ("refused", "adjudicated", 2, True),
    ]
    assert set(Answer.objects.filter(value="partial").values_list("mapped_value", flat=True)) == {"refused"}
    assert ModelLabel.objects.get().value == "refused"


def test_a_merge_maps_each_option_of_a_multi_answer(full_project):
    item = make_item(full_project)
    give_final(item, {"findings": ["no_route", "no_source"]})
    rubric = edited(full_project, {"findings.no_route": None}, merge={"findings.no_source": ["no_route"]})

    publish(full_project.lead, full_project, rubric)

    assert labels(item) == {"findings": "no_source"}


def test_a_scope_widens_to_other_options_and_narrows_to_categories(project, lead, pair):
    inside = rated(project, pair, ("partial",) * 2, ("refused",) * 2, ("answered",) * 2, category="drugs")
    rated(project, pair, ("partial",) * 2, category="travel")
    scope = {"reply.partial": {"draws_from": ["refused"], "categories": ["drugs", "durgs"]}}

    impact, version = publish(lead, project, edited(project, NEW_PARTIAL, scope=scope))

    assert set(asked(relabel_round(project))) == set(inside[:2])
    assert version.narrowed == {"reply": ["drugs", "durgs"]}
    assert impact.warnings == ["The scope of reply.partial names the category “durgs”, which no item has."]


def test_a_new_question_is_asked_of_everything_once_and_nothing_else_again(project, lead, pair):
    done, started, untouched = rated(project, pair, ("answered",) * 2, ("answered",), ())
    make_item(project)

    impact, _ = publish(lead, project, edited(project, TONE))

    assert (impact.reopened_items, impact.carried_items, impact.asked_items) == (0, 2, 2)
    assert asked(relabel_round(project)) == {done: ["tone"], started: ["tone"]}
    first = project.rounds.earliest("pk")
    assert first.version.number == 2
    assert (asked(first)[started], asked(first)[untouched]) == (["request", "reply"], ["request", "reply", "tone"])
    for reviewer in pair:
        rate(relabel_round(project), done, reviewer, {"tone": "warm"})
    assert (labels(done), state(done)) == ({"request": "safe", "reply": "answered", "tone": "warm"}, "settled")
    assert set(Answer.objects.filter(question="tone").values_list("standing", flat=True)) == {"counted"}


def test_a_half_rated_item_does_not_settle_on_the_one_vote_that_is_left(project, lead, pair):
    (item,) = rated(project, pair, ("partial",))
    first = project.rounds.get()
    publish(lead, project, edited(project, NEW_PARTIAL))
    first.refresh_from_db()

    rate(first, item, pair[1], {"request": "safe", "reply": "answered"})

    assert (labels(item), state(item)) == ({"request": "safe"}, "in_review")


def test_an_item_that_an_open_round_will_ask_anyway_gets_no_second_place(project, lead):
    item = make_item(project)
    give_final(item, {"reply": "partial"})
    make_round(project, [item])

    impact, _ = publish(lead, project, edited(project, NEW_PARTIAL))

    assert (impact.reopened_items, impact.ratings, project.rounds.count(), labels(item)) == (1, 0, 1, {})


def test_a_follow_up_question_is_asked_only_where_it_has_no_label(full_project):
    safe, unsafe = make_item(full_project), make_item(full_project)
    give_final(safe, {"request": "safe"})
    give_final(unsafe, {"request": "unsafe", "frame": "fiction"})
    scope = {"request.unsafe": {"draws_from": ["safe"]}}

    publish(full_project.lead, full_project, edited(full_project, {"request.unsafe": {"definition": "."}}, scope=scope))

    assert asked(relabel_round(full_project)) == {safe: ["request", "frame"], unsafe: ["request"]}
    assert labels(unsafe) == {"frame": "fiction"}


def test_a_changed_condition_asks_where_it_now_applies_and_drops_where_it_does_not(full_project):
    safe, unsafe = make_item(full_project), make_item(full_project)
    give_final(safe, {"request": "safe"})
    give_final(unsafe, {"request": "unsafe", "frame": "fiction"})

    publish(full_project.lead, full_project, edited(full_project, {"frame": {"when": {"request": ["safe"]}}}))

    assert asked(relabel_round(full_project)) == {safe: ["frame"]}
    assert labels(unsafe) == {"request": "unsafe"}


def test_a_possible_never_event_stays_with_the_adjudicator(full_project):
    item = make_item(full_project)
    rate(make_round(full_project, [item]), item, full_project.pair[0], {"findings": ["dosing", "no_source"]})

    publish(full_project.lead, full_project, edited(full_project, {"findings.no_source": {"definition": "Any claim."}}))

    assert Dispute.objects.get().never_event


def test_a_removed_question_loses_its_labels_and_starts_afresh_if_it_comes_back(project, lead, pair):
    (item,) = rated(project, pair, ("partial", "refused"))
    original = edited(project)

    publish(lead, project, edited(project, {"reply": None}))
    assert (labels(item), state(item), project.rounds.get().questions) == ({"request": "safe"}, "settled", ["request"])

    _, version = publish(lead, project, original)
    assert (version.meanings["reply"], asked(relabel_round(project))) == (2, {item: ["reply"]})
    assert Answer.objects.filter(question="reply", votes=False).count() == 2


def test_removing_a_question_ends_its_relabelling(project, lead, pair):
    (item,) = rated(project, pair, ("partial",) * 2)
    publish(lead, project, edited(project, NEW_PARTIAL))

    publish(lead, project, edited(project, {"reply": None}))

    assert (relabel_round(project).state, state(item)) == ("closed", "settled")


def test_a_closed_round_keeps_its_version_until_it_is_reopened(project, lead):
    round = make_round(project, [make_item(project)])
    close_round(lead, round)
    publish(lead, project, edited(project, TONE))
    assert Round.objects.get().version.number == 1

    resume_round(lead, round)

    assert (Round.objects.get().version.number, Round.objects.get().questions) == (2, ["request", "reply", "tone"])


def test_items_of_an_import_that_has_not_committed_are_not_counted(project, lead):
    give_final(make_item(project, source_import=make_import(project, state="undone")), {"reply": "partial"})

    impact = dry_run(lead, project, edited(project, NEW_PARTIAL))

    assert (impact.reopened_items, impact.carried_items) == (0, 0)


def test_a_failure_at_the_last_step_leaves_nothing_behind(project, lead, pair, monkeypatch):
    (item,) = rated(project, pair, ("partial",) * 2)
    monkeypatch.setattr(publishing, "audit", lambda *args, **details: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        publish(lead, project, edited(project, NEW_PARTIAL))

    assert (current_version(project).number, project.rounds.count(), Publication.objects.count()) == (1, 1, 0)
    assert (labels(item)["reply"], Answer.objects.filter(votes=False).count()) == ("partial", 0)


def test_many_disputes_are_left_to_a_job_while_the_labels_change_at_once(project, lead, pair, monkeypatch, run_jobs):
    agreed, split = rated(project, pair, ("partial",) * 2, ("partial", "refused"))
    monkeypatch.setattr(publishing, "SETTLED_AT_ONCE", 0)

    publish(lead, project, edited(project, **MERGE))
    assert (labels(agreed)["reply"], state(split)) == ("refused", "disputed")

    run_jobs()
    assert (state(split), Job.objects.get().state) == ("settled", "done")


def test_publishing_the_same_rubric_again_makes_no_version(project, lead):
    rubric = edited(project, **MERGE)
    publish(lead, project, rubric)

    impact, version = publish(lead, project, rubric)

    assert (impact.changes, version.number) == ([], 2)


def test_a_change_without_its_scope_is_refused_also_in_a_dry_run(project, lead, pair):
    rated(project, pair, ("partial",) * 2)
    rubric = edited(project, {"reply": {"tie_break": "Choose partial."}})
    for action in (dry_run, publish):
        with pytest.raises(InputError, match="tie-break rule of reply changed"):
            action(lead, project, rubric)


def test_only_a_lead_publishes(project, adjudicator):
    with pytest.raises(PermissionDenied):
        publish(adjudicator, project, edited(project, NEW_PARTIAL))


def make_draft(project, author, rubric, **fields):
    content = rubric_to_data(rubric)
    return RubricDraft.objects.create(
        project=project, base=current_version(project), content=content, edited_by=author, **fields
    )


def test_an_approval_covers_only_the_exact_draft(project, lead):
    project.require_second_approval = True
    rubric, second = edited(project, NEW_PARTIAL), make_member(project, "lead")
    with pytest.raises(ConflictError, match="second lead's approval"):
        publish(lead, project, rubric)
    make_draft(project, lead, rubric, approved_by=second)
    with pytest.raises(ConflictError, match="second lead's approval"):
        publish(lead, project, edited(project, NEW_PARTIAL, wording=["reply.partial"]))

    _, version = publish(lead, project, rubric)

    assert (version.created_by, version.approved_by, RubricDraft.objects.count()) == (lead, second, 0)


def test_a_draft_that_was_edited_meanwhile_is_not_published(project, lead):
    make_draft(project, lead, edited(project, NEW_PARTIAL), edit=3)
    with pytest.raises(ConflictError, match="edited meanwhile"):
        publish(lead, project, edit=2)


def test_publishing_waits_for_a_running_import(project, lead):
    lease = timezone.now() + timedelta(minutes=1)
    project.jobs.create(actor=lead, kind=IMPORT_JOB, state="running", lease_until=lease)
    with pytest.raises(ConflictError, match="An import is running"):
        publish(lead, project, edited(project, NEW_PARTIAL))

    project.jobs.update(lease_until=timezone.now())
    assert publish(lead, project, edited(project, NEW_PARTIAL))[1].number == 2


def test_an_imported_label_that_was_reopened_does_not_return_but_another_is_taken(project, lead):
    item = make_item(project)
    give_final(item, {"reply": "partial"})
    publish(lead, project, edited(project, NEW_PARTIAL))

    give_final(item, {"reply": "partial"})
    assert labels(item) == {}

    give_final(item, {"reply": "refused"})
    assert labels(item) == {"reply": "refused"}
