import functools

import numpy as np
import pytest
from plain_golf import DATA
from scipy import stats

from golf_agents.evaluation.estimates import intervals
from golf_agents.evaluation.estimates.all_deals import regression_estimate
from golf_agents.evaluation.estimates.optimum import ExactDeals
from golf_agents.solvers.solve_job import SolveJob
from golf_env.variant import Variant


@pytest.fixture(autouse=True)
def quick_wilson(monkeypatch):
    monkeypatch.setattr(intervals, "rate_interval", functools.cache(intervals.rate_interval))


@pytest.mark.parametrize("size", [50, 200])
def test_one_runs_intervals_are_students_unless_its_sample_is_small_or_skewed(size):
    one, other = np.random.default_rng(size).random((2, 1, size))
    student = stats.ttest_1samp(one[0], 0).confidence_interval()
    assert intervals.mean_interval(one[0], 0, 1)[1:] == pytest.approx(student)
    paired = stats.ttest_rel(one[0], other[0]).confidence_interval()
    assert intervals.difference_interval(one, other, 99)[1:] == pytest.approx(paired)


def coverage(trials):
    return np.mean([estimate.low <= truth <= estimate.high for estimate, truth in trials])


@pytest.mark.parametrize("layouts", [10, 50, 200])
@pytest.mark.parametrize("agent", ["greedy", "chain", "ppo"])
def test_intervals_over_layouts_cover_though_few_layouts_hold_the_wins(agent, layouts):
    table = np.loadtxt(DATA / "layouts.csv", delimiter=",").T / 100
    wins, strokes = table.reshape(3, 2, -1)[["greedy", "chain", "ppo"].index(agent)]
    optimum = ExactDeals(SolveJob(Variant(), "win"), range(1, 1001)).values()
    samples = np.random.default_rng(0).integers(1000, size=(1500, layouts))
    ratio, lead = wins.mean() / optimum.mean(), wins.mean() - table[0].mean()
    shares = [
        coverage((intervals.ratio_interval(wins[i], optimum[i]), ratio) for i in samples),
        coverage((intervals.mean_interval(wins[i], 0, 1), wins.mean()) for i in samples),
        coverage((intervals.mean_interval(strokes[i], 0, 35), strokes.mean()) for i in samples),
        coverage(
            (intervals.difference_interval(wins[None, i], table[:1, i], 1), lead) for i in samples
        ),
    ]
    assert min(shares) >= 0.93


@pytest.mark.parametrize("runs", [2, 3, 5])
@pytest.mark.parametrize("seed_spread", [0.02, 0.1, 0.3])
def test_a_groups_interval_covers_however_few_its_runs(runs, seed_spread):
    rng = np.random.default_rng(0)
    groups = (
        5
        + rng.normal(0, seed_spread, (runs, 1))
        + rng.normal(0, 1, 400)
        + rng.normal(0, 0.5, (runs, 400))
        for _ in range(1000)
    )
    assert (
        0.935 <= coverage((intervals.group_interval(group, 0, 35), 5) for group in groups) < 0.995
    )


def test_the_interval_of_a_ratio_covers_the_truth_95_times_in_100():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        optimum = rng.beta(0.8, 2.4, 200)
        _, low, high = intervals.ratio_interval(rng.binomial(50, 0.6 * optimum) / 50, optimum)
        covered += low < 0.6 < high
    assert 930 < covered < 970


def share_found(seed_spread, taste, lead):
    """How often two groups of four are told apart.

    `taste` is how differently each group finds a deal.
    """
    rng, found = np.random.default_rng(0), 0
    for _ in range(1000):
        ease = rng.normal(-1.5, 1, 400)
        logits = [
            ease + rng.normal(0, taste, 400) + rng.normal(own, seed_spread, (4, 1))
            for own in (lead, 0)
        ]
        _, low, high = intervals.difference_interval(
            *(1.0 * (rng.logistic(size=(4, 400)) < x) for x in logits), 1
        )
        found += not low < 0 < high
    return found / 1000


@pytest.mark.parametrize(("seed_spread", "taste"), [(0, 0), (0.3, 0), (0, 2), (0.15, 1)])
def test_two_groups_drawn_alike_differ_at_most_5_times_in_100(seed_spread, taste):
    assert 0.015 < share_found(seed_spread, taste, lead=0) < 0.055


def test_a_real_difference_between_groups_is_found():
    assert share_found(0.1, 0, lead=0.5) > 0.9


def test_the_regression_estimator_is_unbiased_by_a_wrong_predictor_and_narrower_than_the_mean():
    rng, covered, widths = np.random.default_rng(0), 0, []
    for _ in range(600):
        exact = rng.beta(0.8, 2.4, 5200)
        predicted = 0.5 * np.sqrt(exact) + rng.normal(0, 0.03, len(exact))
        good, rough = (
            np.vander(predicted, 3),
            np.vander(predicted + rng.normal(0, 0.03, len(exact)), 3),
        )
        _, low, high = regression_estimate(
            exact[:200], (good[:200], good[200:1000]), (rough[200:1000], rough[1000:])
        )
        covered += low < 0.25 < high
        widths.append((high - low) / np.ptp(intervals.mean_interval(exact[:200], 0, 1)))
    assert (0.925 < covered / 600 < 0.975, np.mean(widths) < 0.5) == (True, True)


@pytest.mark.parametrize("trials", [1, 7, 2000])
def test_a_rates_interval_is_scipys_wilson_interval(trials):
    for successes in (0, 1, trials // 3, trials):
        expected = tuple(stats.binomtest(successes, trials).proportion_ci(method="wilson"))
        assert intervals.rate_interval(successes, trials)[1:] == pytest.approx(
            expected, rel=1e-12, abs=0
        )


def test_a_clustered_interval_of_equal_clusters_is_students_over_their_means():
    means = np.random.default_rng(0).normal(size=200)
    found = intervals.clustered_interval(np.repeat(means, 3), np.repeat(np.arange(200), 3), -9, 9)
    assert found[1:] == pytest.approx(tuple(stats.ttest_1samp(means, 0).confidence_interval()))


def test_a_groups_variance_takes_out_the_residual_of_the_two_way_table_once():
    """The three mean squares are worked out by hand.

    They are 37.5 for runs, 86 for deals, and 2 for the residual.
    """
    of_runs, of_deals = intervals.crossed_variance(np.array([[0.0, 6, 15], [7, 11, 18]]))
    assert (of_runs, of_deals) == (pytest.approx((37.5 / 6, 1)), pytest.approx((86 / 6 - 2 / 6, 2)))


def test_a_difference_of_two_runs_is_the_mean_of_their_differences_by_deal():
    one, other = np.random.default_rng(0).random((2, 1, 12))
    assert intervals.difference_interval(one, other, 1) == pytest.approx(
        intervals.mean_interval((one - other)[0], -1, 1)
    )


def students_margin(samples):
    return np.ptp(stats.ttest_1samp(samples, 0).confidence_interval()) / 2


def unseen_share(count):
    return stats.binomtest(0, count).proportion_ci(method="wilson").high


@pytest.mark.parametrize(
    ("samples", "down", "up"),
    [
        (np.linspace(3, 7, 49), 2, 2),  # too few
        (np.linspace(4.9, 5.1, 10), 0.25, 0.25),  # with near extremes
        (np.linspace(0.1, 0.3, 10), 0.2, 0.25),  # near the floor
        (np.repeat([5.0, 9.0], [95, 5]), 0.25, 3.8),  # a skewness of 4.1 needs 426
        (np.repeat([5.0, 9.0], [399, 21]), 0.25, 3.8),
        (np.repeat([5.0, 9.0], [418, 22]), 0, 0),
    ],
)
def test_a_small_or_skewed_sample_has_the_margins_that_the_docs_give(samples, down, up):
    margins = np.hypot(students_margin(samples), unseen_share(len(samples)) * np.array([down, up]))
    expected = samples.mean() + np.array([0, -margins[0], margins[1]])
    assert intervals.mean_interval(samples, 0, 10) == pytest.approx(expected)


def test_a_sample_that_never_varied_could_hold_the_furthest_values():
    share = unseen_share(100)
    assert intervals.mean_interval(np.full(100, 4.0), 1, 9) == pytest.approx(
        (4, 4 - 3 * share, 4 + 5 * share)
    )
    assert intervals.mean_interval(np.array([4.0]), 1, 9) == (4, 1, 9)
    assert intervals.ratio_interval(np.full(100, 0.2), np.full(100, 0.8)) == pytest.approx(
        (0.25, 0.25 - 0.2 * share / 0.8, 0.25 + share)
    )
    assert intervals.ratio_interval(np.zeros(9), np.zeros(9)) is None


@pytest.mark.parametrize("runs", [2, 3, 4])
def test_two_groups_seeds_are_pooled_as_in_welchs_test_from_four_runs_each(runs):
    seeds = np.array([[0.0, 1, 5, 2], [1, 3, 2, 9]])[:, :runs]
    one, other = np.repeat(seeds[..., None], 60, axis=2)
    apart = np.hypot(*map(students_margin, seeds))
    welch = np.ptp(stats.ttest_ind(*seeds, equal_var=False).confidence_interval()) / 2
    value, low, high = intervals.difference_interval(one, other, 99)
    assert [value - low, high - value] == pytest.approx([welch if runs == 4 else apart] * 2)


def test_independent_errors_add_in_squares_on_each_side():
    top, bottom = intervals.Estimate(1, 0.7, 1.5), intervals.Estimate(2, -0.4, 2.8)
    assert intervals.share_interval(top, bottom) == pytest.approx((0.5, 0.25, 1))
    assert intervals.share_interval(top, bottom._replace(low=1.4)).high == pytest.approx(
        0.5 + 0.34**0.5 / 2
    )
    assert intervals.gap_interval(top, intervals.Estimate(3, 1.8, 3.4)) == pytest.approx(
        (-2, -2.5, -0.7)
    )


@pytest.mark.parametrize(
    ("top", "share"),
    [
        ((-0.1, -0.3, 0.1), (0, 0, 0.4)),
        ((0.1, -0.1, 0.3), (0.2, 0, 0.6)),
        ((0.5, 0.4, 0.6), (1, 0.8, 1)),
        ((0.6, 0.5, 0.7), (1.2, 1, 1.4)),
    ],
)
def test_a_share_stays_between_nothing_and_all_unless_its_estimate_is_more(top, share):
    found = intervals.share_interval(intervals.Estimate(*top), intervals.Estimate(0.5, 0.5, 0.5))
    assert found == pytest.approx(share)
