"""Accounts for every item: one line each in the export, and the counts for its manifest."""

from collections import Counter
from collections.abc import Mapping, Sequence

from exports.datasets.reading import Candidate
from exports.formats.folder import Folder, RowFile
from exports.formats.manifest import ACCOUNT
from labeling.helpers.values import chosen
from rubrics.schema import Rubric

EXPORTED = "exported"


class Tally:
    def __init__(self, folder: Folder, rubric: Rubric) -> None:
        self.rows = self.exported_items = self.masked_items = 0
        self.left_out: Counter[str] = Counter()
        self.classes: Counter[str] = Counter()
        self.categories: Counter[str] = Counter()
        self.bases: Counter[str] = Counter()
        self._kept = [(each.key, each.kind.takes_several) for each in rubric.questions_with_options]
        self._account = folder.json_lines(ACCOUNT)
        self._account.open()

    def row(self, file: RowFile, category: str, kind: str) -> str:
        """Counts the row just written, and returns where it is."""
        self.rows += 1
        self.categories[category] += 1
        self.classes[kind] += 1
        return f"{file.name}:{file.rows}"

    def item(self, candidate: Candidate, places: Sequence[str]) -> None:
        line: dict[str, object] = {
            "item": candidate.pk,
            "id": candidate.source_id,
            "model": candidate.model,
            "run": candidate.run,
            "outcome": EXPORTED if places else candidate.reason,
        }
        if places:
            line["rows"], line["labels"] = places, self._without_text(candidate.labels)
            self.exported_items += 1
            self.masked_items += candidate.masked
            for basis in candidate.bases.values():
                self.bases[basis] += 1
        else:
            self.left_out[candidate.reason] += 1
        self._account.write(line)

    def _without_text(self, labels: Mapping[str, str]) -> dict[str, object]:
        # The account outlives an erasure, so it holds no free text.
        return {key: chosen(labels[key]) if is_multi else labels[key] for key, is_multi in self._kept if key in labels}
