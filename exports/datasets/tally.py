"""Accounts for every item: one line each in the export, and the counts for its manifest."""

from collections import Counter, defaultdict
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
        # Not counters, which take three times as long to add one.
        self.classes: dict[str, int] = defaultdict(int)
        self.categories: dict[str, int] = defaultdict(int)
        self.bases: dict[str, int] = defaultdict(int)
        self._kept = [(each.key, each.kind.takes_several) for each in rubric.questions_with_options]
        self._account = folder.json_lines(ACCOUNT)
        self._account.open()

    def row(self, file: RowFile, category: str, kind: str) -> str:
        """Counts the row just written, and returns where it is."""
        self.rows += 1
        self.categories[category] += 1
        self.classes[kind] += 1
        return f"{file.name}:{file.rows}"

    def last_rows(self, file: RowFile, category: str, kinds: Sequence[str]) -> list[str]:
        """The same for several rows, given the kind of each."""
        self.rows += len(kinds)
        self.categories[category] += len(kinds)
        places = []
        for number, kind in enumerate(kinds, file.rows - len(kinds) + 1):
            self.classes[kind] += 1
            places.append(f"{file.name}:{number}")
        return places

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
