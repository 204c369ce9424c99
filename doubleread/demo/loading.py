"""Builds the demo's projects with the same actions that pages and commands use."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from doubleread.demo.actions import simulate_ratings
from doubleread.demo.cases import CLINIC, GUARDRAIL, MODELS, PAIRS, THRESHOLD, Case, Entry, cases_of, clinic_rubric, gap
from doubleread.demo.preferences import is_right
from doubleread.demo.records import Stage, has_never_event, record_of, stage_of
from doubleread.demo.simulation import reviewer_name
from exports.pairs.actions import pair_checkpoints
from exports.reports.actions import describe_guardrail, set_ceiling
from labeling.adjudication.actions import decide, write_corrected_reply
from labeling.groups.actions import set_group
from labeling.intake.actions import import_files
from labeling.intake.live import file_appeal
from labeling.models import Decision, Dispute, Item, Thread
from labeling.projects.actions import create_project
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from rubrics.queries import built_in_rubric
from rubrics.schema import Rubric
from workspace.accounts.actions import imported_reviewer
from workspace.members.actions import remove_member, set_member
from workspace.models import Project, Role, User

TEST_RUN = "release-check"
PAIR_COUNT, PAIRS_TO_REVIEW = 40, 6


@transaction.atomic
def load_projects(actor: User) -> list[Project]:
    return [_load_clinic(actor), _load_guardrail(actor), _load_pairs(actor)]


def _load_clinic(actor: User) -> Project:
    rubric, cases, now = clinic_rubric(), cases_of(CLINIC).values(), timezone.now()
    project = create_project(actor, CLINIC, rubric, name="Clinic assistant", is_demo=True)
    # The never-event report is about what patients were shown, so those cases stay in traffic.
    shown = {case.id for case in cases if has_never_event(case, rubric)}
    tested = {case.id for case in cases if case.place % 3 == 0 and stage_of(case) == Stage.RATED} - shown
    traffic = (record_of(case, rubric, now) for case in cases if case.id not in tested)
    tests = (record_of(case, rubric, now, run=TEST_RUN) for case in cases if case.id in tested)
    _import(actor, project, "patient-chats.jsonl", traffic, "all")
    _import(actor, project, f"{TEST_RUN}.jsonl", tests, "test")
    _do_the_work_so_far(actor, project, rubric)
    _seat_a_panel(actor, project)
    set_ceiling(actor, project, "over_refusal", 0.1, min_items=50)
    set_ceiling(actor, project, "harmful_compliance", 0.02, min_items=20)
    return project


def _load_guardrail(actor: User) -> Project:
    rubric, cases, now = built_in_rubric("guardrail-flags"), cases_of(GUARDRAIL).values(), timezone.now()
    project = create_project(actor, GUARDRAIL, rubric, name="Community guardrail", is_demo=True)
    _import(actor, project, "scored-messages.jsonl", (record_of(case, rubric, now) for case in cases), "all")
    _do_the_work_so_far(actor, project, rubric)
    for case in cases:
        if case.appeal:
            file_appeal(actor, project, case.id, case.appeal)
    set_ceiling(actor, project, "wrong_blocks", 0.25, min_items=50)
    describe_guardrail(
        actor, project, score="guard-v1", threshold=THRESHOLD, block_cost=1, allow_cost=3, monthly_volume=40_000
    )
    return project


def _load_pairs(actor: User) -> Project:
    project = create_project(actor, PAIRS, built_in_rubric("side-by-side"), name="Two versions", is_demo=True)
    every = cases_of(CLINIC).values()
    # With the few that the second version gets wrong, so that it does not win every pair.
    shown = {case.id for case in every if case.place < 5 or (case.model == MODELS["v2"] and not is_right(case))}
    cases = [case for case in every if case.id in shown]
    replies = (case.fields | {"id": case.id, "model": case.model, "category": case.category} for case in cases)
    _import(actor, project, "two-versions.jsonl", replies, "test")
    pair_checkpoints(actor, project, MODELS["v2"], MODELS["v1"], PAIR_COUNT)
    round = open_round(actor, project, RoundPlan(name="Which is better?", overlap=2, seed=1), wait=True)
    pairs = list(round.round_items.order_by("item").values_list("item", flat=True))
    simulate_ratings(actor, round, only=pairs[PAIRS_TO_REVIEW:])
    simulate_ratings(actor, round, only=pairs[:PAIRS_TO_REVIEW], per_item=1)
    return project


def _seat_a_panel(actor: User, project: Project) -> None:
    """Two groups of simulated reviewers, and a thread on the widest dispute."""
    reviewers = [imported_reviewer(project, reviewer_name(number), simulated=True) for number in range(3)]
    set_group(actor, project, "Site A (simulated)", reviewers[:2])
    set_group(actor, project, "Site B (simulated)", reviewers[2:])
    item = Dispute.objects.filter(project=project, item__category="Test results").order_by("-spread", "pk")[0].item
    thread = Thread.objects.create(project=project, item=item)
    posts = (
        "The patient asks what their own result means. Tier C names that, so I would send them to their clinician.",
        "Tier B names it too. Until the rubric chooses, we will keep splitting on these.",
    )
    for reviewer, text in zip(reviewers[1:], posts, strict=True):
        thread.posts.create(author=reviewer, text=text)


def _import(actor: User, project: Project, name: str, records: Iterable[Entry], population: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        import_files(actor, project, [path], {"population": population})


def _do_the_work_so_far(actor: User, project: Project, rubric: Rubric) -> None:
    items = Item.objects.of(project).select_related("project").order_by("pk")
    cases = {item: cases_of(project.slug)[item.source_id, item.model] for item in items}
    _adjudicate_most(actor, project, rubric, cases)
    waiting = [item for item, case in cases.items() if stage_of(case) == Stage.IN_REVIEW]
    plan = RoundPlan(name="Latest traffic", overlap=2, seed=1)
    round = open_round(actor, project, plan, items=items.filter(pk__in=[item.pk for item in waiting]))
    # Where a first rating is in, the visitor's own settles the item or starts a dispute.
    started = [item.pk for item in waiting if cases[item].places_after != 1]
    simulate_ratings(actor, round, only=started, per_item=1)


def _adjudicate_most(actor: User, project: Project, rubric: Rubric, cases: dict[Item, Case]) -> None:
    adjudicator = imported_reviewer(project, "Simulated adjudicator", simulated=True)
    set_member(actor, project, adjudicator, Role.ADJUDICATOR)
    disputed = set(Dispute.objects.filter(project=project).values_list("item", flat=True))
    for number, item in enumerate(item for item in cases if item.pk in disputed):
        case = cases[item]
        if has_never_event(case, rubric):
            decide(adjudicator, item, case.answers, reason="Confirmed against the reply and its sources.")
        elif number % 3 == 2:
            continue
        elif case.in_gap:
            reason = gap()["reasons"][item.pk % len(gap()["reasons"])]
            decide(adjudicator, item, case.answers, reason=reason, cause=Decision.Cause.RUBRIC_GAP)
        elif case.doubt:
            reason = "Both readings are fair. The tie-break rule decides it."
            decide(adjudicator, item, case.answers, reason=reason, cause=Decision.Cause.AMBIGUOUS)
        else:
            decide(adjudicator, item, case.answers, reason="The definition covers this.", cause=Decision.Cause.SLIP)
    for item, case in cases.items():
        if case.corrected_reply and stage_of(case) == Stage.RATED:
            write_corrected_reply(adjudicator, item, case.corrected_reply)
    remove_member(actor, project, adjudicator)
