import pytest

from guard.bench.cases import Case
from guard.bench.statistics import Scored, figures, share


def rows(cluster_of):
    cases = [Case(str(number), "", None, None, cluster=cluster_of(number)) for number in range(400)]
    return [Scored(case, None, {"leak": (number < 200, 1)}) for number, case in enumerate(cases)]


def test_independent_replies_give_the_binomial_interval():
    figure = figures(rows(str))["leak"]
    assert (figure.low, figure.value, figure.high) == pytest.approx((0.451, 0.5, 0.549), abs=0.01)


def test_replies_to_few_scenarios_give_a_wider_one():
    figure = figures(rows(lambda number: str(number // 40)))["leak"]
    assert figure.low <= 0.25 and figure.high >= 0.75


def test_one_scenario_bounds_nothing():
    assert (share([(3, 10)]).low, share([(3, 10)]).high) == (0, 1)


def test_no_leak_in_a_small_sample_is_not_certainty():
    assert share([(0, 50)] * 20).high == pytest.approx(0.168, abs=0.001)
