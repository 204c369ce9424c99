from django.db import models

from labeling.models.rounds import Round


class ReviewerGroup(models.Model):
    """Reviewers who have something in common, such as a profession or a site. A reviewer can be in several."""

    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="reviewer_groups", db_index=False)
    name = models.CharField(max_length=60)
    members = models.ManyToManyField("workspace.User", related_name="reviewer_groups")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_group_per_name")]

    def __str__(self) -> str:
        return self.name


class DecidingGroup(models.Model):
    """Only this group's answers settle the question, and only its agreement holds a category back."""

    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="deciding_groups", db_index=False)
    question = models.CharField(max_length=64)
    group = models.ForeignKey(ReviewerGroup, models.PROTECT, related_name="decides")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "question"], name="one_deciding_group")]

    def __str__(self) -> str:
        return f"{self.group} decides {self.question}"


class KeptPlaces(models.Model):
    """Places that a round keeps for a group on each item. A row for a category replaces those with none."""

    ALL = 32_767

    round = models.ForeignKey(Round, models.CASCADE, related_name="kept_places")
    group = models.ForeignKey(ReviewerGroup, models.CASCADE, related_name="kept_places")
    category = models.CharField(max_length=200, blank=True)
    places = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return f"{self.category} only to {self.group}" if self.category else f"{self.places} of {self.group}"
