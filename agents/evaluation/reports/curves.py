"""Learning curves as a figure: the mean over seeds in a band, with other agents as levels."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, NullFormatter

from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.curves.study import Learner
from golf_agents.evaluation.estimates.all_deals import optimum_of
from golf_agents.evaluation.estimates.intervals import Estimate
from golf_agents.evaluation.games import CURVE_DEALS
from golf_agents.evaluation.reports.curve_styles import LEVEL_DASHES, own_style, reference_style
from golf_agents.evaluation.reports.figure import GOLD, GREY, Chart, plain, short_name, styled
from golf_agents.evaluation.reports.terms import budget_note, help_note, other_deals
from golf_agents.players.origin import announce
from golf_agents.storage.config import ENV_STEPS
from golf_agents.storage.curve_about import differences, seed_of, settings_of, shared_seeds
from golf_agents.storage.curve_file import SAME_LENGTH, TRACKS, CurveData
from golf_env.errors import InputError, printable
from golf_env.variant import Variant

_LABELS = {
    "percent_of_optimal": "Win rate, % of optimal",
    "win_rate": "Games won, %",
    "mean_strokes": "Mean strokes (fewer is better)",
}
_LEGEND: Any = {"frameon": False, "handlelength": 3.2}
_LOG_SCALE = 2.5  # if one line is this many times as long as another, the steps get a log scale


class Panel(NamedTuple):
    variant: Variant
    learners: Mapping[str, Learner]
    levels: Mapping[str, Sequence[Result]]  # agents that have no curve
    figure: str = "percent_of_optimal"  # which gives way to the win rate if a curve lacks it

    @property
    def curves(self) -> list[CurveData]:
        return [curve for learner in self.learners.values() for curve in learner.curves]


def why_no_mean(curves: Sequence[CurveData]) -> str | None:
    """Say why some curves cannot be drawn as one line, if they cannot."""
    if not all(len(curve.steps) for curve in curves):
        return "has a curve with no points"
    if len({(curve.variant, curve.deals, curve.unit) for curve in curves}) > 1:
        return "has curves that differ in their deals, their game or what a step is"
    if max(curve.steps[0] for curve in curves) > min(curve.steps[-1] for curve in curves):
        return "has curves with no steps in common"
    return None


def _why_not_seeds(curves: Sequence[CurveData]) -> list[str]:
    """Each reason reads on from the group's name."""
    distinct = {repr((curve.about, curve.points, curve.finished)) for curve in curves}
    if len(distinct) < len(curves):
        return ["has curves that are copies of each other"]
    return [
        *shared_seeds([seed_of(curve) for curve in curves]),
        *differences(list(map(settings_of, curves))),
    ]


def _warnings(curves: Sequence[CurveData]) -> list[str]:
    return [*_why_not_seeds(curves), *(each for curve in curves for each in curve.warnings)]


def _label(name: str, curves: Sequence[CurveData]) -> str:
    remarks = []
    if len(curves) > 1:
        kind = "curves" if _why_not_seeds(curves) else "seeds"
        remarks.append(f"{len(curves)} {kind}")
    for track in TRACKS:
        if any(curve.track == track for curve in curves):
            remarks.append(f"{track} track")
    if curves[0].unit != ENV_STEPS:
        remarks.append(f"counting {curves[0].unit}")
    if not curves[0].deals:
        remarks.append("training games")

    label = short_name(name)
    if remarks:
        label += f" ({', '.join(remarks)})"
    if _warnings(curves):
        label += " *"
    return label


def _draw_group(axes: Axes, curves: Sequence[CurveData], figure: str, **style: Any) -> None:
    """Draw the curves' mean in a band, over the steps that all the curves reached."""
    first = max(curve.steps[0] for curve in curves)
    last = min(curve.steps[-1] for curve in curves)
    steps = np.unique([step for curve in curves for step in curve.steps if first <= step <= last])
    scale = 100 if figure == "win_rate" else 1
    at_steps = [np.interp(steps, curve.steps, curve.column(figure)) for curve in curves]
    runs = scale * np.array(at_steps)

    axes.plot(steps, runs.mean(axis=0), markersize=4.5, **style)
    axes.fill_between(
        steps, runs.min(0), runs.max(0), color=style["color"], alpha=0.15, linewidth=0
    )


def _level(results: Sequence[Result], figure: str, optimum: Estimate | None) -> float:
    if figure == "mean_strokes":
        return float(np.mean([result.mean_strokes for result in results]))
    wins = 100 * float(np.mean([result.win_rate for result in results]))
    return wins / optimum.value if optimum and figure == "percent_of_optimal" else wins


def _notes(name: str, curves: Sequence[CurveData]) -> Iterator[str]:
    yield from (f"* {name} {each}." for each in _warnings(curves))
    ends = [int(curve.steps[-1]) for curve in curves]
    if max(ends) > SAME_LENGTH * min(ends):
        yield f"{name} is drawn only as far as its shortest run, {min(ends):,} steps."
    first = curves[0]
    deals = other_deals(first.deals_label, CURVE_DEALS) if first.deals else None
    if deals:
        yield f"{name} was judged on {deals}."
    of_budget = budget_note(name, [min(ends)], first.variant.size)
    if of_budget and first.unit == ENV_STEPS:
        yield of_budget


def _draw_panel(axes: Axes, panel: Panel, own_names: list[str]) -> None:
    """A label begins with a space, which keeps matplotlib from hiding a name such as "_a"."""
    has_figure = not any(np.isnan(curve.column(panel.figure)).any() for curve in panel.curves)
    figure = panel.figure if has_figure else "win_rate"
    optimum = optimum_of(panel.variant)

    for name, (curves, reference) in panel.learners.items():
        if reference:
            words, style = reference_style(reference, curves)
        else:
            words = ""
            style = own_style(own_names.index(name), curves)
        lead = f" {words}\n" if name == reference else ""
        _draw_group(axes, curves, figure, label=f"{lead} {_label(name, curves)}", **style)

    for (name, results), dashes in zip(panel.levels.items(), cycle(LEVEL_DASHES)):
        style = {"color": GREY, "linestyle": dashes, "linewidth": 1.2}
        axes.axhline(_level(results, figure, optimum), label=f" {short_name(name)}", **style)
    if optimum and figure != "mean_strokes":
        perfect = 100 if figure == "percent_of_optimal" else 100 * optimum.value
        axes.axhline(perfect, color=GOLD, linewidth=1.4, label=" perfect play")

    _set_axes(axes, figure, panel.curves)
    labels = {curve.deals_label for curve in panel.curves}
    where = f", deals {labels.pop()}" if len(labels) == 1 and None not in labels else ""
    is_usual = panel.variant == Variant(size=panel.variant.size)
    game = panel.variant.shape.env_id if is_usual else panel.variant
    axes.set_title(f"{game}{where}", fontsize="medium")


def _set_axes(axes: Axes, figure: str, curves: list[CurveData]) -> None:
    unit = ENV_STEPS if any(curve.unit == ENV_STEPS for curve in curves) else curves[0].unit
    ends = [curve.steps[-1] for curve in curves]
    axes.set(xlabel=unit.capitalize(), ylabel=plain(_LABELS[figure]), ylim=(0, None))
    if figure == "percent_of_optimal":  # so that the panels have one scale
        axes.set_ylim(top=max(axes.get_ylim()[1], 105))
    if max(ends) > _LOG_SCALE * min(ends) > 0:
        axes.set(xscale="log", xlabel=f"{axes.get_xlabel()} (log scale)")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        # The axis takes in 0 as data, since a fixed limit of 0 would spoil a caller's log scale.
        axes.update_datalim([(0, 0)], updatey=False)
        axes.margins(x=0.02)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(axis="y", color=GREY, alpha=0.2)


def _final_height(line: Line2D) -> float:
    return np.ravel(line.get_ydata())[-1]


def _draw(panels: Sequence[Panel], places: Sequence[Axes]) -> tuple[list[Line2D], list[str]]:
    """Return a line for each label, with the highest first, and the notes."""
    everyone = [(name, learner) for panel in panels for name, learner in panel.learners.items()]
    for name, learner in everyone:
        if fault := why_no_mean(learner.curves):
            raise InputError(f"{name} {fault}")
        announce(name, _why_not_seeds(learner.curves))
    own_names = list(dict.fromkeys(name for name, learner in everyone if not learner.reference))
    for axes, panel in zip(places, panels, strict=True):
        _draw_panel(axes, panel, own_names)

    lines = [line for axes in places[::-1] for line in axes.lines]
    by_label = {line.get_label(): line for line in lines if str(line.get_label())[0] != "_"}
    top_first = sorted(by_label.values(), key=lambda line: -_final_height(line))

    notes = [printable(note) for name, learner in everyone for note in _notes(name, learner.curves)]
    notes += help_note(
        name
        for name, learner in everyone
        if any(curve.had_moves_replaced for curve in learner.curves)
    )
    has_bands = any(learner.curves[1:] for _, learner in everyone)
    if has_bands:
        notes.insert(0, "Bands run from the worst seed to the best.")
    return top_first, list(dict.fromkeys(notes))


def draw_curves(panels: Sequence[Panel], ax: Any = None) -> Any:
    """Draw in the caller's axes, and in the caller's style, or else in a new chart."""
    if ax is None:
        return _chart(panels)
    places = list(np.ravel(ax))
    if len(places) != len(panels):
        sizes = ", ".join(panel.variant.size for panel in panels)
        raise InputError(
            f"ax must have one Axes for each size ({sizes}); give that many, or choose a size="
        )
    lines, notes = _draw(panels, places)
    title = "\n".join(plain(line) for note in notes for line in textwrap.wrap(note, 44))
    places[-1].legend(
        handles=lines, fontsize="x-small", title=title, title_fontsize="xx-small", **_LEGEND
    )
    return places[0].figure


@styled
def _chart(panels: Sequence[Panel]) -> Chart:
    down = 2 if len(panels) == 4 else 1
    across = len(panels) // down
    legend_inches = max(0.4 * len(panel.learners) + 0.25 * len(panel.levels) for panel in panels)
    width = 8.4 if across < 3 else 10.5
    height = max(0.7 + 2.6 * down, 1.2 + legend_inches)
    chart = Chart(figsize=(width, height))

    lines, notes = _draw(panels, list(chart.subplots(down, across, squeeze=False).flat))
    style = _LEGEND | {"handles": lines, "fontsize": 9, "labelspacing": 0.7}
    if down == 1:
        chart.axes[-1].legend(loc="center left", bbox_to_anchor=(1.02, 0.5), **style)
    else:
        chart.legend(loc="outside right center", **style)
    chart.add_footnotes(notes)
    return chart
