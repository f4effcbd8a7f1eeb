"""A quick, seeded run of what `trials/fuzz.py` does at length."""

from random import Random

import pytest

from tests.support.fuzz import TARGETS


@pytest.mark.parametrize(("target", "cases"), [("shell", 500), ("markdown", 60), ("readers", 12)])
def test_random_input_breaks_nothing(target, cases):
    for seed in range(cases):
        TARGETS[target](Random(seed), 200)
