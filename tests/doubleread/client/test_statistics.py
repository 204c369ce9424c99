import krippendorff
import numpy as np
import pandas as pd
import pytest

from doubleread.client import agreement

GRID = np.array([[1, 2, 3, 3, 2, 1, np.nan], [1, 2, 3, 1, 3, 1, 2], [np.nan, 3, 3, 3, 2, 2, 2]])
FRAME = pd.DataFrame(GRID).reset_index(names="who").melt("who", var_name="case", value_name="stars")
COLUMNS = {"item": "case", "reviewer": "who", "answer": "stars"}


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_any_frame_gives_the_reference_alpha(level):
    table = agreement(FRAME.assign(half=FRAME["case"] < 3), **COLUMNS, by="half", level=level).set_index("group")

    for group, grid in {"(all)": GRID, "True": GRID[:, :3], "False": GRID[:, 3:]}.items():
        assert table["alpha"][group] == pytest.approx(krippendorff.alpha(grid, level_of_measurement=level))
    assert set(table["verdict"]) == {"too_few"}


def test_a_frame_with_no_answers_has_no_alpha():
    assert agreement(FRAME[:0], **COLUMNS)["alpha"].isna().all()


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FRAME, {"by": "site"}, "no column 'site'"),
        (pd.concat([FRAME, FRAME]), {}, "more than once"),
        (FRAME.assign(who=None), {}, "no 'who'"),
        (FRAME.assign(stars="high"), {"level": "ordinal"}, "need an order"),
        (FRAME, {"level": "interval"}, "nominal or ordinal"),
    ],
)
def test_a_frame_that_would_mislead_is_refused(frame, options, message):
    with pytest.raises(ValueError, match=message):
        agreement(frame, **COLUMNS, **options)


def test_items_without_a_group_form_one_group_as_on_the_server():
    wards = FRAME["case"].map({0: "", 1: "", 2: "east", 3: "east"})
    table = agreement(FRAME.assign(ward=wards), **COLUMNS, by="ward").set_index("group")
    assert table["items"].to_dict() == {"(all)": 7, "(none)": 5, "east": 2}
