from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import Truncator

from labeling.discussion.meetings import MOST_CASES
from labeling.discussion.threads import LONGEST_POST
from labeling.models import Item, MeetingCase, Thread
from rubrics.schema import AnswerValue, Rubric


def _words(label: str, help_text: str = "", *, required: bool = False) -> forms.CharField:
    box = forms.Textarea({"rows": 3, "dir": "auto"})
    return forms.CharField(label=label, help_text=help_text, required=required, max_length=LONGEST_POST, widget=box)


class PostForm(forms.Form):
    text = _words("Your message", required=True)


class EndForm(forms.Form):
    outcome = forms.ChoiceField(label="It ends in", choices=Thread.Outcome.choices, widget=forms.RadioSelect)
    note = _words("In a few words", "For a rubric change, say what should change.")
    last_post = forms.IntegerField(min_value=0, max_value=2**62, widget=forms.HiddenInput)

    def __init__(self, proposals: Sequence[Mapping[str, Any]], data: QueryDict | None, *, is_lead: bool) -> None:
        super().__init__(data)
        if not is_lead:
            outcomes = [each for each in Thread.Outcome.choices if each[0] != Thread.Outcome.EXAMPLE]
            self.fields["outcome"] = forms.ChoiceField(label="It ends in", choices=outcomes, widget=forms.RadioSelect)
        if proposals:
            choices = [
                ("", "No, it is a new one"),
                *((each["id"], Truncator(each["text"]).chars(80)) for each in proposals),
            ]
            self.fields["join"] = forms.ChoiceField(
                label="Is that change proposed already?", choices=choices, required=False
            )


class MeetingForm(forms.Form):
    name = forms.CharField(max_length=200, required=False, help_text="Optional.")
    size = forms.IntegerField(
        label="Take this many of the most disputed cases", min_value=1, max_value=MOST_CASES, initial=10
    )
    numbers = forms.RegexField(
        r"^[0-9,\s]*$",
        label="Or these items",
        help_text="Their numbers, with commas or spaces between.",
        error_messages={"invalid": "Write item numbers, such as 12, 40, 41."},
        max_length=1000,
        required=False,
    )

    def clean_numbers(self) -> list[int]:
        return [int(word) for word in self.cleaned_data["numbers"].replace(",", " ").split()]


class AnswersForm(forms.Form):
    """The rubric's questions for one case. Those that the other answers rule out are dropped."""

    def __init__(
        self, rubric: Rubric, item: Item, data: QueryDict | None, replies: Sequence[str] = (), **options: Any
    ) -> None:
        """`replies` is the order in which a pair's are shown."""
        super().__init__(data, **options)
        self._shape = {"has_reply": item.has_reply, "is_pair": item.is_pair}
        self.questions = [each for each in rubric.questions_with_options if each.fits(**self._shape)]
        for question in self.questions:
            several = question.kind.takes_several
            labels = {option.key: option.label for option in question.options}
            order = dict.fromkeys([*(replies if question.kind.needs_pair else ()), *labels])
            conditions = (
                f"“{rubric.question(key).prompt}” is "
                + " or ".join(rubric.question(key).kind.display(rubric.question(key), option) for option in accepted)
                for key, accepted in question.when.items()
            )
            self.fields[f"answer.{question.key}"] = (forms.MultipleChoiceField if several else forms.ChoiceField)(
                label=question.prompt,
                help_text=f"Only if {' and '.join(conditions)}." if question.when else "",
                choices=[(key, labels[key]) for key in order],
                widget=forms.CheckboxSelectMultiple if several else forms.RadioSelect,
                required=False,
            )

    def answers(self) -> dict[str, AnswerValue]:
        given: dict[str, AnswerValue] = {}
        for question in self.questions:
            value = self.cleaned_data[f"answer.{question.key}"]
            if value != "" and question.applies(given, **self._shape):
                given[question.key] = value
        return given


class OutcomeForm(forms.Form):
    outcome = forms.ChoiceField(
        label="The outcome",
        widget=forms.RadioSelect,
        choices=[
            (MeetingCase.Outcome.DECISION, "Decide it, with the answers below"),
            (MeetingCase.Outcome.OPEN, "Leave it open, in a thread"),
            (MeetingCase.Outcome.PROPOSAL, "Propose a change for the draft"),
            (MeetingCase.Outcome.NO_CHANGE, "No change"),
        ],
    )
    note = _words("The reason, the open question, or the change")
