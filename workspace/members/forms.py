from django import forms
from django.http import QueryDict

from workspace.models import Membership, Role
from workspace.web.edits import EditsForm

ROLE_CHOICES = [
    (Role.REVIEWER, "Reviewer: labels items, blind"),
    (Role.ADJUDICATOR, "Adjudicator: also decides disagreements"),
    (Role.LEAD, "Lead: also runs the project"),
    (Role.OBSERVER, "Observer: sees figures, and no transcripts"),
]


class InviteForm(forms.Form):
    label = forms.CharField(label="Who is it for?", max_length=150, required=False, help_text="Only leads see this.")
    role = forms.ChoiceField(choices=ROLE_CHOICES, initial=Role.REVIEWER, widget=forms.RadioSelect)


class RoleForm(EditsForm):
    role = forms.ChoiceField(choices=Role.choices)

    def __init__(self, membership: Membership, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"role": membership.role}, auto_id=False)
        self.fields["role"].widget.attrs["aria-label"] = f"Role of {membership.user}"
