"""Every number in a table or a picture is the one that the result holds."""

from pathlib import Path

import numpy as np
import pytest

import golf_agents
from golf_agents.evaluation.reports import benchmark_report, charts, tables
from golf_agents.evaluation.review import report

TINY = {"size": "tiny", "deals": range(1, 1001)}


def with_ends(result, name, form, scale=1):
    value, low, high = (
        scale * each for each in (getattr(result, name), *getattr(result, f"{name}_interval"))
    )
    return f"{value:{form}} ({low:{form}}, {high:{form}})"


def cells(shown, row):
    return {
        heading: cell for table in shown for heading, cell in zip(table[0], table[row], strict=True)
    }


@pytest.fixture(scope="module")
def results():
    return golf_agents.benchmark(["chain", "ppo-mlp"], baseline="dqn-mlp", **TINY)


def test_the_benchmarks_tables_show_its_results(results):
    chain, shown = results[0], list(tables.tables(results))
    assert cells(shown, 1) | {"ms/game": ""} == {
        "agent": "chain",
        "% of optimal": with_ends(chain, "percent_of_optimal", ".1f"),
        "wins %": with_ends(chain, "win_rate", ".2f", 100),
        "strokes": with_ends(chain, "mean_strokes", ".2f"),
        "strokes above optimal": with_ends(chain, "strokes_above_optimal", ".2f"),
        "activity": f"{10 * (12 - chain.mean_strokes) + 100 * chain.win_rate:.1f}",
        "draws": f"{chain.outcomes['draws'].mean():.1f}",
        "ms/game": "",
    }
    assert cells(shown[:2], 2) == {
        "agent": "  vs dqn-mlp",
        "% of optimal": with_ends(chain, "percent_of_optimal_vs_baseline", "+.1f"),
        "wins %": with_ends(chain, "win_rate_vs_baseline", "+.2f", 100),
        "strokes": with_ends(chain, "strokes_vs_baseline", "+.2f"),
        "strokes above optimal": "",
    }
    assert float(cells(shown, 1)["ms/game"]) == pytest.approx(
        1000 * chain.seconds_per_game, abs=0.006
    )
    assert [len(table) for table in shown] == [11, 6, 4]  # only the first table lists the five runs
    assert tables.caption(results).startswith(
        "1,000 deals (1-1000), standard rules on the tiny size;"
    )


def test_the_notes_give_each_learners_terms_and_the_optimum(results):
    assert list(tables.notes(results)) == [
        "ppo-mlp trained for 1,007,616 env steps on the env track, with unseen.",
        "dqn-mlp trained for 1,000,192 env steps on the env track, with unseen.",
        "Strokes are the cards left in the columns.",
        "Over all deals, perfect play with the stock hidden wins 83.2 (82.9, 83.4) % of games, "
        "or averages 0.220 (0.215, 0.224) strokes.",
        "A group's intervals count its runs and the deals; a single run's count only the deals.",
    ]


def test_the_ladder_draws_each_rate_with_its_interval_and_its_runs(results):
    wins, strokes = results.ladder().axes
    assert [label.get_text() for label in wins.get_yticklabels()][:2] == [
        "chain",
        "ppo-mlp (env track)",
    ]
    for axes, name, scale, best in [
        (wins, "win_rate", 100, 83.15),
        (strokes, "mean_strokes", 1, 0.22),
    ]:
        values = [scale * getattr(result, name) for result in results]
        assert [bar.get_width() for bar in axes.patches] == pytest.approx([*values, best], abs=0.01)
        whisker, dots = axes.collections[2:4]
        ends = scale * np.array(getattr(results[1], f"{name}_interval"))
        assert whisker.get_segments()[0][:, 0] == pytest.approx(ends)
        assert dots.get_offsets()[:, 0].tolist() == [
            scale * getattr(run, name) for run in results[1].runs
        ]
        assert not len(axes.collections[1].get_offsets())


def test_a_histogram_gives_the_share_of_games_for_each_count_of_strokes(results):
    for axes, result in zip(charts.histograms(results).axes, results, strict=True):
        shares = [100 * np.mean(result.outcomes["strokes"] == strokes) for strokes in range(13)]
        assert [bar.get_height() for bar in axes.patches] == pytest.approx(shares)


@pytest.mark.parametrize(
    ("game", "title", "perfect"),
    [
        ({}, "GolfTiny-v0, deals 1-20", pytest.approx([83.15], abs=0.01)),
        ({"forced_play": True}, "standard rules with forced play on the tiny size, deals 1-20", []),
    ],
)
def test_a_curves_figure_names_its_game_and_draws_its_wins(game, title, perfect):
    curve = golf_agents.Curve(size="tiny", deals=range(1, 21), **game)
    points = [curve.add(10, "greedy"), curve.add(20, "chain")]
    figure = golf_agents.plot_curves(curve)
    own, *levels = figure.axes[0].lines
    assert figure.axes[0].get_title() == title
    assert own.get_xydata().tolist() == [
        [10, 100 * points[0].win_rate],
        [20, 100 * points[1].win_rate],
    ]
    assert [line.get_ydata()[0] for line in levels if "perfect" in line.get_label()] == perfect


@pytest.mark.parametrize(
    ("objective", "loss"), [("win", "points lost a game"), ("strokes", "strokes lost a game")]
)
def test_a_reviews_tables_show_its_moves(objective, loss):
    rows = golf_agents.review(
        "random", range(1, 9), size="tiny", shuffles=3, objective=objective, jobs=1
    )
    shown, lost = cells([report.figures([rows]), report.shares([rows])], 1), rows.given_away
    assert shown[loss] == with_ends(
        rows, "mean_given_away", *((".2f", 100) if objective == "win" else (".3f",))
    )
    assert shown["mistakes a game"] == f"{np.count_nonzero(lost) / 24:.2f}"
    for high, low in [(7, 6), (5, 4), (3, 0)]:
        in_band = np.isin(rows.observations["stock"], range(low, high + 1))
        assert shown[f"stock {high}-{low}"] == f"{lost[in_band].sum() / lost.sum():.0%}"
    assert shown["stopped too soon"] == f"{lost[rows.actions == 7].sum() / lost.sum():.0%}"
    assert "illegal moves" not in shown
    _, worst, *others = report.costliest(rows)
    assert (len(others), float(worst[-1].strip("%"))) == (
        4,
        pytest.approx(lost.max() * (100 if objective == "win" else 1), abs=0.01),
    )
    assert report.caption(rows).startswith(
        "8 deals (1-8) x 3 stock orders, standard rules on the tiny size;"
    )
    assert report.note(rows).endswith("their intervals count only the shuffles.")


def test_the_note_of_a_comparison_on_the_same_deals_gives_their_own_optimum():
    results = golf_agents.benchmark("chain", size="tiny", deals=range(1, 11), vs_optimal=True)
    _, note = tables.notes(results)
    fewest = np.mean(
        [golf_agents.solve_hidden(n, objective="strokes", size="tiny").value for n in range(1, 11)]
    )
    assert (note.startswith("On these deals"), f"or averages {fewest:.3f} (" in note) == (
        True,
        True,
    )


@pytest.mark.parametrize(("deals", "best"), [(20, 1), (1000, 0.8315)])
def test_greedys_level_is_in_the_unit_of_the_figure(deals, best):
    curve = golf_agents.Curve(size="tiny", deals=range(1, deals + 1))
    result = curve.add(10, "greedy")
    own, level, _ = golf_agents.plot_curves(curve).axes[0].lines
    assert [own.get_ydata()[0], level.get_ydata()[0]] == pytest.approx(
        [100 * result.win_rate / best] * 2, abs=0.02
    )


def test_results_and_curves_say_what_they_are_in_one_line():
    curve, suite = golf_agents.Curve(**TINY), golf_agents.positions("tiny")
    lines = [repr(curve)]
    result = curve.add(1500, "chain")
    curve.finish("chain", deals=[1])
    assert [*lines, repr(curve), repr(suite), repr(suite[:9][:5]), repr(suite[:])] == [
        "<Curve of 0 points, standard rules on the tiny size>",
        "<Curve of 1 point to 1,500 env steps, standard rules on the tiny size, finished>",
        "<5,000 tiny positions: test set v1>",
        "<5 tiny positions: part of test set v1>",
        "<5,000 tiny positions: test set v1>",
    ]
    assert repr(result).endswith(f"of 1,000 games, {result.percent_of_optimal:.1f}% of optimal>")


def test_every_label_of_the_ladder_has_room_and_perfect_play_is_that_of_the_same_deals():
    results = golf_agents.benchmark(
        ["chain", "greedy"], size="tiny", deals=range(1, 11), vs_optimal=True
    )
    figure = results.ladder()
    for axes, best in zip(
        figure.axes, (100 * results[0].optimal_win_rate, results[0].optimal_strokes), strict=True
    ):
        furthest = max(text.xy[0] for text in axes.texts)
        assert (axes.patches[-1].get_width(), *axes.get_xlim()) == pytest.approx(
            (best, 0, 1.2 * furthest)
        )
        assert [text.xy[1] for text in axes.texts] == [0, 1, 2]
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == [
        "greedy",
        "chain",
        "perfect play",
    ]
    assert figure.get_suptitle().endswith(
        "x 50 stock orders, standard rules on the tiny size; 95% intervals as whiskers"
    )


def test_a_report_compares_each_pair_of_agents_game_by_game(results):
    results.report("r.html")
    chain, runs = results[0].outcomes["strokes"], results[1].outcomes["strokes"].reshape(5, -1)
    fewer, more = (chain < runs).mean(), (chain > runs).mean()
    assert benchmark_report._head_to_head(results) == [
        ("chain", [None, pytest.approx((fewer, more))]),
        ("ppo-mlp", [pytest.approx((more, fewer)), None]),
    ]
    assert Path("r.html").read_text(encoding="utf-8").count("<svg") == 3


def test_a_sorted_list_of_results_keeps_each_agents_curve():
    results = golf_agents.benchmark(["chain", "ppo-mlp"], **TINY)
    results.reverse()
    wins, strokes = charts.learning_curves(results).axes
    labels = [line.get_label().strip() for line in wins.lines]
    assert labels == ["ppo-mlp (5 seeds, env track)", "chain", "perfect play"]
    assert [line.get_ydata()[-1] for line in strokes.lines] == pytest.approx(
        [results[0].mean_strokes, results[1].mean_strokes], abs=0.05
    )
    assert [axes.get_ylabel() for axes in (wins, strokes)] == [
        "Win rate, % of optimal",
        "Mean strokes (fewer is better)",
    ]


def test_a_curve_with_no_points_cannot_be_drawn(golf):
    golf_agents.Curve("mine", size="full").finish("greedy", deals=[1])
    assert "cannot draw c.png" in golf("benchmark mine --deals 1 --curves c.png").err


def test_a_groups_line_ends_with_its_shortest_run_and_a_note_says_so():
    def seeds(*ends):
        curves = [golf_agents.Curve(size="tiny", deals=range(1, 4)) for _ in ends]
        for curve, end in zip(curves, ends, strict=True):
            curve.add(end - 60, "greedy"), curve.add(end, "chain")
        return golf_agents.plot_curves({"A": curves})

    uneven = seeds(100, 111)
    assert uneven.axes[0].lines[0].get_xdata().tolist() == [51, 100]
    assert uneven.get_suptitle().splitlines()[:2] == [
        "Bands run from the worst seed to the best.",
        "A is drawn only as far as its shortest run, 100 steps.",
    ]
    assert "shortest" not in seeds(100, 110).get_suptitle()
    with pytest.raises(ValueError, match="no steps in common"):
        seeds(100, 161)


def test_a_groups_warnings_name_the_member_that_has_them():
    class Stubborn:
        def act(self, obs, mask):
            return np.full(len(mask), 6)

    with pytest.warns(UserWarning, match="illegal moves"):
        group, alone = golf_agents.benchmark(
            {"A": [Stubborn(), "chain"], "B": Stubborn()}, size="tiny", deals=[1]
        )
    (fault,) = alone.warnings
    assert (fault.startswith("made "), group.warnings) == (True, (f"includes A 1, which {fault}",))
    assert [run.warnings for run in group.runs] == [(fault,), ()]


def test_a_review_names_its_game_in_a_notebook_and_in_its_figures():
    game = {"rules": "standard", "forced_play": True, "size": "tiny"}
    rows = golf_agents.review("random", [1], shuffles=1, count_cards=False, **game)
    assert {name: getattr(rows, name) for name in game} == game
    assert (
        rows.as_dict().items()
        >= (game | {"deals": 1, "games": 1, "moves": len(rows.actions)}).items()
    )
    shown = rows._repr_html_()
    assert ("deal 1 x 1 stock order, standard" in shown, "without unseen" in shown) == (True, True)
    assert "too wide with one shuffle of each" in shown


@pytest.mark.parametrize(
    ("objective", "brief"),
    [("win", ["0%", "<0.1%", "0.1%", "50%"]), ("strokes", ["0.00", "0.00", "0.00", "0.50"])],
)
def test_a_value_under_a_card_is_short_and_a_small_chance_is_not_zero(objective, brief):
    rows = golf_agents.review("greedy", [1], size="tiny", shuffles=1, objective=objective)
    assert [report._brief_amount(rows, value) for value in (0, 0.0004, 0.0005, 0.5)] == brief
