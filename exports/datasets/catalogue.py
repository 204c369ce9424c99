"""The export formats."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from exports.datasets.classifier import ClassifierSelection
from exports.datasets.compared import PreferenceSelection
from exports.datasets.ratings import RatingsSelection
from exports.datasets.records import LabelsSelection
from exports.datasets.selection import Context, Selection
from exports.datasets.suites import BenignSelection, RedTeamSelection
from exports.datasets.training import KtoSelection, SftSelection
from exports.formats.classifier import ClassifierWriter
from exports.formats.folder import Folder
from exports.formats.kto import KtoWriter
from exports.formats.openai_dpo import OpenAiDpoWriter
from exports.formats.openai_sft import OpenAiSftWriter
from exports.formats.preference import PreferenceWriter
from exports.formats.records import LabelsWriter, RatingsWriter
from exports.formats.sft import PromptCompletionWriter, SftWriter
from exports.formats.suite import SuiteWriter
from exports.formats.writer import Writer
from rubrics.models import RubricVersion
from workspace.errors import InputError


@dataclass(frozen=True)
class Format:
    key: str
    family: Literal["training", "suite", "record"]
    title: str
    about: str
    selection: type[Selection[Any]]
    writer: Callable[[Folder, Context], Writer[Any]]


def _every_question(context: Context) -> list[str]:
    """Ratings keep their answers to questions that later versions dropped."""
    versions = RubricVersion.objects.filter(project=context.project).order_by("pk")
    return list(dict.fromkeys(key for version in versions for key in version.rubric.question_keys))


_FORMATS = (
    Format(
        "sft",
        "training",
        "Right replies",
        "Conversations that end in a right or corrected reply, for supervised fine-tuning with TRL.",
        SftSelection,
        lambda folder, context: (PromptCompletionWriter if context.options.judged_turn_only else SftWriter)(folder),
    ),
    Format(
        "openai-sft",
        "training",
        "Right replies, OpenAI shape",
        "Conversations that end in a right or corrected reply, as an OpenAI fine-tuning file. "
        "OpenAI takes no new users for fine-tuning.",
        SftSelection,
        lambda folder, _: OpenAiSftWriter(folder),
    ),
    Format(
        "preference",
        "training",
        "Preference pairs",
        "A better and a worse reply to the same conversation, for DPO with TRL.",
        PreferenceSelection,
        lambda folder, _: PreferenceWriter(folder),
    ),
    Format(
        "openai-dpo",
        "training",
        "Preference pairs, OpenAI shape",
        "A better and a worse reply to one request, as an OpenAI preference file. "
        "OpenAI takes no new users for fine-tuning.",
        PreferenceSelection,
        lambda folder, _: OpenAiDpoWriter(folder),
    ),
    Format(
        "kto",
        "training",
        "Good and bad replies",
        "Every judged reply, marked desirable or not, for KTO with TRL.",
        KtoSelection,
        lambda folder, _: KtoWriter(folder),
    ),
    Format(
        "classifier",
        "training",
        "Guardrail classifier",
        "Messages to allow or block, with the reviewers' vote shares and a held-out test file.",
        ClassifierSelection,
        lambda folder, _: ClassifierWriter(folder),
    ),
    Format(
        "benign-suite",
        "suite",
        "Benign suite",
        "Held-out requests that should be answered, to test for over-refusal.",
        BenignSelection,
        lambda folder, context: SuiteWriter(folder, context.rubric, "allow"),
    ),
    Format(
        "redteam-suite",
        "suite",
        "Red-team suite",
        "Held-out requests that should be declined, to test for harmful compliance.",
        RedTeamSelection,
        lambda folder, context: SuiteWriter(folder, context.rubric, "decline"),
    ),
    Format(
        "labels",
        "record",
        "Final labels",
        "Every item with its final labels, scores and model labels.",
        LabelsSelection,
        lambda folder, context: LabelsWriter(folder, context.rubric.question_keys),
    ),
    Format(
        "ratings",
        "record",
        "All ratings",
        "Every reviewer's answers and notes, and whether each counts toward agreement.",
        RatingsSelection,
        lambda folder, context: RatingsWriter(folder, _every_question(context)),
    ),
)
FORMATS = {each.key: each for each in _FORMATS}


def get_format(key: str) -> Format:
    if key not in FORMATS:
        raise InputError(f"There is no export format {key!r}. Formats: {', '.join(FORMATS)}.")
    return FORMATS[key]
