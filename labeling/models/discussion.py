from django.db import models
from django.utils import timezone

from labeling.models.items import Item


class Proposal(models.Model):
    """A change that someone wants in the rubric. It waits in the editor, with its cases."""

    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="proposals")
    text = models.TextField()
    items = models.ManyToManyField(Item, related_name="proposals")
    proposed_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    dealt_with_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Proposal {self.pk}"


class Thread(models.Model):
    class Outcome(models.TextChoices):
        DECISION = "decision", "A decision"
        EXAMPLE = "example", "A worked example"
        PROPOSAL = "proposal", "A proposed rubric change"
        NO_CHANGE = "no_change", "No change"

    item = models.OneToOneField(Item, models.CASCADE, related_name="thread")
    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="threads")
    # Empty while it is open. A new post opens it again.
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    active_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Thread on item {self.item_id}"


class Post(models.Model):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="posts")
    author = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    text = models.TextField(blank=True)
    # Set on the post that ended the thread.
    outcome = models.CharField(max_length=16, choices=Thread.Outcome, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Post {self.pk}"


class Mention(models.Model):
    post = models.ForeignKey(Post, models.CASCADE, related_name="mentions")
    user = models.ForeignKey("workspace.User", models.CASCADE, related_name="+")
    is_read = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Mention in post {self.post_id}"


class Meeting(models.Model):
    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="meetings")
    name = models.CharField(max_length=200)
    version = models.ForeignKey("rubrics.RubricVersion", models.PROTECT, related_name="+")
    people = models.ManyToManyField("workspace.User", related_name="+")
    created_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class MeetingCase(models.Model):
    """The meeting is at its first case with no outcome."""

    class Outcome(models.TextChoices):
        DECISION = "decision", "Decided"
        OPEN = "open", "Left open"
        PROPOSAL = "proposal", "A change for the draft"
        NO_CHANGE = "no_change", "No change"

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="cases")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    revealed_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    note = models.TextField(blank=True)
    decided = models.JSONField(default=dict)  # option keys, by question

    def __str__(self) -> str:
        return f"Item {self.item_id} in meeting {self.meeting_id}"


class MeetingAnswer(models.Model):
    """No rating: it is no vote, and does not count toward agreement."""

    case = models.ForeignKey(MeetingCase, models.CASCADE, related_name="answers", db_index=False)
    user = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    is_blind = models.BooleanField()
    answers = models.JSONField()  # option keys, by question

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "user", "is_blind"], name="one_answer_each_side")]

    def __str__(self) -> str:
        return f"Answer to case {self.case_id}"


class Inbox(models.Model):
    """One person's choices. What the inbox says is worked out when it is read."""

    user = models.OneToOneField("workspace.User", models.CASCADE, primary_key=True, related_name="+")
    muted = models.JSONField(default=list)
    daily_email = models.BooleanField(default=False)
    read_at = models.DateTimeField(null=True)
    emailed_on = models.DateField(null=True)

    def __str__(self) -> str:
        return f"Inbox of {self.user_id}"
