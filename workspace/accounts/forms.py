from django import forms
from django.contrib.auth.password_validation import validate_password

from workspace.access import projects_of
from workspace.models import ApiToken, Project, User
from workspace.web.edits import EditsForm


def _new_password(label: str) -> forms.CharField:
    return forms.CharField(
        label=label,
        strip=False,
        validators=[validate_password],
        help_text="At least 10 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class NewAccountForm(forms.Form):
    display_name = forms.CharField(label="Your name", max_length=150, required=False)
    username = forms.CharField(
        max_length=150,
        help_text="You will sign in with this. No spaces; an email address works.",
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"}),
    )
    password = _new_password("Password")


class ProfileForm(EditsForm):
    display_name = forms.CharField(label="Your name", max_length=150, required=False)
    email = forms.EmailField(
        max_length=254, required=False, help_text="Only for never-event alerts, in projects that you lead."
    )


class NewPasswordForm(forms.Form):
    password = _new_password("New password")


class TokenForm(forms.Form):
    name = forms.CharField(label="What is it for?", max_length=150)
    project = forms.ModelChoiceField(Project.objects.none(), required=False, empty_label="All my projects")
    scope = forms.ChoiceField(
        label="What may it do?", choices=ApiToken.Scope.choices, initial=ApiToken.Scope.READ, widget=forms.RadioSelect
    )
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[(30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), ("", "Never")],
        initial=90,
        coerce=int,
        empty_value=None,
        required=False,
    )

    def offer_projects_of(self, user: User) -> None:
        field = self.fields["project"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = projects_of(user).order_by("name")
