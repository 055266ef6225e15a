"""Judge a learner while it trains, on numbered deals, as the benchmark would."""

from collections.abc import Iterable
from typing import Any

from golf_agents.evaluation.benchmark.request import prepare
from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.games import Games, checked_deals
from golf_agents.evaluation.player import Setup
from golf_agents.jobs.workers import Workers
from golf_env.settings import Settings
from golf_env.variant import Variant

_LOGGED = ("win_rate", "mean_strokes", "percent_of_optimal")


def judged(agent: Any, deals: Iterable[Any], variant: Variant) -> Result:
    settings = Settings(variant, count_cards=True)
    job = prepare(
        [("the model", agent)],
        Setup(settings, Games(checked_deals(deals, variant.shape), 0, variant.shape), seed=0),
    )
    return job.play(Workers(), None).results[0]


def logged_figures(result: Result) -> dict[str, float]:
    """Each is logged as `eval/NAME`. The percent of optimal is there only if the deals allow it."""
    figures: dict[str, float] = {"games": result.games, "illegal_moves": result.illegal_moves}
    for name in _LOGGED:
        if (value := getattr(result, name)) is not None:
            low, high = getattr(result, f"{name}_interval")
            figures |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return figures
