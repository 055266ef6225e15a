"""The report's pictures, drawn with matplotlib."""

import io
import textwrap
import warnings
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from golf_agents.evaluation.benchmark.job import Standings
from golf_agents.evaluation.estimates.all_deals import optimum_of
from golf_agents.evaluation.estimates.intervals import Estimate, mean_interval
from golf_agents.evaluation.reports.series import Series, curves_of, series_of
from golf_agents.evaluation.reports.tables import footnotes, marked
from golf_env.errors import printable

_GREEN, _GOLD, _INK = "#2e7d55", "#d9a420", "#22292b"
_STYLE: Any = {
    "text.parse_math": False,  # an agent's name may hold dollar signs
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
    "svg.hashsalt": "golf",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa3a0",
    "figure.constrained_layout.use": True,
}
_LONGEST_NAME = 32
_NOTE_LETTERS, _NOTE_INCHES = 130, 0.16  # of a line
_PANELS = (("Games won, %", "win_rate", 100), ("Mean strokes (fewer is better)", "mean_strokes", 1))
# These are safe for colour blindness.
_CURVE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#000000")
_DASHES = ("--", ":", "-.", (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)))

styled = matplotlib.rc_context(_STYLE)


def _short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def _with_footnotes(figure: Figure, notes: list[str]) -> Figure:
    """Add a strip for them at the top, where no legend lies."""
    lines = [line for note in notes for line in textwrap.wrap(note, _NOTE_LETTERS, subsequent_indent="   ")]
    if lines:
        title = figure.get_suptitle()
        figure.set_figheight(figure.get_figheight() + _NOTE_INCHES * len(lines))
        figure.suptitle("\n".join([title, *lines] if title else lines), x=0.01, ha="left", fontsize=9)
    return figure


@styled
def picture_bytes(figure: Figure, kind: str = "svg") -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a browser draws the SVG's text with its own fonts
        figure.savefig(picture, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else None)
    return picture.getvalue()


def _perfect_play(standings: Standings) -> Series | None:
    """The optimum of these layouts, or that of all deals if these are a fair sample of them."""
    if optimum := standings.optimum:
        strokes = (
            None if optimum.strokes is None else mean_interval(optimum.strokes, 0, standings.games.size.cards)
        )
        return Series("perfect play", mean_interval(optimum.win, 0, 1), strokes)
    wins = optimum_of(standings.variant) if standings.games.are_consecutive else None
    return wins and Series("perfect play\n(all deals)", wins, optimum_of(standings.variant, "strokes"))


def _bars(axes: Axes, rungs: list[Series], colours: list[str], figure: str, scale: float) -> None:
    widest = 0.0
    for row, (rung, colour) in enumerate(zip(rungs, colours, strict=True)):
        estimate: Estimate | None = getattr(rung, figure)
        if estimate is None:
            continue
        value, low, high = (scale * number for number in estimate)
        runs = [scale * getattr(run, figure) for run in rung.runs if len(rung.runs) > 1]
        axes.barh(
            row, value, 0.66, color=colour, xerr=[[value - low], [high - value]], ecolor=_INK, capsize=3
        )
        axes.scatter(runs, [row - 0.2] * len(runs), 9, "white", edgecolors=_INK, linewidths=0.6, zorder=3)
        axes.annotate(
            f"{value:.1f}", (max([high, *runs]), row), (5, 0), textcoords="offset points", va="center"
        )
        widest = max([widest, high, *runs])
    axes.set_xlim(0, 1.15 * widest)


@styled
def ladder(standings: Standings, title: str | None = None) -> Figure:
    """A bar for each agent or group, with a dot for each of a group's runs."""
    rungs = sorted(
        series_of(standings), key=lambda rung: (rung.win_rate.value, -(rung.mean_strokes or (0,))[0])
    )
    names, colours = [marked(_short(rung.name), rung) for rung in rungs], [_GREEN] * len(rungs)
    if perfect := _perfect_play(standings):
        rungs, names, colours = [*rungs, perfect], [*names, perfect.name], [*colours, _GOLD]
    figure = Figure(figsize=(9, 1.0 + 0.36 * len(rungs)))
    for axes, (label, name, scale) in zip(
        figure.subplots(1, 2, sharey=True, width_ratios=(3, 2)), _PANELS, strict=True
    ):
        _bars(axes, rungs, colours, name, scale)
        axes.set_xlabel(label)
        axes.set_yticks(range(len(rungs)), names)
        axes.tick_params(axis="y", length=0)
    if title:
        figure.suptitle(title, fontsize=10)
    return _with_footnotes(figure, footnotes(standings.results))


@styled
def histograms(standings: Standings) -> Figure:
    results, cards = standings.results, standings.games.size.cards
    across = min(3, len(results))
    down = -(-len(results) // across)
    figure = Figure(figsize=(9, 0.4 + 1.8 * down))
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, result in zip(grid, results, strict=False):
        shares = 100 * np.bincount(result.outcomes["strokes"], minlength=cards + 1) / result.games
        axes.bar(range(len(shares)), shares, 0.85, color=[_GOLD] + [_GREEN] * cards)
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=(1, 2, 5, 10)))
        axes.set_title(marked(_short(result.agent), result), fontsize=10)
    for axes in grid[len(results) :]:
        axes.set_visible(False)
    figure.supxlabel("Strokes (0, in gold, is a win)", fontsize=10)
    figure.supylabel("Games, %", fontsize=10)
    return figure


@styled
def learning_curves(standings: Standings) -> Figure | None:
    """A curve for each run or group, in a band from its worst run to its best, and other agents as levels."""
    everyone = series_of(standings)
    curves, source = curves_of(everyone)
    if not any(curves):
        return None
    perfect = _perfect_play(standings)
    figure = Figure(figsize=(9, 3.4 + 0.22 * -(-(len(everyone) + 1) // 4)))
    panels = figure.subplots(1, 2)
    for axes, (label, name, scale) in zip(panels, _PANELS, strict=True):
        dashes, colours = cycle(_DASHES), cycle(_CURVE_COLOURS)
        for series, curve in [*zip(everyone, curves, strict=True), *([(perfect, None)] if perfect else [])]:
            # matplotlib hides a label that starts with "_"
            legend = " " + (
                series.name.replace("\n", " ") if series is perfect else marked(_short(series.name), series)
            )
            if curve:
                runs, colour = scale * curve[name], next(colours)
                axes.plot(curve["steps"], runs.mean(axis=0), color=colour, linewidth=1.5, label=legend)
                axes.fill_between(
                    curve["steps"], runs.min(axis=0), runs.max(axis=0), color=colour, alpha=0.2, linewidth=0
                )
            elif level := getattr(series, name):
                style: Any = (
                    {"color": _GOLD} if series is perfect else {"color": "#66706c", "linestyle": next(dashes)}
                )
                axes.axhline(scale * level.value, linewidth=1.1, label=legend, **style)
        axes.set(xlabel="Training steps", ylabel=label, xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.suptitle(f"{source}; a band runs from a group's worst run to its best", fontsize=10)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return _with_footnotes(figure, footnotes(standings.results))
