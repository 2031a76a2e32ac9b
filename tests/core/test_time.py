import numpy as np
import pytest

from tuijian.core.arrays import DAY, NO_TIME
from tuijian.core.data.time import YEAR, Clock, trusted_range

HOURLY = 50 * YEAR + np.arange(1000) * 3600
END = HOURLY[-1]


@pytest.mark.parametrize(
    ("others", "trusted"),
    [
        ([END + YEAR], False),
        ([0] * 400, False),
        ([END + 10 * YEAR] * 20, False),
        ([END + 200 * DAY], True),
        ([END + YEAR] * 100, True),
    ],
)
def test_strays_are_few_and_far(others, trusted):
    first, last = trusted_range(np.array([*HOURLY, *others, NO_TIME]))
    assert first <= HOURLY[0] and last >= END
    assert (first <= others[0] <= last) == trusted


@pytest.mark.parametrize("later", [[END + 2 * 3600], END + YEAR + np.arange(100)])
def test_a_stretch_with_no_events_counts_as_a_typical_gap(later):
    clock = Clock.of(np.append(HOURLY, later))
    assert np.diff(clock.read([HOURLY[0], END, later[0]])).tolist() == [999 * 3600, 3600]
    assert clock.time_of(clock.read(later[-1])) == later[-1]


def test_weekends_count_in_full():
    weekdays = np.array([day * DAY for day in range(365) if day % 7 < 5])
    assert np.array_equal(Clock.of(weekdays).read(weekdays), weekdays)
