import numpy as np
import pytest

from pellucid.network.conditions import Blank, Category, Code, Ramp, Step
from pellucid.network.scoring import input_values
from pellucid.table.schema import BLANK, UNSEEN, Table

TABLE = Table((), (np.array([-7, 1, 2, 5, np.nan]), np.array([0, 1, 2, UNSEEN, BLANK])), 5)


@pytest.mark.parametrize(
    ("condition", "shares"),
    [
        (Step(0, 2), [0, 0, 0, 1, 0]),
        (Step(0, 2, closed="right"), [0, 0, 1, 1, 0]),
        (Step(0, 2, above=False, blank=0.3, special=(-7,)), [0.3, 1, 1, 0, 0.3]),
        (Ramp(0, 1, 5, blank=0.4), [0, 0, 0.25, 1, 0.4]),
        (Ramp(0, 5, 1, special=(-7,)), [0, 1, 0.75, 0, 0]),
        (Category(1, (0, 2), blank=0.5), [1, 0, 1, 0, 0.5]),
        (Blank(0), [0, 0, 0, 0, 1]),
        (Code(0, -7), [1, 0, 0, 0, 0]),
    ],
)
def test_a_condition_and_its_opposite_share_each_row(condition, shares):
    for asked, expected in ((condition, np.array(shares)), (condition.turned(), 1 - np.array(shares))):
        np.testing.assert_allclose(input_values(asked, TABLE), expected)
        assert asked.if_blank == pytest.approx(expected[-1])
    assert condition.turned().turned() == condition


def test_knots_rise_whichever_way_a_ramp_goes():
    assert Ramp(0, 5, 1).knots == Ramp(0, 1, 5).knots == (1, 5)


def test_a_ramp_needs_a_width():
    with pytest.raises(ValueError, match="two different ends"):
        Ramp(0, 1, 1)
