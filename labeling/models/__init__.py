from labeling.models.discussion import Inbox, Meeting, MeetingAnswer, MeetingCase, Mention, Post, Proposal, Thread
from labeling.models.figures import CachedFigures
from labeling.models.groups import DecidingGroup, KeptPlaces, ReviewerGroup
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
    "DecidingGroup",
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
    "Inbox",
    "Item",
    "ItemText",
    "Judge",
    "JudgeReply",
    "JudgeRun",
    "KeptPlaces",
    "LabelClock",
    "Learner",
    "Meeting",
    "MeetingAnswer",
    "MeetingCase",
    "Mention",
    "ModelLabel",
    "Origin",
    "PersonalDataMark",
    "Post",
    "Proposal",
    "Publication",
    "Rating",
    "Referral",
    "ReviewerGroup",
    "Round",
    "RoundItem",
    "SavedMapping",
    "Score",
    "SealedWords",
    "SealingKey",
    "Side",
    "Stratum",
    "SuiteCase",
    "Thread",
    "TrainingMark",
    "Trial",
    "Upload",
    "WorkedExample",
]
