"""Estimates with their 95% intervals. SciPy is slow to import, so it loads when first needed.

No interval leaves the range that is possible, and none has no width: a sample in which nothing varied
shows only that anything else is rare.
"""

import math
from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Variance(NamedTuple):
    """One independent part of a mean's variance, and the degrees of freedom of its estimate."""

    amount: float
    freedom: float


def rate_interval(successes: int, trials: int) -> Estimate:
    """Wilson's interval, which stays honest at rates near zero."""
    from scipy.stats import binomtest

    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return Estimate(successes / trials, float(low), float(high))


def variance_of_mean(samples: np.ndarray) -> Variance:
    if len(samples) < 2:
        return Variance(math.inf, 1)
    return Variance(float(samples.var(ddof=1)) / len(samples) if np.ptp(samples) else 0.0, len(samples) - 1)


def _spread(parts: list[Variance]) -> float:
    """Half of Student's interval, with Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit

    whole = sum(part.amount for part in parts)
    if whole in (0, math.inf):
        return whole
    freedom = 1 / sum((part.amount / whole) ** 2 / part.freedom for part in parts)
    return float(stdtrit(freedom, 0.975)) * math.sqrt(whole)


def interval(mean: float, parts: list[Variance], samples: int, floor: float, ceiling: float) -> Estimate:
    mean = min(max(mean, floor), ceiling)
    if spread := _spread(parts):
        return Estimate(mean, max(floor, mean - spread), min(ceiling, mean + spread))
    unseen = rate_interval(0, samples).high  # the share of samples that could differ, by as much as possible
    return Estimate(mean, mean - unseen * (mean - floor), mean + unseen * (ceiling - mean))


def mean_interval(samples: np.ndarray, floor: float = -math.inf, ceiling: float = math.inf) -> Estimate:
    """Student's interval for the mean of independent samples."""
    return interval(float(samples.mean()), [variance_of_mean(samples)], len(samples), floor, ceiling)


def crossed_variance(*groups: np.ndarray) -> list[Variance]:
    """The variance of the sum of some groups' means. Each is (runs, deals), and all played the same deals.

    A run's mean varies with its seed and with its own luck on each deal, and a deal's mean with the deal and
    that same luck. So the luck, the residual of each group's two-way table, is taken out once. With one run
    in each group, this is the plain variance over deals.
    """
    by_deal = variance_of_mean(np.sum([group.mean(axis=0) for group in groups], axis=0))
    parts, shared = [], by_deal.amount
    for group in groups:
        runs, deals = group.shape
        if runs > 1 and deals > 1:
            parts.append(variance_of_mean(group.mean(axis=1)))
            residuals = group - group.mean(axis=0) - group.mean(axis=1, keepdims=True) + group.mean()
            shared -= float((residuals**2).sum()) / ((runs - 1) * (deals - 1) * runs * deals)
    if not any(part.amount for part in parts):
        return [by_deal]
    return [*parts, Variance(max(shared, 0.0), by_deal.freedom)]


def group_interval(group: np.ndarray, floor: float, ceiling: float) -> Estimate:
    """The mean of (runs, deals) values, over both."""
    return interval(float(group.mean()), crossed_variance(group), group.shape[1], floor, ceiling)


def difference_interval(group: np.ndarray, other: np.ndarray, ceiling: float) -> Estimate:
    """The first group's mean less the other's, paired by deal, over both groups' runs and the deals."""
    mean = float(group.mean() - other.mean())
    return interval(mean, crossed_variance(group, -other), group.shape[1], -ceiling, ceiling)


def _share(value: float, low: float, high: float) -> Estimate:
    """A share of the optimum is at most 1, though luck can carry its estimate higher."""
    if value < 0:  # luck adjustment can carry it there; it moves to zero with the room above it
        value, high = 0.0, high - value
    return Estimate(value, max(0.0, min(low, 1.0)), min(high, max(value, 1.0)))


def ratio_interval(tops: np.ndarray, bottoms: np.ndarray) -> Estimate | None:
    """Wins, (deals,) or (runs, deals), over their optimum, by the delta method. None if that is zero."""
    if not bottoms.any():
        return None
    tops, bottom = np.atleast_2d(tops), float(bottoms.mean())
    ratio = float(tops.mean()) / bottom
    spread = _spread(crossed_variance(tops - ratio * bottoms)) or rate_interval(0, len(bottoms)).high
    return _share(ratio, ratio - spread / bottom, ratio + spread / bottom)


def share_interval(top: Estimate, bottom: Estimate) -> Estimate:
    """One estimate over an independent one, with their errors on each side added in squares."""
    ratio = top.value / bottom.value
    down = math.hypot(top.value - top.low, ratio * (bottom.high - bottom.value))
    up = math.hypot(top.high - top.value, ratio * (bottom.value - bottom.low))
    return _share(ratio, ratio - down / bottom.value, ratio + up / bottom.value)
