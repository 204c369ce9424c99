"""Masks ids and the values that rows are grouped by. Each gets a stand-in of its own, so that they stay apart."""

import re

from django.utils.crypto import salted_hmac

from labeling.conversation.marks import marks_anywhere
from labeling.personal_data import find, mask_json

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Identifiers:
    def __init__(self, project_id: int) -> None:
        self._project_id, self._marks = project_id, marks_anywhere(project_id)

    def of_id(self, text: str) -> str:
        """A number in an id counts only if it is marked or listed, since many ids have the shape of a phone number."""
        has_email = "@" in text and any(span.kind == "email" for span in find(text))
        return self._stand_in(text) if has_email or self._is_marked(text) else text

    def of_value(self, text: str, key: str) -> str:
        return self._stand_in(text) if self._is_marked(text) or mask_json(text, key=key) != text else text

    def _is_marked(self, text: str) -> bool:
        marks = self._marks
        return marks is not None and any(any(marks.search(form)) for form in {text, _CAMEL_CASE.sub(" ", text)})

    def _stand_in(self, text: str) -> str:
        return f"masked-{salted_hmac(f'stand-in:{self._project_id}', text, algorithm='sha256').hexdigest()[:12]}"
