"""The interval of a score that is a share of some stakes, most of which may be on a few deals."""

import math

import numpy as np

from golf_agents.evaluation.estimates.intervals import (
    Estimate,
    crossed_variance,
    half_width,
    rate_interval,
)

_FEW_SAMPLES = 4  # Fewer than this can all agree by chance.
_WHOLE_SCALE = 2.0  # from 1 down to -1


def score_interval(gains: np.ndarray, stakes: np.ndarray, floor: float) -> Estimate | None:
    """Return the share of the stakes that was gained, or None if nothing was at stake.

    Both arrays are (runs, deals). The share lies between `floor` and 1, and `floor` may be minus
    infinity.
    """
    if not stakes.any():
        return None
    score = float(gains.sum() / stakes.sum())
    if np.count_nonzero(stakes.any(axis=0)) == 1:  # One deal cannot show how deals differ.
        return Estimate(score, max(floor, score - max(_WHOLE_SCALE, -score)), 1.0)
    samples = float(stakes.sum() ** 2 / (stakes**2).sum())  # Kish's effective number
    spread = _jackknife_spread(gains - score * stakes, stakes, samples)
    down, up = _wilsons_margins(score, spread, floor)
    if samples < _FEW_SAMPLES or not spread:
        unseen = rate_interval(0, samples).high  # the share that could be unlike all of these
        down = max(down, unseen * min(score - floor, _WHOLE_SCALE))
        up = max(up, unseen * (1 - score))
    return Estimate(score, max(score - down, floor), min(score + up, 1.0))


def _jackknife_spread(residuals: np.ndarray, stakes: np.ndarray, samples: float) -> float:
    """Half an interval, from how far the score moves when each deal is left out."""
    other_deals_stakes = stakes.sum() - stakes.sum(axis=0)
    *of_runs, of_deals = crossed_variance(residuals * stakes.size / other_deals_stakes)
    return half_width([*of_runs, of_deals._replace(freedom=min(of_deals.freedom, samples))])


def _wilsons_margins(score: float, spread: float, floor: float) -> tuple[float, float]:
    """A sample that has missed the rare losses has both a high score and a small spread.

    So, as in Wilson's interval, the variance is taken to grow with the distance from the bounds:
    as `(1 - score) * (score - floor)`, or as `1 - score` if there is no floor. A margin `m` then
    solves `m**2 = spread**2 * variance(score + m) / variance(score)`.
    """
    variance = 1 - score
    slope = -1.0
    bend = 0.0
    if math.isfinite(floor):
        variance *= score - floor
        slope = 1 + floor - 2 * score
        bend = 1.0
    if variance <= 0:
        return spread, spread
    scale = spread**2 / variance
    centre = scale * slope / (2 + 2 * scale * bend)
    reach = math.sqrt(centre**2 + spread**2 / (1 + scale * bend))
    return max(spread, reach - centre), max(spread, reach + centre)
