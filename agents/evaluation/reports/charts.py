"""A benchmark's pictures: the ladder, the histograms, and its agents' curves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from golf_agents.evaluation.benchmark.job import Standings
from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.curves.curve import Curve
from golf_agents.evaluation.curves.study import Learner
from golf_agents.evaluation.estimates.all_deals import optimum_of
from golf_agents.evaluation.estimates.intervals import Estimate, mean_interval
from golf_agents.evaluation.reports.curves import Panel, draw_curves, why_no_mean
from golf_agents.evaluation.reports.figure import (
    GOLD,
    GREEN,
    GREY,
    Chart,
    ink,
    plain,
    short_name,
    styled,
)
from golf_agents.evaluation.reports.tables import footnotes, marked
from golf_agents.evaluation.reports.terms import budget_notes
from golf_agents.storage.curve_file import CurveData

_PANELS = (("Games won, %", "win_rate", 100), ("Mean strokes (fewer is better)", "mean_strokes", 1))
_LUCKY = (
    "The bar of perfect play is its average in the long run. "
    "On these games, an agent can pass it by luck."
)


class Rung(NamedTuple):
    """An agent, a group, or perfect play."""

    name: str
    win_rate: Estimate
    mean_strokes: Estimate | None
    runs: Sequence[Result] = ()


def _rung(result: Result) -> Rung:
    name = short_name(result.agent)
    if result.track:
        name += f" ({result.track} track)"
    wins = Estimate(result.win_rate, *result.win_rate_interval)
    strokes = Estimate(result.mean_strokes, *result.mean_strokes_interval)
    return Rung(marked(name, result), wins, strokes, result.runs)


def _perfect_play(standings: Standings) -> Rung | None:
    """The optimum of these layouts, or that of all deals if these are a fair sample of them."""
    if optimum := standings.optimum:
        cards = standings.games.size.cards
        strokes = None if optimum.strokes is None else mean_interval(optimum.strokes, 0, cards)
        return Rung("perfect play", mean_interval(optimum.win, 0, 1), strokes)
    wins = optimum_of(standings.variant) if standings.games.are_consecutive else None
    if wins is None:
        return None
    return Rung("perfect play\n(all deals)", wins, optimum_of(standings.variant, "strokes"))


def _digits_to_tell_apart(values: set[float]) -> int:
    for digits in (1, 2):
        if len({round(value, digits) for value in values}) == len(values):
            return digits
    return 3


def _bars(axes: Axes, rungs: list[Rung], colours: list[str], figure: str, scale: float) -> None:
    values = {scale * getattr(rung, figure).value for rung in rungs if getattr(rung, figure)}
    digits = _digits_to_tell_apart(values)
    widest = 0.0
    for row, (rung, colour) in enumerate(zip(rungs, colours, strict=True)):
        estimate: Estimate | None = getattr(rung, figure)
        if estimate is None:
            axes.annotate(
                "not known", (0, row), (5, 0), textcoords="offset points", va="center", color=GREY
            )
            continue

        value, low, high = (scale * number for number in estimate)
        runs = [scale * getattr(run, figure) for run in rung.runs] if len(rung.runs) > 1 else []
        whiskers = [[value - low], [high - value]]
        end = max([high, *runs])
        axes.barh(row, value, 0.66, color=colour, xerr=whiskers, ecolor=ink(), capsize=3)
        heights = [row - 0.2] * len(runs)
        axes.scatter(runs, heights, 9, "white", edgecolors=GREY, linewidths=0.6, zorder=3)
        label = f"{value:.{digits}f}"
        axes.annotate(label, (end, row), (5, 0), textcoords="offset points", va="center")
        widest = max(widest, end)
    axes.set_xlim(0, 1.2 * widest)


@styled
def ladder(standings: Standings, title: str | None = None) -> Chart:
    """A bar for each agent or group, with a dot for each of a group's runs."""
    results = sorted(standings, key=lambda result: (result.win_rate, -result.mean_strokes))
    rungs = list(map(_rung, results))
    colours = [GREEN] * len(rungs)
    notes = budget_notes(standings) + footnotes(standings)
    if perfect := _perfect_play(standings):
        if rungs[-1].win_rate.value > perfect.win_rate.value:
            notes.append(_LUCKY)
        rungs.append(perfect)
        colours.append(GOLD)

    figure = Chart(figsize=(9, 1.0 + 0.36 * len(rungs)))
    panels = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for axes, (label, name, scale) in zip(panels, _PANELS, strict=True):
        _bars(axes, rungs, colours, name, scale)
        axes.set_xlabel(plain(label))
        axes.set_yticks(range(len(rungs)), [rung.name for rung in rungs])
        axes.tick_params(axis="y", length=0)
    if title:
        figure.suptitle(plain(title), fontsize=10)
    figure.add_footnotes(notes)
    return figure


@styled
def histograms(standings: Standings) -> Chart:
    results = standings
    cards = standings.games.size.cards
    across = min(3, len(results))
    down = math.ceil(len(results) / across)
    figure = Chart(figsize=(9, 0.4 + 1.8 * down))
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()

    for axes, result in zip(grid, results, strict=False):
        shares = 100 * np.bincount(result.outcomes["strokes"], minlength=cards + 1) / result.games
        axes.bar(range(len(shares)), shares, 0.85, color=[GOLD] + [GREEN] * cards)
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=(1, 2, 5, 10)))
        axes.set_title(marked(short_name(result.agent), result), fontsize=10)
    for axes in grid[len(results) :]:
        axes.set_visible(False)
    figure.supxlabel("Strokes (0, in gold, is a win)", fontsize=10)
    figure.supylabel(plain("Games, %"), fontsize=10)
    return figure


def _read_curves(runs: Sequence[Result]) -> list[CurveData]:
    given = [run.curve for run in runs if run.curve]
    return [each if isinstance(each, CurveData) else Curve.read(each) for each in given]


def learning_curves(standings: Standings) -> Chart | None:
    """A curve for each agent or group that has one, and the other agents as levels."""
    everyone = [(result.agent, result.runs or [result]) for result in standings]
    read = [_read_curves(runs) for _, runs in everyone]
    variants = [curve.variant for curves in read for curve in curves]
    shown = standings.variant if standings.variant in variants else next(iter(variants), None)

    groups: dict[str, Learner] = {}
    levels = {}
    for (name, runs), curves in zip(everyone, read, strict=True):
        curves = [curve for curve in curves if len(curve.steps) and curve.variant == shown]
        if len(curves) < len(runs):
            levels[name] = runs
        elif why_no_mean(curves):
            groups |= {run.agent: Learner([curve]) for run, curve in zip(runs, curves, strict=True)}
        else:
            groups[name] = Learner(curves)
    if not (groups and shown):
        return None

    panel = Panel(shown, groups, levels if shown == standings.variant else {})
    figure = draw_curves([panel, panel._replace(figure="mean_strokes")])
    figure.add_footnotes(footnotes(standings))
    return figure
