"""Estimates with their 95% intervals. SciPy is slow to import, so it loads when first needed.

No interval leaves the range that is possible, and every interval has some width. A small or skewed
sample may have missed the rare deals that matter, such as the few that a weak agent wins, so its
interval allows for those deals too.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

# Cochran's rule: a mean is near enough to normal with 25 samples for each unit of squared
# skewness.
_SAMPLES_A_SKEW = 25
_FEW_SAMPLES = 50
_POOLED_RUNS = 4  # groups with at least this many runs each can safely pool their seeds' variances
_RARE_WINS = 0.25  # how much more an unseen layout is taken to win; chosen by simulated coverage


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Variance(NamedTuple):
    """One independent part of a mean's variance, and the degrees of freedom of its estimate."""

    amount: float
    freedom: float


def rate_interval(successes: int, trials: float) -> Estimate:
    """Wilson's interval, which stays honest at rates near zero.

    It is written out here because scipy.stats takes seconds to import.
    """
    z = NormalDist().inv_cdf(0.975)
    rate = successes / trials
    centre = (successes + z**2 / 2) / (trials + z**2)
    margin = z * math.sqrt(successes * (1 - rate) + z**2 / 4) / (trials + z**2)
    low = centre - margin if successes > 0 else 0.0
    high = centre + margin if successes < trials else 1.0
    return Estimate(rate, float(low), float(high))


def variance_of_mean(samples: np.ndarray) -> Variance:
    if len(samples) < 2:
        return Variance(math.inf, 1)
    amount = float(samples.var(ddof=1)) / len(samples) if np.ptp(samples) else 0.0
    return Variance(amount, len(samples) - 1)


def pooled(parts: list[Variance]) -> Variance:
    """Join like parts, with Satterthwaite's degrees of freedom."""
    whole = sum(part.amount for part in parts)
    if whole in (0, math.inf):
        return Variance(whole, 1)
    return Variance(whole, 1 / sum((part.amount / whole) ** 2 / part.freedom for part in parts))


def half_width(parts: list[Variance]) -> float:
    """Half an interval, with Student's factor for each part on its own (Banerjee's method).

    Pooling the parts would trust a part with few runs most just when its runs happen to agree.
    """
    from scipy.special import stdtrit

    return math.sqrt(sum(stdtrit(part.freedom, 0.975) ** 2 * part.amount for part in parts))


def _margins(
    parts: list[Variance], samples: np.ndarray, below: float, above: float
) -> tuple[float, float]:
    """Return how far an interval reaches down and up.

    `below` and `above` say how far the bounds of what is possible lie from the mean.
    """
    spread = half_width(parts)
    gaps = samples - samples.mean()
    # This share of all samples could be unlike every sample that was seen.
    unseen = rate_interval(0, len(samples)).high
    if not spread:
        return unseen * below, unseen * above

    is_skewed = len(gaps) * np.mean(gaps**2) ** 3 < _SAMPLES_A_SKEW * np.mean(gaps**3) ** 2
    if len(samples) >= _FEW_SAMPLES and not is_skewed:
        return spread, spread

    down = max(-gaps.min(), min(_RARE_WINS, below))
    up = max(gaps.max(), min(_RARE_WINS, above))
    return math.hypot(spread, unseen * down), math.hypot(spread, unseen * up)


def interval(
    mean: float, parts: list[Variance], samples: np.ndarray, floor: float, ceiling: float
) -> Estimate:
    mean = min(max(mean, floor), ceiling)
    down, up = _margins(parts, samples, mean - floor, ceiling - mean)
    return Estimate(mean, max(floor, mean - down), min(ceiling, mean + up))


def mean_interval(samples: np.ndarray, floor: float, ceiling: float) -> Estimate:
    """For the mean of independent samples."""
    return interval(float(samples.mean()), [variance_of_mean(samples)], samples, floor, ceiling)


def clustered_interval(
    samples: np.ndarray, clusters: np.ndarray, floor: float, ceiling: float
) -> Estimate:
    """For the mean of samples that are independent only between clusters.

    The clusters may differ in size.
    """
    _, cluster = np.unique(clusters, return_inverse=True)
    mean = float(samples.mean())
    pulls = np.bincount(cluster, samples - mean) * (cluster.max() + 1) / len(samples)
    return interval(mean, [variance_of_mean(pulls)], pulls, floor, ceiling)


def crossed_variance(*groups: np.ndarray) -> list[Variance]:
    """The variance of the sum of some groups' means.

    Each group is (runs, deals), and all the groups played the same deals.

    A run's mean varies with its seed, and with its own luck on each deal. A deal's mean varies with
    the deal, and with that same luck. So the luck, which is the residual of each group's two-way
    table, is taken out once. With one run in each group, this is the plain variance over deals.
    """
    by_deal = variance_of_mean(np.sum([group.mean(axis=0) for group in groups], axis=0))
    parts: list[Variance] = []
    shared = by_deal.amount
    for group in groups:
        runs, deals = group.shape
        if runs > 1 and deals > 1:
            run_means = group.mean(axis=1)
            parts.append(variance_of_mean(run_means))
            residuals = group - group.mean(axis=0) - run_means[:, None] + group.mean()
            shared -= float((residuals**2).sum()) / ((runs - 1) * (deals - 1) * runs * deals)

    if not any(part.amount for part in parts):
        return [by_deal]
    if min(part.freedom for part in parts) >= _POOLED_RUNS - 1:
        parts = [pooled(parts)]
    return [*parts, Variance(max(shared, 0.0), by_deal.freedom)]


def group_interval(group: np.ndarray, floor: float, ceiling: float) -> Estimate:
    """The mean of (runs, deals) values. Its interval counts both the runs and the deals."""
    mean = float(group.mean())
    return interval(mean, crossed_variance(group), group.mean(axis=0), floor, ceiling)


def difference_interval(group: np.ndarray, other: np.ndarray, ceiling: float) -> Estimate:
    """The first group's mean less the other's, paired by deal.

    Its interval counts the runs of both groups, and the deals.
    """
    mean = float(group.mean() - other.mean())
    parts = crossed_variance(group, -other)
    by_deal = group.mean(axis=0) - other.mean(axis=0)
    return interval(mean, parts, by_deal, -ceiling, ceiling)


def _share(value: float, low: float, high: float) -> Estimate:
    """A share of the optimum is at most 1.

    But an agent whose estimate is higher may have seen the stocks, so that estimate is not capped.
    """
    if value < 0:
        # The luck adjustment can carry a share below zero. It then moves up to zero, and the top of
        # its interval moves up by as much.
        high = high - value
        value = 0.0
    return Estimate(value, max(low, 0.0), high if value > 1 else min(high, 1.0))


def ratio_interval(tops: np.ndarray, bottoms: np.ndarray) -> Estimate | None:
    """Wins over their optimum, by the delta method, or None if the optimum is zero.

    The wins, in `tops`, are (deals,) or (runs, deals).
    """
    if not bottoms.any():
        return None
    tops = np.atleast_2d(tops)
    mean = float(tops.mean())
    bottom = float(bottoms.mean())
    ratio = mean / bottom
    residuals = tops - ratio * bottoms
    parts = crossed_variance(residuals)
    down, up = _margins(parts, residuals.mean(axis=0), max(mean, 0), max(1 - mean, 0))
    return _share(ratio, ratio - down / bottom, ratio + up / bottom)


def _quotient(top: Estimate, bottom: Estimate) -> Estimate:
    """One estimate over an independent one, with their errors on each side added in squares."""
    ratio = top.value / bottom.value
    down = math.hypot(top.value - top.low, ratio * (bottom.high - bottom.value))
    up = math.hypot(top.high - top.value, ratio * (bottom.value - bottom.low))
    return Estimate(ratio, ratio - down / bottom.value, ratio + up / bottom.value)


def share_interval(top: Estimate, bottom: Estimate) -> Estimate:
    return _share(*_quotient(top, bottom))


def _lead(value: float, low: float, high: float) -> Estimate:
    """A difference of two shares lies between -1 and 1, unless an agent has seen the stocks."""
    low = low if value < -1 else max(low, -1.0)
    high = high if value > 1 else min(high, 1.0)
    return Estimate(value, low, high)


def lead_over_all_deals(difference: Estimate, bottom: Estimate) -> Estimate:
    return _lead(*_quotient(difference, bottom))


def lead_interval(group: np.ndarray, other: np.ndarray, bottoms: np.ndarray) -> Estimate | None:
    """The difference of two groups' wins, over their optimum on the same deals.

    Its interval is by the delta method.
    """
    bottom = float(bottoms.mean())
    if not bottom:
        return None
    ratio = float(group.mean() - other.mean()) / bottom
    _, low, high = difference_interval(group - ratio * bottoms, other, 1)
    return _lead(ratio, ratio + low / bottom, ratio + high / bottom)


def gap_interval(one: Estimate, other: Estimate) -> Estimate:
    """One estimate less an independent one, with their errors on each side added in squares."""
    gap = one.value - other.value
    down = math.hypot(one.value - one.low, other.high - other.value)
    up = math.hypot(one.high - one.value, other.value - other.low)
    return Estimate(gap, gap - down, gap + up)
