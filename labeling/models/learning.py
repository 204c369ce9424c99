from django.db import models
from django.utils import timezone

from labeling.models.items import Item


class Learner(models.Model):
    """A project has this row while it compares items by meaning."""

    project = models.OneToOneField("workspace.Project", models.CASCADE, primary_key=True, related_name="+")
    # The name or folder of the model that made the project's embeddings.
    model = models.CharField(max_length=500)
    # The key of the question whose labels it learns. With none, it learns what a guardrail should do.
    question = models.CharField(max_length=64, blank=True)
    # Whether the rounds that open from here on show precedents to their reviewers.
    shows_precedents = models.BooleanField(default=False)
    # What `labeling.similarity.embedding.stock` said when every item last had its embedding.
    embedded_stock = models.CharField(max_length=100, blank=True)
    turned_on_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    turned_on_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.model


class Embedding(models.Model):
    """What an item means, as `labeling.similarity.vectors` packs it. Backups leave it out, and a job rebuilds it."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="embedding")
    prompt = models.BinaryField()
    reply = models.BinaryField()  # empty where the item has none

    def __str__(self) -> str:
        return f"Embedding of item {self.pk}"


class EmbeddingBlock(models.Model):
    """A range of item numbers: a worker's share of the embedding, and the signs of its vectors, for a quick search."""

    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="+", db_index=False)
    number = models.BigIntegerField()
    size = models.PositiveIntegerField(default=0)
    offsets = models.BinaryField(default=b"")
    prompt_signs = models.BinaryField(default=b"")
    reply_signs = models.BinaryField(default=b"")  # empty where no item of the block has a reply
    # The job that is embedding its items. The hold lasts as long as that job's lease.
    held_by = models.ForeignKey("workspace.Job", models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_block_per_number")]

    def __str__(self) -> str:
        return f"Block {self.number}"
