"""What the charts draw: one series for each agent, group, or set of runs that trained alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from golf_agents.evaluation.benchmark.job import Standings
from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.estimates.intervals import Estimate

_FIGURES = ("win_rate", "mean_strokes")


class Series(NamedTuple):
    name: str
    win_rate: Estimate
    mean_strokes: Estimate | None
    runs: Sequence[Result] = ()
    metadata: Sequence[dict[str, Any] | None] = ()
    warnings: Sequence[str] = ()


def series_of(standings: Standings) -> list[Series]:
    series: dict[object, Series] = {}
    for place, (result, metadata) in enumerate(zip(standings.results, standings.metadata, strict=True)):
        pool, runs = result.across_seeds, result.runs or [result]
        figures = pool or vars(result)
        wins, strokes = (Estimate(figures[name], *figures[f"{name}_interval"]) for name in _FIGURES)
        name = f"{pool['runs'][0]} and {len(pool['runs']) - 1} more" if pool else result.agent
        key = tuple(pool["runs"]) if pool else place
        warnings = result.warnings
        if earlier := series.get(key):
            warnings = (*earlier.warnings, *warnings)
            runs, metadata = [*earlier.runs, *runs], [*earlier.metadata, *metadata]
        series[key] = Series(name, wins, strokes, runs, metadata, warnings)
    return list(series.values())


def _curve(runs: list[list[dict[str, float]]]) -> dict[str, np.ndarray] | None:
    """Return `steps` (k,) and each figure (runs, k), over the steps that all the runs reached."""
    steps = [[point["steps"] for point in run] for run in runs]
    first, last = max(own[0] for own in steps), min(own[-1] for own in steps)
    grid = np.unique([step for own in steps for step in own if first <= step <= last])
    figures = {
        name: np.array(
            [
                np.interp(grid, own, [point[name] for point in run])
                for own, run in zip(steps, runs, strict=True)
            ]
        )
        for name in _FIGURES
    }
    return {"steps": grid} | figures if len(grid) else None


def curves_of(everyone: list[Series]) -> tuple[list[dict[str, np.ndarray] | None], str]:
    """Return a curve for each series whose members all have one, and the words for what they measure."""
    trained = [[run for run in series.metadata if run and run["curve"]] for series in everyone]
    trained = [
        runs if len(runs) == len(series.metadata) else []
        for runs, series in zip(trained, everyone, strict=True)
    ]
    is_held_out = all(len(run["held_out"]) > 1 for runs in trained for run in runs)
    key, source = (
        ("held_out", "Held-out deals") if is_held_out else ("curve", "Training games, exploration included")
    )
    return [_curve([run[key] for run in runs]) if runs else None for runs in trained], source
