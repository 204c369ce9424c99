from django import forms
from django.http import QueryDict

from labeling.formats.containers.delimited import DELIMITERS
from labeling.models import Import, Side
from workspace.web.edits import EditsForm

_DETECT = ("", "Detect")
_REFRESHES = {"class": "refreshes"}


class UploadForm(forms.Form):
    file = forms.FileField(allow_empty_file=True, error_messages={"required": "Choose a file."})


class ImportSettingsForm(forms.Form):
    """Each field is a name that `--set` takes."""

    ABOUT = ("model", "run", "side", "population")

    model = forms.CharField(required=False, max_length=200, help_text="If the file does not name it.")
    run = forms.CharField(required=False, max_length=200, help_text="If the prompts were run before.")
    side = forms.ChoiceField(
        label="Training or held out", required=False, choices=[("", "Split as the project does"), *Side.choices]
    )
    population = forms.ChoiceField(
        label="These items are", required=False, choices=[_DETECT, *Import.Population.choices]
    )
    dates = forms.ChoiceField(
        label="03/04/2026 means",
        required=False,
        choices=[_DETECT, ("day_first", "3 April"), ("month_first", "March 4")],
    )
    decimal = forms.ChoiceField(
        label="1,250 means", required=False, choices=[_DETECT, ("comma", "One and a quarter"), ("point", "1250")]
    )
    timezone = forms.CharField(
        label="Time zone", required=False, widget=forms.TextInput({"placeholder": "UTC", **_REFRESHES})
    )
    judge_turn = forms.ChoiceField(
        label="In a conversation, judge",
        required=False,
        choices=[("", "The last turn"), ("each_reply", "Each reply"), ("each_user", "Each user message")],
    )
    sheet = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Detect", **_REFRESHES}))
    records = forms.CharField(
        label="In JSON, the records are under",
        required=False,
        widget=forms.TextInput({"placeholder": "Detect", **_REFRESHES}),
    )
    header_row = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Detect", **_REFRESHES}))
    delimiter = forms.ChoiceField(required=False, choices=[_DETECT, *((name, name.title()) for name in DELIMITERS)])
    encoding = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Detect", **_REFRESHES}))

    def settings(self) -> dict[str, str]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}

    def about_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in self.ABOUT]

    def reading_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.ABOUT]

    def reading_is_set(self) -> bool:
        return bool(self.settings().keys() - set(self.ABOUT))


class PopulationForm(EditsForm):
    population = forms.ChoiceField(choices=Import.Population.choices)

    def __init__(self, source_import: Import, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"population": source_import.population}, auto_id="%s")
