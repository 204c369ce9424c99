"""The agreement table, from the server's figures or from any frame."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from doubleread.client.connection import Json
from doubleread.client.frames import QUESTIONS, frame_of
from labeling.stats.alpha import Level
from labeling.stats.cells import category_cell, overall_cell, worst_first
from labeling.stats.ratings import Ratings
from labeling.stats.verdicts import Thresholds
from rubrics.schema.types import question_types

ALL, NO_VALUE = "(all)", "(none)"

CELLS = {
    **{"group": "string", "items": "int64", "ratings": "int64", "disputed": "int64"},
    **dict.fromkeys(["alpha", "alpha_low", "alpha_high", "raw", "ac1", "fleiss"], "float64"),
    **{"verdict": "string", "note": "string"},
}


def cell_rows(overall: Json, groups: Mapping[str, Json]) -> list[Json]:
    return [
        cell | {"group": name} | dict(zip(("alpha_low", "alpha_high"), cell["alpha_ci"] or (None, None), strict=True))
        for name, cell in [(ALL, overall), *groups.items()]
    ]


def agreement(
    frame: pd.DataFrame,
    *,
    item: str = "number",
    reviewer: str = "reviewer",
    answer: str = "answer",
    by: str | None = None,
    level: Level | None = None,
    thresholds: Thresholds | None = None,
) -> pd.DataFrame:
    """Krippendorff's alpha with its interval and verdict: overall, then for each value of `by`, worst first.

    The frame has a row per answer to one question. Missing answers are left out. The `level` is ordinal for an ordered
    categorical, and otherwise nominal.
    """
    if absent := [name for name in (item, reviewer, answer, by) if name and name not in frame]:
        raise ValueError(f"The frame has no column {absent[0]!r}. It has: {', '.join(map(str, frame))}.")
    frame = frame[frame[answer].notna()]
    _check(frame, item, reviewer)
    answers = _with_own_options(frame, frame[answer]).astype("category")
    level = level or ("ordinal" if answers.cat.ordered else "nominal")
    _check_level(answers, level)
    labels = np.asarray(answers.cat.codes, dtype=np.int64)
    ratings = Ratings(
        frame[item].factorize()[0], frame[reviewer].factorize()[0], labels, max(2, len(answers.cat.categories))
    )
    thresholds = thresholds or Thresholds()
    overall, cells = overall_cell(ratings.patterns(), level, thresholds), {}
    if by:
        groups, names = frame[by].astype("string").fillna("").replace("", NO_VALUE).factorize()
        for code, patterns in ratings.patterns_by(groups).items():
            cells[str(names[code])] = category_cell(patterns, level, thresholds, overall.alpha)
    in_order = sorted(cells.items(), key=lambda pair: worst_first(pair[1]))
    return frame_of(cell_rows(asdict(overall), {name: asdict(cell) for name, cell in in_order}), CELLS)


def _with_own_options(frame: pd.DataFrame, answers: "pd.Series[Any]") -> "pd.Series[Any]":
    """In rows from a project, the categories can be those of several questions or versions, which would move AC1."""
    questions = frame.attrs.get(QUESTIONS, {})
    keys = list(questions) if len(questions) < 2 or "question" not in frame else list(frame["question"].unique())
    if len(keys) != 1 or keys[0] not in questions or not isinstance(answers.dtype, pd.CategoricalDtype):
        return answers
    kind, options = question_types()[questions[keys[0]]["type"]], questions[keys[0]]["options"]
    if kind.takes_several:
        warnings.warn("Each whole selection counts as one answer. project.agreement() takes each option.", stacklevel=3)
    if kind.takes_several or not answers.isin(options).all():
        return answers
    if answers.cat.ordered:
        return answers.cat.set_categories([each for each in answers.cat.categories if each in options])
    return answers.cat.set_categories(options, ordered=kind.is_ranked)


def _check(frame: pd.DataFrame, item: str, reviewer: str) -> None:
    if blank := [name for name in (item, reviewer) if frame[name].isna().any()]:
        raise ValueError(f"Some answers have no {blank[0]!r}.")
    if not (twice := frame[frame.duplicated([item, reviewer])]).empty:
        raise ValueError(
            f"{twice[reviewer].iloc[0]} answered item {twice[item].iloc[0]} more than once. "
            "Keep the rows of one question, and of Doubleread's ratings, those that are `counted`."
        )


def _check_level(answers: "pd.Series[Any]", level: str) -> None:
    if level not in {"nominal", "ordinal"}:
        raise ValueError(f"The level is nominal or ordinal, not {level!r}.")
    has_order = answers.cat.ordered or pd.api.types.is_numeric_dtype(answers.cat.categories)
    if level == "ordinal" and not has_order:
        raise ValueError("Ordinal answers need an order: make them numbers, or an ordered categorical.")
