"""Agents' skills as a figure: a panel for each skill, and a bar for each agent."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from golf_agents.evaluation.estimates.intervals import Estimate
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
from golf_agents.evaluation.reports.skills import SCORES_ZERO, caption
from golf_agents.evaluation.reports.tables import footnotes, marked
from golf_agents.evaluation.reports.terms import budget_notes
from golf_agents.evaluation.skills.scores import SKILLS, Skills, in_words

_QUESTIONS = {
    "which_card": "Does it play the right card?",
    "when_to_stop": "Does it know when to draw?",
    "remembering": "Does it use what was drawn?",
}
_LACKING = "#d55e00"  # for a score that is not clearly above 0
_LOWEST = -40  # A score can be far below 0, and would then squeeze all the other bars.
_ROOM_FOR_A_NUMBER = 20


@styled
def skills_chart(rows: Sequence[Skills]) -> Chart:
    chart = Chart(figsize=(9.5, 1.55 + 0.42 * len(rows)))
    panels = chart.subplots(1, len(SKILLS), sharey=True, gridspec_kw={"wspace": 0.12})
    scores = {skill: [row.estimate(skill) for row in rows] for skill in SKILLS}
    lowest = min((score.low for own in scores.values() for score in own if score), default=0)
    for axes, skill in zip(panels, SKILLS, strict=True):
        _set_scale(axes, skill, left=max(min(lowest, 0), _LOWEST) - 4)
        for place, score in enumerate(scores[skill]):
            _draw_bar(axes, place, score)

    panels[0].set_yticks(range(len(rows)), list(map(_label, rows)))
    panels[0].set_ylim(len(rows) - 0.45, -0.55)
    measured_on = caption(rows).replace("in brackets", "as whiskers")
    chart.supxlabel(plain(f"{measured_on}. Orange is not clearly above 0."), fontsize=8)
    chart.add_footnotes(budget_notes(rows) + footnotes(rows))
    return chart


def _label(row: Skills) -> str:
    facts = [f"{len(row.runs)} runs"] if row.runs else []
    if row.percent_of_optimal is not None:
        facts.append(f"{row.percent_of_optimal:.0f}% of optimal")
    return f"{marked(short_name(row.agent), row)}\n{plain(', '.join(facts))}".strip()


def _set_scale(axes: Axes, skill: str, left: float) -> None:
    axes.set_title(in_words(skill).capitalize(), fontweight="bold", pad=18)
    question = _QUESTIONS[skill]
    axes.text(0.5, 1.02, question, transform=axes.transAxes, ha="center", va="bottom", size=9)
    axes.set_xlim(left, 112)
    axes.set_xticks([0, 50, 100], [f"0\n{SCORES_ZERO[skill]}", "50", "100\nperfect"], size=9)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.axvline(100, color=GOLD, linewidth=1.4, zorder=0)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0, labelsize=9)


def _draw_bar(axes: Axes, place: int, score: Estimate | None) -> None:
    def write(text: str, after: float, **style: Any) -> None:
        axes.annotate(
            text, (after, place), (4, 0), textcoords="offset points", va="center", **style
        )

    if score is None:
        write("nothing at stake", 0, color=GREY)
        return

    is_lacking = score.low <= 0
    whiskers = [[score.value - score.low], [score.high - score.value]]
    colour = _LACKING if is_lacking else GREEN
    axes.barh(place, score.value, 0.6, color=colour, xerr=whiskers, ecolor=ink(), capsize=2.5)

    number = str(round(score.value))
    if is_lacking:
        remark = " (off the scale)" if score.value < _LOWEST else ""
        write(number + remark, max(score.high, 0), color=_LACKING, fontweight="bold")
    elif score.low > _ROOM_FOR_A_NUMBER:
        write(number, 0, color="white", fontweight="bold")
    else:
        write(number, score.high, color=GREEN, fontweight="bold")
