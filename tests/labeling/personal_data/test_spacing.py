import pytest

from labeling.personal_data import mask


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("  My  date  of  birth  is  4  March  1961. Why?", "  My  date  of  birth  is  [BIRTH_DATE]. Why?"),
        ("My date of\r\nbirth is 4 March 1961", "My date of\r\nbirth is [BIRTH_DATE]"),
        ("I was born on 4 March\n1961 and\ntake 20 mg", "I was born on [BIRTH_DATE] and\ntake 20 mg"),
        ("medical\trecord  number is 48291377", "medical\trecord  number is [RECORD_NUMBER]"),
        ("MRN 48291377\n500 tablets", "MRN [RECORD_NUMBER]\n500 tablets"),
        ("Readings:\n212\n555\n0187", "Readings:\n212\n555\n0187"),
    ],
)
def test_a_wrapped_line_or_a_double_space_hides_no_labelled_value(text, masked):
    assert mask(text) == masked
