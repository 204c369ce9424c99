"""Logistic regression on embeddings. No database."""

import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labeling.similarity.vectors import Meanings

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

FOLDS = 5
FEWEST_LABELS = 20
FEWEST_OF_A_CLASS = 2
# Unit vectors have small coordinates, so scikit-learn's usual penalty (1) would flatten the model.
INVERSE_PENALTY = 10.0


@dataclass(frozen=True)
class Examples:
    meanings: Meanings
    shares: Floats  # a row for each item, a column for each class
    folds: Positions

    def __len__(self) -> int:
        return len(self.meanings)

    def __getitem__(self, rows: NDArray[Any]) -> "Examples":
        return Examples(self.meanings[rows], self.shares[rows], self.folds[rows])

    @property
    def are_enough(self) -> bool:
        return len(self) >= FEWEST_LABELS and int((self.shares.sum(axis=0) >= FEWEST_OF_A_CLASS).sum()) >= 2


class Model:
    """With examples of fewer than two classes, it expects of every item what it has seen."""

    def __init__(self, examples: Examples) -> None:
        from sklearn.linear_model import LogisticRegression

        totals = examples.shares.sum(axis=0) + 1e-9
        self._usual, self._seen = totals / totals.sum(), np.flatnonzero(examples.shares.any(axis=0))
        self._regression = None
        if len(self._seen) > 1:
            rows, classes = np.nonzero(examples.shares)
            with one_thread():
                self._regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=300).fit(
                    examples.meanings.features[rows], classes, sample_weight=examples.shares[rows, classes]
                )

    def chances(self, meanings: Meanings) -> Floats:
        """A row for each item, a column for each class."""
        if self._regression is None or not len(meanings):
            return np.tile(self._usual, (len(meanings), 1))
        chances = np.zeros((len(meanings), len(self._usual)))
        with one_thread():
            chances[:, self._seen] = self._regression.predict_proba(meanings.features)
        return chances


class OutOfFold:
    """Judges each item by a model that has seen neither it nor any other item with its prompt."""

    def __init__(self, examples: Examples) -> None:
        self._models = [Model(examples[examples.folds != fold]) for fold in range(FOLDS)]
        self._classes = examples.shares.shape[1]

    def chances(self, meanings: Meanings, folds: Positions) -> Floats:
        chances = np.zeros((len(meanings), self._classes))
        for fold, model in enumerate(self._models):
            chances[folds == fold] = model.chances(meanings[folds == fold])
        return chances


def fold_of(prompt_hash: str) -> int:
    return zlib.crc32(prompt_hash.encode()) % FOLDS


def doubt(chances: Floats) -> Floats:
    """1 where the two likeliest classes tie, and 0 where one is certain."""
    ordered = np.sort(chances, axis=1)
    return np.asarray(1 - (ordered[:, -1] - ordered[:, -2]))


def topics_of(meanings: Meanings, count: int, seed: int) -> tuple[Positions, Floats]:
    """Each item's topic, by k-means, and how far it lies from that topic's centre."""
    from sklearn.cluster import KMeans

    with one_thread():
        means = KMeans(min(count, len(meanings)), n_init=1, random_state=seed % 2**32)
        distances = means.fit_transform(meanings.features)
    return distances.argmin(axis=1), distances.min(axis=1)


@contextmanager
def one_thread() -> Iterator[None]:
    """These problems are small: more threads would only wait for each other, and slow the reviewers' pages."""
    from sklearn.exceptions import ConvergenceWarning

    # It warns of copies that leave a topic empty, and of a fit that stops a little short. Both are fine for ranking.
    with _thread_pools().limit(limits=1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
