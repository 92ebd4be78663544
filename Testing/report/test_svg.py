import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from osteoshape.report.svg import Box, Picture, Plot, limits_of, round_ticks


def drawn(draw):
    """The elements of a plot of 0 to 10 by -1 to 1, in a box of 100 by 50."""
    picture = Picture(100, 9)
    draw(Plot(picture, Box(20, 10, 100, 50), (0, 10), (-1, 1)))
    return list(ElementTree.fromstring(base64.b64decode(picture.uri().partition(",")[2])))


def strokes(path):
    numbers = (re.findall(r"-?[\d.]+", stroke) for stroke in path.get("d").split("M")[1:])
    return [np.array(each, float).reshape(-1, 2) for each in numbers]


def test_a_line_rises_up_the_page_and_breaks_at_a_gap():
    *_, path = drawn(lambda plot: plot.line([0, 1, 2, 5, 10], [-1, 0, np.nan, 0, 1], "red"))
    assert [each.tolist() for each in strokes(path)] == [
        [[20, 60], [30, 35]],
        [[70, 35], [120, 10]],
    ]


def test_a_long_line_is_thinned_but_keeps_a_single_spike():
    values = np.zeros(30_001)
    values[12_001] = 1
    *_, path = drawn(lambda plot: plot.line(np.linspace(0, 10, len(values)), values, "red"))
    [points] = strokes(path)
    assert len(points) < 1200 and [60, 10] in points.tolist() and points[-1, 0] == 120


def test_an_axis_numbers_its_ticks_where_they_lie_and_keeps_its_title_as_text():
    parts = drawn(lambda plot: plot.y_axis([-0.5, 0, 1], "<a> & b"))
    texts = {part.text: float(part.get("y")) for part in parts if part.text}
    assert texts == {"\N{MINUS SIGN}0.5": 47.5, "0.0": 35, "1.0": 10, "<a> & b": 0}


@pytest.mark.parametrize(
    ("limits", "least", "ticks"),
    [
        ((-0.31, 0.45), 0, [-0.2, 0, 0.2, 0.4]),
        ((0, 100), 0, range(0, 101, 20)),
        ((6.5, 7.5), 1, [7]),
    ],
)
def test_ticks_are_round_numbers(limits, least, ticks):
    np.testing.assert_allclose(round_ticks(limits, 5, least), ticks)


def test_limits_have_a_span_even_without_values():
    assert limits_of(np.array([np.nan, np.inf]), least_span=1) == (-0.5, 0.5)
