import numpy as np
import pytest
from scipy import stats

from golf_agents.evaluation.estimates import intervals
from golf_agents.evaluation.estimates.all_deals import regression_estimate


@pytest.mark.parametrize("size", [2, 3, 9, 200])
def test_one_runs_intervals_are_students(size):
    one, other = np.random.default_rng(size).random((2, 1, size))
    assert intervals.mean_interval(one[0])[1:] == pytest.approx(
        stats.ttest_1samp(one[0], 0).confidence_interval()
    )
    paired = stats.ttest_rel(one[0], other[0]).confidence_interval()
    assert intervals.difference_interval(one, other, 99)[1:] == pytest.approx(paired)


def test_the_interval_of_a_ratio_covers_the_truth_95_times_in_100():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        optimum = rng.beta(0.8, 2.4, 200)
        _, low, high = intervals.ratio_interval(rng.binomial(50, 0.6 * optimum) / 50, optimum)
        covered += low < 0.6 < high
    assert 930 < covered < 970


def share_found(seed_spread, taste, lead):
    """How often two groups of four are told apart. `taste` is how differently each group finds a deal."""
    rng, found = np.random.default_rng(0), 0
    for _ in range(1000):
        ease = rng.normal(-1.5, 1, 400)
        logits = [
            ease + rng.normal(0, taste, 400) + rng.normal(own, seed_spread, (4, 1)) for own in (lead, 0)
        ]
        _, low, high = intervals.difference_interval(
            *(1.0 * (rng.logistic(size=(4, 400)) < x) for x in logits), 1
        )
        found += not low < 0 < high
    return found / 1000


@pytest.mark.parametrize(("seed_spread", "taste"), [(0, 0), (0.3, 0), (0, 2), (0.15, 1)])
def test_two_groups_drawn_alike_differ_about_5_times_in_100(seed_spread, taste):
    assert 0.025 < share_found(seed_spread, taste, lead=0) < 0.07


def test_a_real_difference_between_groups_is_found():
    assert share_found(0.1, 0, lead=0.5) > 0.9


def test_the_regression_estimator_is_unbiased_by_a_wrong_predictor_and_narrower_than_the_mean():
    rng, covered, widths = np.random.default_rng(0), 0, []
    for _ in range(600):
        exact = rng.beta(0.8, 2.4, 5200)
        predicted = 0.5 * np.sqrt(exact) + rng.normal(0, 0.03, len(exact))
        good, rough = np.vander(predicted, 3), np.vander(predicted + rng.normal(0, 0.03, len(exact)), 3)
        _, low, high = regression_estimate(
            exact[:200], (good[:200], good[200:1000]), (rough[200:1000], rough[1000:])
        )
        covered += low < 0.25 < high
        widths.append((high - low) / np.ptp(intervals.mean_interval(exact[:200])))
    assert (0.925 < covered / 600 < 0.975, np.mean(widths) < 0.5) == (True, True)
