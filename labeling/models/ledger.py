from django.db import models

from labeling.models.items import Item, Side


class ExportedPrompt(models.Model):
    """A prompt that has left on one side, and so never leaves on the other. It is a hash, and survives erasure."""

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="+", db_index=False)
    prompt_hash = models.CharField(max_length=64)
    side = models.CharField(max_length=8, choices=Side)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "prompt_hash"], name="one_side_per_prompt")]

    def __str__(self) -> str:
        return f"{self.prompt_hash[:16]} ({self.side})"


class ExportedTurn(models.Model):
    """A user turn that has left as part of a longer prompt. It is a hash, and survives erasure."""

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="+", db_index=False)
    turn_hash = models.CharField(max_length=64)
    side = models.CharField(max_length=8, choices=Side)
    # It was what a row asked, and not only the lead-up. Such a turn keeps its side even if it becomes common.
    was_asked = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "turn_hash", "side", "was_asked"], name="one_entry_per_turn")
        ]

    def __str__(self) -> str:
        return f"{self.turn_hash[:16]} ({self.side})"


class ErasedReply(models.Model):
    """The hash of an erased item's reply, so that a label against it still keeps its copies out of training."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="erased_reply")
    reply_hash = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"Erased reply of item {self.pk}"


class TrainingMark(models.Model):
    """Where the ledger and the scores stood when training data left. A later score may have learned from it."""

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="+")
    last_prompt_id = models.BigIntegerField()
    last_score_id = models.BigIntegerField()
    # Scores that were given new values before the next mark.
    rescored = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Training data up to prompt {self.last_prompt_id}"


class SuiteCase(models.Model):
    """A case that a suite has carried. Its key comes back with the results, as `doubleread_case`."""

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="+", db_index=False)
    key = models.CharField(max_length=32)
    item = models.ForeignKey(Item, models.CASCADE, related_name="suite_cases")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_case_per_key")]

    def __str__(self) -> str:
        return self.key


class CaseResult(models.Model):
    """An imported item that is a new reply to a suite's case."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="case_result")
    case = models.ForeignKey(SuiteCase, models.CASCADE, related_name="results")

    def __str__(self) -> str:
        return f"Item {self.pk} answers case {self.case_id}"
