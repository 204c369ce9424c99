import threading

import pytest

from labeling.intake.read_ahead import ReadAhead


def test_batches_that_are_ready_are_joined_in_order_and_a_fault_among_them_is_raised():
    all_read = threading.Event()

    def batches():
        yield from ([number] for number in range(5))
        all_read.set()
        raise ValueError("line 6")

    ahead = ReadAhead(batches())
    with ahead.running():
        assert all_read.wait(30)
        assert ahead.take_ready(3) == [0, 1, 2]
        assert ahead.take_ready(2) == [3, 4]
        with pytest.raises(ValueError, match="line 6"):
            [ahead.take_ready(2) for _ in range(300)]
