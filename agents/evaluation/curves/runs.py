"""The curve of a `golf train` run, whose points each have the decisions so far as an extra."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents.evaluation.estimates.all_deals import optimum_of
from golf_agents.players.origin import Origin
from golf_agents.storage.config import Config
from golf_agents.storage.curve_file import CurveData, Point, read_curve
from golf_agents.storage.run_folder import CURVE, WEIGHTS, History, Run, read_metadata
from golf_agents.storage.starts import start_names
from golf_env.boards.sources import deals_apart, start_name
from golf_env.settings import Settings


def read_run_curve(weights: Path) -> CurveData:
    """A run that was never judged has only its training games, in which it also explored."""
    run = read_metadata(weights)
    curve = _judged(weights, run["config"], run["unit"])
    curve.about |= {"versions": run["versions"]}
    if curve.points:
        return curve
    optimum = optimum_of(curve.variant)
    percent = 100 / optimum.value if optimum else np.nan
    points = tuple(
        each | {"percent_of_optimal": percent * each["win_rate"]} for each in run["curve"]
    )
    return replace(curve, deals=(), points=points)


def curve_so_far(run: Run, history: History) -> CurveData:
    """Go on from the checkpoint.

    A killed run may have made later points, and will now make them again.
    """
    curve = _judged(run.folder / WEIGHTS, run.config, history.unit)
    points = tuple(each for each in curve.points if decisions_at(each) <= history.steps)
    return replace(curve, points=points)


def decisions_at(point: Point) -> int:
    return point["extra"]["decisions"]


def origin_in_training(config: Config) -> Origin:
    return Origin(frozenset([config.variant]), start_names(getattr(config, "starts", ())))


def _judged(weights: Path, config: Config, unit: str) -> CurveData:
    """A new run is judged on deals that are not among its starts. An older run keeps its deals."""
    origin = origin_in_training(config)
    deals = range(1, config.eval_deals + 1)
    points: tuple[Point, ...] = ()
    if weights.name == WEIGHTS and weights.with_name(CURVE).exists():
        stored = read_curve(weights.with_name(CURVE))
        listed = stored.deals
        points = stored.points
    elif held_out := _held_out(weights):
        warnings = list(origin.warnings(config.variant, deals))
        listed = (start_name(deals),)
        points = tuple(each | {"warnings": warnings} for each in held_out)
    else:
        untrained = deals_apart(origin.starts, max(len(deals), 1), config.variant.shape)
        listed = (start_name(untrained),)

    settings = Settings(config.variant, count_cards=getattr(config, "count_cards", True))
    return CurveData(settings, listed, config.track, {"config": asdict(config)}, unit, points)


def _held_out(weights: Path) -> list[dict[str, Any]]:
    """Return the points that an older run keeps in its metadata, if it has any."""
    if not weights.with_suffix(".json").exists():
        return []
    return read_metadata(weights)["held_out"]
