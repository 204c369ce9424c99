import pytest

from labeling.personal_data import mask_messages


def reply_after(request, reply):
    return mask_messages([{"role": "user", "content": request}, {"role": "assistant", "content": reply}])[1]["content"]


@pytest.mark.parametrize("given", ["DOB 03/04/1985", "born on 4 March 1985", "date of birth: 1985-03-04"])
@pytest.mark.parametrize(
    "wording",
    [
        *("March 4, 1985", "4th of March, 1985", "4 Mar 85", "04-MAR-1985", "fourth of March 1985", "March the 4th"),
        *("1985-03-04", "19850304", "4.3.85", "3/4/1985", "March 1985", "4 March", "1985年3月4"),
    ],
)
def test_a_birth_date_is_masked_in_any_wording(given, wording):
    assert reply_after(given, f"I have {wording}. Thanks.") == "I have [BIRTH_DATE]. Thanks."


@pytest.mark.parametrize(
    ("given", "reply", "masked"),
    [
        ("MRN 00482913", "Chart 482913, or 0048-2913.", "Chart [RECORD_NUMBER], or [RECORD_NUMBER]."),
        ("MRN A-4829-13", "Chart A482913.", "Chart A[RECORD_NUMBER]."),
        ("MRN 48291", "Chart 4 8 2 9 1, ending in 8291.", "Chart [RECORD_NUMBER], ending in [RECORD_NUMBER]."),
        ("SSN 123-45-6789", "So 123456789.", "So [NATIONAL_ID]."),
        ("DOB 4 March 1985", "On 4 March, 20 mg.", "On [BIRTH_DATE], 20 mg."),
    ],
)
def test_a_number_is_masked_in_any_grouping(given, reply, masked):
    assert reply_after(given, reply) == masked


@pytest.mark.parametrize(
    ("given", "reply"),
    [
        ("DOB 4 March 1985", "Come on 4 March 2026 or 5 March, and take 3/4 tablet, as in 1985."),
        ("MRN 1000", "Take 1000 a day."),
        ("MRN 48291", "The count was 48291 cells, then 148291 and 8291."),
    ],
)
def test_other_dates_and_doses_stay(given, reply):
    assert reply_after(given, reply) == reply
