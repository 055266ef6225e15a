"""Every field of a result, from made-up outcomes.

No agent plays, and SciPy gives the expected intervals.
"""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

import golf_env
from golf_agents.evaluation.benchmark import scoring
from golf_agents.evaluation.benchmark.rows import Row
from golf_agents.evaluation.benchmark.scoring import Scorer
from golf_agents.evaluation.estimates.intervals import Estimate, Variance
from golf_agents.evaluation.estimates.luck import LUCK
from golf_agents.evaluation.estimates.optimum import Optimum
from golf_agents.evaluation.games import Games
from golf_agents.evaluation.played import Played, Setup
from golf_agents.players.origin import Origin
from golf_agents.players.playing import OUTCOME
from golf_env.cards import FULL
from golf_env.settings import Settings
from golf_env.variant import Variant

DEALS, MEAN_OPENING, OPENING_ERROR, OPTIMUM = 20_000, 0.25, 0.001, Estimate(0.5, 0.495, 0.505)
SETTINGS = Settings(Variant("wrap"), count_cards=True)


@pytest.fixture(autouse=True)
def made_up_shipped_figures(monkeypatch):
    monkeypatch.setattr(
        scoring, "optimum_of", lambda _, objective="win": OPTIMUM if objective == "win" else None
    )
    monkeypatch.setattr(
        scoring, "mean_opening", lambda _: (MEAN_OPENING, Variance(OPENING_ERROR**2, 10**6))
    )


def made_up(seed, chances, with_luck=False):
    """`chances` is each run's chance of winning each game."""
    rng, chances = np.random.default_rng(seed), np.atleast_2d(chances)
    outcomes, luck = np.zeros(chances.shape, OUTCOME), np.zeros(chances.shape, LUCK)
    won = rng.random(chances.shape) < chances
    outcomes["strokes"] = np.where(won, 0, rng.integers(1, 20, chances.shape))
    outcomes["draws"], outcomes["illegal_moves"] = rng.integers(17, size=(2, *chances.shape))
    luck["opening"], luck["draws"] = rng.random(chances.shape), 0.5 * won - 0.1
    runs = [
        Played("run", Origin(), own, 3.0, Counter(), True, luck=own_luck if with_luck else None)
        for own, own_luck in zip(outcomes, luck, strict=True)
    ]
    return Row("other" if seed else "mine", runs)


def student(name, samples, scale=1, more_error=0.0):
    half = np.hypot(
        np.ptp(stats.ttest_1samp(samples, 0).confidence_interval()) / 2, 1.96 * more_error
    )
    mean = np.mean(samples)
    return {name: scale * mean, f"{name}_interval": [scale * (mean - half), scale * (mean + half)]}


def share_of_the_optimum(name, value, ends):
    """Relative errors add in squares."""
    own, optimums = np.abs(np.divide(ends, value) - 1), 0.005 / 0.5
    percent = 100 * value / 0.5
    return {name: percent, f"{name}_interval": percent * (1 + np.hypot(own, optimums) * [-1, 1])}


def check(result, expected):
    """Values are exact, and each end of an interval is within a hundredth of its width."""
    for name, found in result.as_dict().items():
        wanted = expected.get(name)
        if name.endswith("_interval") and wanted is not None:
            assert found == pytest.approx(wanted, abs=np.ptp(wanted) / 100), name
        else:
            assert found == (
                pytest.approx(wanted, rel=1e-5) if isinstance(wanted, float) else wanted
            ), name
    assert expected.keys() <= result.as_dict().keys()


def by_deal(played):
    strokes = played.outcomes["strokes"].reshape(DEALS, -1).astype(float)
    return (strokes == 0).mean(axis=1), strokes.mean(axis=1)


def plain_figures(own, baseline):
    strokes = own.outcomes["strokes"].astype(int)
    figures = {
        "agent": "mine",
        "rules": "wrap",
        "forced_play": False,
        "size": "full",
        "count_cards": True,
        "version": golf_env.__version__,
        "baseline": "other",
        "deals": DEALS,
        "games": strokes.size,
        "mean_activity": np.mean(10 * (35 - strokes) + 100 * (strokes == 0)),
        "mean_draws": own.outcomes["draws"].mean(),
        "illegal_moves": own.outcomes["illegal_moves"].sum(),
        "replaced_moves": 0,
        "seconds_per_game": 3 / strokes.size,
        "runs": [],
        "warnings": [f"made {own.outcomes['illegal_moves'].sum():,} illegal moves"],
    }
    figures |= student("win_rate_vs_baseline", by_deal(own)[0] - by_deal(baseline)[0])
    figures |= student("strokes_vs_baseline", by_deal(own)[1] - by_deal(baseline)[1])
    return figures | student("win_rate", by_deal(own)[0]) | student("mean_strokes", by_deal(own)[1])


def test_every_field_on_consecutive_deals_with_luck():
    own, baseline = (
        made_up(seed, np.full(DEALS, rate), True) for seed, rate in ((0, 0.4), (1, 0.3))
    )
    scorer = Scorer(Setup(SETTINGS, Games(range(1, DEALS + 1), 0, FULL)), None, baseline)
    own_less_luck, baseline_less_luck = (
        by_deal(each)[0] - each.luck["draws"][0] - (each.luck["opening"][0] - MEAN_OPENING)
        for each in (own, baseline)
    )
    expected = plain_figures(own, baseline)
    expected["win_rate_interval"] = stats.binomtest(
        int(by_deal(own)[0].sum()), DEALS
    ).proportion_ci(method="wilson")
    expected |= {"optimal_win_rate": 0.5, "optimal_win_rate_interval": [0.495, 0.505]}
    expected |= student("adjusted_win_rate", own_less_luck, more_error=OPENING_ERROR)
    expected |= student("adjusted_win_rate_vs_baseline", own_less_luck - baseline_less_luck)
    for prefix in ("", "adjusted_"):
        rate = (expected[f"{prefix}win_rate"], expected[f"{prefix}win_rate_interval"])
        expected |= share_of_the_optimum(f"{prefix}percent_of_optimal", *rate)
    lead = (expected["win_rate_vs_baseline"], expected["win_rate_vs_baseline_interval"])
    check(
        scorer.score(own), expected | share_of_the_optimum("percent_of_optimal_vs_baseline", *lead)
    )


def test_every_field_against_the_layouts_own_optimum():
    rng = np.random.default_rng(9)
    optimum = Optimum(rng.random(DEALS), 3 * rng.random(DEALS))
    own, baseline = (
        made_up(seed, share * np.repeat(optimum.win, 3), seed == 0)
        for seed, share in enumerate((0.8, 0.5))
    )
    picked = list(range(1, 2 * DEALS, 2))
    result = Scorer(Setup(SETTINGS, Games(picked, 3, FULL)), optimum, baseline).score(own)
    wins, strokes = by_deal(own)
    less_luck = wins - own.luck["draws"].reshape(DEALS, 3).mean(
        axis=1
    )  # picked deals keep their own luck
    expected = plain_figures(own, baseline) | student("optimal_win_rate", optimum.win)
    expected |= student("strokes_above_optimal", strokes - optimum.strokes)
    expected |= student("adjusted_win_rate", less_luck) | {
        "optimal_strokes": optimum.strokes.mean()
    }
    shares = {"percent_of_optimal": wins, "adjusted_percent_of_optimal": less_luck}
    for name, tops in (
        shares | {"percent_of_optimal_vs_baseline": wins - by_deal(baseline)[0]}
    ).items():
        ratio = tops.mean() / optimum.win.mean()
        expected |= student(name, ratio + (tops - ratio * optimum.win) / optimum.win.mean(), 100)
    check(result, expected)


def test_a_groups_intervals_are_those_of_its_runs_when_they_differ_far_more_than_deals():
    group = made_up(0, np.repeat([[0.2], [0.3], [0.35], [0.5]], DEALS, axis=1))
    greedy = made_up(1, np.zeros(DEALS))
    result = Scorer(Setup(SETTINGS, Games(range(1, DEALS + 1), 0, FULL)), None, greedy).score(group)
    strokes = group.outcomes["strokes"]
    expected = student("win_rate", (strokes == 0).mean(axis=1)) | student(
        "mean_strokes", strokes.mean(axis=1)
    )
    expected |= student("win_rate_vs_baseline", (strokes == 0).mean(axis=1))
    for name, value in expected.items():
        assert getattr(result, name) == pytest.approx(value, rel=0.002), name
    assert (result.games, result.seconds_per_game) == (4 * DEALS, 3 / DEALS)


@pytest.mark.parametrize(
    ("value", "low", "shown"), [(0.5, 0.25, 0.25), (0.5, -0.25, 0), (-0.5, -1, -1)]
)
def test_strokes_above_optimal_stop_at_zero_unless_the_agent_is_below_it(value, low, shown):
    figures = scoring._above_optimal(Estimate(value, low, 2), 3)
    assert figures["strokes_above_optimal_interval"] == (shown, 2)
