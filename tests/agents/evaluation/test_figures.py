"""Figures and reports say what they show, in any style."""

import re
from pathlib import Path

import matplotlib.style
import numpy as np
import pytest
from matplotlib.colors import to_rgb

import golf_agents
from golf_agents.evaluation.reports.tables import tables

TINY = {"size": "tiny", "deals": range(1, 1001)}


def curve(steps=100, agent="greedy", **keywords):
    made = golf_agents.Curve(**TINY | keywords)
    made.add(steps // 2, "random"), made.add(steps, agent)
    return made


def texts(figure):
    return re.findall(r">([^<>]+)</text>", figure.to_bytes().decode())


def test_a_report_is_headed_by_its_own_id():
    golf_agents.benchmark("greedy", size="small", deals=[1]).report("a.html")
    golf_agents.review("greedy", [1], size="tiny").report("b.html")
    headings = [
        re.search("<h1>(.*)</h1>", Path(f"{name}.html").read_text(encoding="utf-8"))[1]
        for name in "ab"
    ]
    assert headings == ["GolfSmall-v0 benchmark", "GolfTiny-v0 review"]


def test_only_names_are_kept_from_tex():
    figure = golf_agents.plot_curves({"$a^$": curve(10_000)})
    assert figure.axes[0].get_xlim()[0] <= 0
    figure.axes[0].set_xscale("log")
    assert (" $a^$" in texts(figure), any("mathdefault" in text for text in texts(figure))) == (
        True,
        False,
    )
    assert figure.axes[0].get_xlim()[0] > 1000
    with pytest.warns(UserWarning, match="is playing under"):
        shown = texts(
            golf_agents.benchmark(
                {"$a^$": golf_agents.load("ppo")}, forced_play=True, **TINY
            ).ladder()
        )
    assert sum("$a^$" in text for text in shown) == 2


def test_lines_and_whiskers_show_on_a_dark_background():
    with matplotlib.style.context("dark_background"):
        lines = golf_agents.plot_curves({name: curve() for name in "abcdef"}).axes[0].lines
        whiskers = golf_agents.benchmark("chain", **TINY).ladder().axes[0].collections[0]
    assert min(max(to_rgb(line.get_color())) for line in lines) > 0.4
    assert whiskers.get_color()[0, :3].min() > 0.9


def test_a_short_run_gets_a_log_scale_and_a_track_gets_its_dashes():
    assert golf_agents.plot_curves([curve(100), curve(200)]).axes[0].get_xscale() == "linear"
    (axes,) = golf_agents.plot_curves(
        [curve(100, track="env"), curve(1000, "chain", track="rules")]
    ).axes
    assert (axes.get_xscale(), [line.is_dashed() for line in axes.lines[:2]]) == (
        "log",
        [False, True],
    )
    legend = [text.get_text().strip() for text in axes.get_legend().texts]
    assert legend == ["perfect play", "curve 2 (rules track)", "curve 1 (env track)", "greedy"]


def test_the_references_are_drawn_by_network_and_named_in_words():
    lines = golf_agents.plot_curves(references=True, size="small").axes[0].lines
    colours = {line.get_label().split("\n")[0].strip(): line.get_color() for line in lines}
    assert (
        colours["PPO, MLP"] == colours["Afterstate TD, MLP"] != colours["PPO, hand-made features"]
    )


def test_the_ladder_explains_its_bars():
    lucky = next(n for n in range(1, 999) if golf_agents.benchmark("chain", deals=[n])[0].win_rate)
    shown = texts(golf_agents.benchmark("chain", deals=[lucky]).ladder())
    assert ("not known" in shown, any("pass it by luck" in text for text in shown)) == (True, True)
    results = golf_agents.benchmark(
        ["ppo", "expert@0", "optimal"], size="tiny", deals=range(1, 201)
    )
    labels = [text.get_text() for text in results.ladder().axes[1].texts]
    assert len(set(labels)) == len(labels) == 4
    assert not any(
        "by luck" in text for text in texts(golf_agents.benchmark("chain", **TINY).ladder())
    )


def test_the_percent_less_luck_follows_from_the_figures_beside_it():
    results = golf_agents.benchmark(
        ["chain", "greedy"], size="tiny", deals=range(1, 21), vs_optimal=True, adjust_luck=True
    )
    shown = list(tables(results, is_brief=True))
    headings = [heading for table in shown for heading in table[0][1:]]
    percent, _, wins = (float(cell.split()[0]) for cell in shown[-1][1][1:])
    assert len(set(headings)) == len(headings)
    np.testing.assert_allclose(wins / results[0].optimal_win_rate, percent, atol=0.06)


def test_footnotes_make_a_figure_taller_so_that_its_plot_keeps_its_room():
    figure = golf_agents.plot_curves([curve()])

    def plot_inches():
        figure.to_bytes()
        return figure.axes[0].get_position().height * figure.get_figheight()

    before = plot_inches()
    figure.add_footnotes(["A note."] * 6)
    assert plot_inches() == pytest.approx(before, abs=0.3)


def test_a_log_scale_is_named_and_is_only_for_lines_of_very_unlike_lengths():
    figures = [golf_agents.plot_curves([curve(100), curve(last)]) for last in (240, 260)]
    assert [figure.axes[0].get_xlabel() for figure in figures] == [
        "Env steps",
        "Env steps (log scale)",
    ]
