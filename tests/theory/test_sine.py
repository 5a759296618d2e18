"""Test that the sine class shatters the powers of two."""

import math

import pytest

from vcreport.theory.points import all_labelings
from vcreport.theory.sine import half_turns, shattered_points


@pytest.mark.parametrize("n", [1, 2, 8])
def test_half_turns_realizes_every_labeling(n):
    for labeling in all_labelings(n):
        omega = math.pi * half_turns(labeling)
        assert "".join("01"[math.sin(omega * x) > 0] for x in shattered_points(n)) == labeling
