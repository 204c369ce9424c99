from labeling.models.figures import CachedFigures
from labeling.models.intake import Holding, Origin, Upload
from labeling.models.items import (
    Appeal,
    ComparedReply,
    Import,
    Item,
    ItemText,
    ModelLabel,
    PersonalDataMark,
    SavedMapping,
    Score,
    Side,
)
from labeling.models.judges import Endpoint, Judge, JudgeReply, JudgeRun
from labeling.models.labels import CorrectedReply, Decision, Dispute, FinalLabel, LabelClock, Referral
from labeling.models.learning import Embedding, EmbeddingBlock, Learner
from labeling.models.ledger import CaseResult, ErasedReply, ExportedPrompt, ExportedTurn, SuiteCase, TrainingMark
from labeling.models.masking import SealedWords, SealingKey
from labeling.models.ratings import Answer, Disclosure, Rating
from labeling.models.revision import Publication, Trial, WorkedExample
from labeling.models.rounds import Claim, Frame, Round, RoundItem, Stratum

__all__ = [
    "Answer",
    "Appeal",
    "CachedFigures",
    "CaseResult",
    "Claim",
    "ComparedReply",
    "CorrectedReply",
    "Decision",
    "Disclosure",
    "Dispute",
    "Embedding",
    "EmbeddingBlock",
    "Endpoint",
    "ErasedReply",
    "ExportedPrompt",
    "ExportedTurn",
    "FinalLabel",
    "Frame",
    "Holding",
    "Import",
    "Item",
    "ItemText",
    "Judge",
    "JudgeReply",
    "JudgeRun",
    "LabelClock",
    "Learner",
    "ModelLabel",
    "Origin",
    "PersonalDataMark",
    "Publication",
    "Rating",
    "Referral",
    "Round",
    "RoundItem",
    "SavedMapping",
    "Score",
    "SealedWords",
    "SealingKey",
    "Side",
    "Stratum",
    "SuiteCase",
    "TrainingMark",
    "Trial",
    "Upload",
    "WorkedExample",
]
